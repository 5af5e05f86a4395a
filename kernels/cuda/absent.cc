// Stands for the CUDA back end in a build without it.
#include "kernels/backends.h"

namespace sparsewire {

absl::StatusOr<std::unique_ptr<Backend>> OpenCudaBackend(const Backend::Options& /*options*/) {
  return absl::FailedPreconditionError("this program was built without CUDA");
}

}  // namespace sparsewire
