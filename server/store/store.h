#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/strings/string_view.h"
#include "core/buffer.h"

namespace sparsewire {

// Durable bytes of two kinds: a small record for each name, which changes only by compare-and-swap,
// and data, which is written whole under a key. It asks no more than an object store can give.
//
// Thread-safe, and several processes may share one. A write that returns OK survives a crash; one
// that fails has happened either wholly or not at all. A failure to reach the bytes is
// kStoreFailure. Names and keys are trusted: the caller has checked them.
class Store {
 public:
  struct TaggedText {
    std::string text;
    std::string tag;  // Opaque. Differs if the text does.
  };

  virtual ~Store() = default;

  // Nothing if the name has never had a record.
  virtual absl::StatusOr<std::optional<TaggedText>> ReadRecord(absl::string_view name) = 0;

  // Writes `text` if the record still has `tag`, or if there is neither a record nor a tag.
  // Otherwise returns false.
  virtual absl::StatusOr<bool> SwapRecord(absl::string_view name,
                                          const std::optional<std::string>& tag,
                                          absl::string_view text) = 0;

  // The first `limit` names, in byte order, that start with `prefix` and come after `after`.
  virtual absl::StatusOr<std::vector<std::string>> ListNames(absl::string_view prefix,
                                                             absl::string_view after,
                                                             int limit) = 0;

  // Replaces whatever the key held. Only a note's key is used more than once.
  virtual absl::Status WriteData(absl::string_view key, const absl::Cord& bytes) = 0;

  // Aligned for any dtype. A missing key is kStoreDamaged.
  virtual absl::StatusOr<Buffer> ReadData(absl::string_view key) = 0;

  // Every key, in any order. What an unfinished write has left behind is listed too, under a key
  // that is good only for RemoveData.
  virtual absl::StatusOr<std::vector<std::string>> ListData() = 0;

  // OK if the key is already gone.
  virtual absl::Status RemoveData(absl::string_view key) = 0;
};

}  // namespace sparsewire
