#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/sizes.h"
#include "server/store/store.h"

namespace sparsewire {

// The first `limit` names that a scan visits.
inline absl::StatusOr<std::vector<std::string>> ListNames(Store& store,
                                                          absl::string_view prefix = "",
                                                          absl::string_view after = "",
                                                          int64_t limit = kSaturated) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(store.ScanRecords(prefix, after, [&](absl::string_view name, const auto&) {
    names.emplace_back(name);
    return std::ssize(names) < limit;
  }));
  return names;
}

}  // namespace sparsewire
