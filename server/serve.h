#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/backends.h"
#include "server/flags.h"

namespace sparsewire {

using BackendOpener =
    absl::FunctionRef<absl::StatusOr<OpenedBackend>(absl::string_view, const Backend::Options&)>;

// The life of the server's process, to be called before any other thread starts. It exits 0 after
// SIGTERM or SIGINT, and 1 if the server cannot start or loses its device.
[[noreturn]] void Serve(const Flags& flags, BackendOpener open_backend);

}  // namespace sparsewire
