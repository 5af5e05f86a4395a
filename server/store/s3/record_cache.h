#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "server/store/store.h"

namespace sparsewire::s3 {

// Records that have been read before. One is found only by the tag that the service gives for it
// now, so nothing found here is stale. Once it holds 256 MiB it takes no more. Thread-safe.
class RecordCache {
 public:
  std::optional<Store::TaggedText> Find(absl::string_view name, absl::string_view tag);
  void Keep(absl::string_view name, const Store::TaggedText& record);

  // DropUnusedSince(mark) drops all that has been neither found nor kept since Mark returned that.
  int64_t Mark();
  void DropUnusedSince(int64_t mark);

 private:
  struct Entry {
    Store::TaggedText record;
    int64_t used = 0;
  };

  std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
  int64_t bytes_ = 0;
  int64_t mark_ = 0;
};

}  // namespace sparsewire::s3
