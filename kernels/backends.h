#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "kernels/backend.h"

namespace sparsewire {

std::unique_ptr<Backend> OpenCpuBackend(const Backend::Options& options = {});

// The first visible GPU. FailedPrecondition says why there is none to use, as in a build without
// CUDA or on a machine without a driver.
absl::StatusOr<std::unique_ptr<Backend>> OpenCudaBackend(const Backend::Options& options = {});

}  // namespace sparsewire
