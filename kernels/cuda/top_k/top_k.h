// Lane::TopK on CUDA.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/queries.h"
#include "kernels/resident_csr.h"

namespace sparsewire {

// How warps share some queries: each takes one query through one part of the columns.
struct TopKParts {
  // As many as fill a GPU, if that leaves each enough columns and all fit in `room`; at least one.
  TopKParts(const ResidentCsr& a, const Queries& queries, int64_t room);

  int64_t bytes() const { return count * bytes_each; }

  int64_t bytes_each;
  int64_t count;
};

// `scratch` has the bytes of `parts`.
cudaError_t LaunchTopK(const ResidentCsr& a, const Queries& queries, const TopKParts& parts,
                       std::byte* scratch, cudaStream_t stream);

}  // namespace sparsewire
