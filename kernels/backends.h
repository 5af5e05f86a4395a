#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kernels/backend.h"

namespace sparsewire {

std::unique_ptr<Backend> OpenCpuBackend(const Backend::Options& options = {});

// The first visible GPU. FailedPrecondition says why there is none to use, as in a build without
// CUDA or on a machine without a driver.
absl::StatusOr<std::unique_ptr<Backend>> OpenCudaBackend(const Backend::Options& options = {});

struct OpenedBackend {
  std::unique_ptr<Backend> backend;
  std::string why_not_cuda;  // Empty unless "auto" fell back on the CPU.
};

// `choice` is "cpu", "cuda", or "auto", which takes a GPU if there is one.
inline absl::StatusOr<OpenedBackend> OpenBackend(absl::string_view choice,
                                                 const Backend::Options& options) {
  if (choice == "cpu") return OpenedBackend{OpenCpuBackend(options)};
  absl::StatusOr<std::unique_ptr<Backend>> cuda = OpenCudaBackend(options);
  if (cuda.ok()) return OpenedBackend{*std::move(cuda)};
  if (choice == "cuda") return cuda.status();
  return OpenedBackend{OpenCpuBackend(options), std::string(cuda.status().message())};
}

}  // namespace sparsewire
