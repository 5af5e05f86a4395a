#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "server/store/store.h"

namespace sparsewire {

struct Quota {
  int64_t names = 100'000;
  int64_t bytes = 0;  // Of the versions that names keep. 0 is no limit.
};

// `store`, but a write that adds a name or bytes past the quota is kStoreFull, and a version larger
// than the whole quota kTooLarge. A write that adds neither is never refused.
//
// A version stops counting as soon as no record lists it, so a Delete makes room at once. Its data
// stays until it is collected, so all the versions' data together is held to twice the quota.
//
// Reads every record once, and then learns from the reads and scans that pass through it. Its
// own writers cannot pass the quota together. Another server's writes count from the next
// collection, if not before.
absl::StatusOr<std::unique_ptr<Store>> WithQuota(std::unique_ptr<Store> store, Quota quota);

}  // namespace sparsewire
