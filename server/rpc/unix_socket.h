#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

// gRPC removes whatever socket it finds at its path, even one that another server is listening on.
// This refuses such a path, and one that cannot be bound. An address other than unix:PATH passes.
absl::Status CheckUnixSocketIsFree(absl::string_view address);

// Likewise does nothing for another kind of address.
void RemoveUnixSocket(absl::string_view address);

}  // namespace sparsewire
