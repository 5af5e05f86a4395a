#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "server/store/s3/settings.h"
#include "server/store/store.h"

namespace sparsewire {

// Opens the store under a prefix of a bucket, making one if the prefix is empty. A store of a later
// format is kStoreTooNew, and a prefix that holds anything else kNotAStore; neither is touched. A
// service that ignores conditional writes is refused. Keys that may only read open a store too.
absl::StatusOr<std::unique_ptr<Store>> OpenS3Store(const s3::Settings& settings);

}  // namespace sparsewire
