#include "server/store/store.h"

namespace sparsewire {

absl::StatusOr<std::vector<std::string>> Store::ListData() {
  ASSIGN_OR_RETURN(const Sizes sizes, MeasureData());
  std::vector<std::string> keys;
  keys.reserve(sizes.size());
  for (const auto& [key, bytes] : sizes) keys.push_back(key);
  return keys;
}

}  // namespace sparsewire
