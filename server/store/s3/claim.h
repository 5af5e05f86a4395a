#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/store/s3/client.h"

namespace sparsewire::s3 {

// Makes sure that there is a store under `prefix` which this server may use, by the rules of
// OpenS3Store.
absl::Status Claim(Client& client, const std::string& prefix);

// Whether the object that stands for the folder of names is there. Claim makes it, if it may write.
absl::StatusOr<bool> HasFolderOfNames(Client& client, const std::string& prefix);

}  // namespace sparsewire::s3
