#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/store.h"

namespace sparsewire {

struct StoreLocation {
  std::string path;         // A directory, or s3://BUCKET/PREFIX.
  std::string s3_endpoint;  // If empty, from the environment, or else AWS.
  std::string s3_region;    // If empty, from the environment, or else us-east-1.
};

// See OpenDirectoryStore and OpenS3Store. What looks like any other URL is refused, rather than
// taken for a directory.
absl::StatusOr<std::unique_ptr<Store>> OpenStore(const StoreLocation& location);

}  // namespace sparsewire
