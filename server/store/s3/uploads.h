// Writing objects of any size, and clearing up after writes that never finished.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "server/store/s3/client.h"

namespace sparsewire::s3 {

// An object that is being written in parts. They take room, but no listing of objects shows them.
struct Upload {
  std::string key;
  std::string id;
};

// Copies nothing. More than 16 MiB go in parts, and a failure aborts those if it can.
absl::Status WriteObject(Client& client, const std::string& key, const absl::Cord& bytes);

// Those of the whole bucket, since MinIO finds none by a prefix. None if the keys may not ask.
absl::StatusOr<std::vector<Upload>> ListUploads(Client& client);

// OK if it is already gone.
absl::Status Abort(Client& client, const Upload& upload);

}  // namespace sparsewire::s3
