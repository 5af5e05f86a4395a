#pragma once

#include <string>

#include "absl/status/status.h"
#include "server/store/s3/client.h"

namespace sparsewire::s3 {

// Makes sure that there is a store under `prefix` which this server may use, by the rules of
// OpenS3Store.
absl::Status Claim(Client& client, const std::string& prefix);

}  // namespace sparsewire::s3
