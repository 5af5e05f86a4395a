#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/strings/string_view.h"
#include "core/buffer.h"
#include "core/error.h"

namespace sparsewire {

// Durable bytes of two kinds: a small record for each name, which changes only by compare-and-swap,
// and data, which is written whole under a key. It asks no more than an object store can give.
//
// Thread-safe, and several processes may share one. A write that returns OK survives a crash; one
// that fails happens either wholly or not at all, and may yet do so after the call has returned, as
// when a service that hung wakes up. A late swap still needs its tag. A failure to reach the bytes
// is kStoreFailure, and a lack of room kStoreFull. Names and keys are trusted: the caller has
// checked them.
class Store {
 public:
  struct TaggedText {
    std::string text;
    std::string tag;  // Opaque. Differs if the text does.
  };

  using FoundRecord = absl::StatusOr<std::optional<TaggedText>>;
  using RecordVisitor = absl::FunctionRef<bool(absl::string_view name, const FoundRecord&)>;
  using Sizes = std::map<std::string, int64_t>;

  virtual ~Store() = default;

  // Lets a writer learn, before it writes any data, that SwapRecord would refuse a new name.
  virtual absl::Status CheckRoomForName(absl::string_view /*name*/) { return absl::OkStatus(); }

  // Nothing if the name has no record.
  virtual FoundRecord ReadRecord(absl::string_view name) = 0;

  // Writes `text` if the record still has `tag`, or if there is neither a record nor a tag.
  // Otherwise returns false, which is never said of a swap that may have happened.
  //
  // A swap that would come after a long wait returns false too, whatever the tag, since the data
  // that `text` lists may have been collected meanwhile. The caller reads and checks again.
  virtual absl::StatusOr<bool> SwapRecord(absl::string_view name,
                                          const std::optional<std::string>& tag,
                                          absl::string_view text) = 0;

  // Removes the record if it still has `tag`. A crash may bring it back. Some object stores cannot
  // compare and remove in one step, so this is only for a name that nobody will write again.
  virtual absl::Status RemoveRecord(absl::string_view name, absl::string_view tag) = 0;

  // Visits the names that start with `prefix` and come after `after`, deleted ones too, in byte
  // order, until `visit` returns false. Each comes with its record as it was at some time during
  // this call.
  virtual absl::Status ScanRecords(absl::string_view prefix, absl::string_view after,
                                   RecordVisitor visit) = 0;

  // Replaces whatever the key held. Only a note's key is used more than once.
  virtual absl::Status WriteData(absl::string_view key, const absl::Cord& bytes) = 0;

  // Aligned for any dtype. A missing key is kStoreDamaged.
  virtual absl::StatusOr<Buffer> ReadData(absl::string_view key) = 0;

  // Nothing if the key is missing. Reads none of its bytes.
  virtual absl::StatusOr<std::optional<int64_t>> SizeOfData(absl::string_view key) = 0;

  // Every key, with its bytes. What an unfinished write has left behind is listed too, under a key
  // that is good only for RemoveData, and with 0 if its bytes are not known.
  virtual absl::StatusOr<Sizes> MeasureData() = 0;

  // The keys alone.
  absl::StatusOr<std::vector<std::string>> ListData();

  // OK if the key is already gone. No crash brings back a record that had been replaced by then.
  virtual absl::Status RemoveData(absl::string_view key) = 0;
};

}  // namespace sparsewire
