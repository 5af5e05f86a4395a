#include "server/store/store.h"

namespace sparsewire {
namespace {

constexpr int kNamesInFirstPage = 1000;

}  // namespace

absl::Status Store::ScanRecords(absl::string_view prefix, absl::string_view after,
                                RecordVisitor visit) {
  std::string last(after);
  // A directory is read whole for each page, so pages of one size would take quadratic time.
  for (int limit = kNamesInFirstPage;; limit *= 2) {
    ASSIGN_OR_RETURN(const std::vector<std::string> names, ListNames(prefix, last, limit));
    for (const std::string& name : names) {
      if (!visit(name, ReadRecord(name))) return absl::OkStatus();
    }
    if (std::ssize(names) < limit) return absl::OkStatus();
    last = names.back();
  }
}

absl::StatusOr<std::vector<std::string>> Store::ListData() {
  ASSIGN_OR_RETURN(const Sizes sizes, MeasureData());
  std::vector<std::string> keys;
  keys.reserve(sizes.size());
  for (const auto& [key, bytes] : sizes) keys.push_back(key);
  return keys;
}

}  // namespace sparsewire
