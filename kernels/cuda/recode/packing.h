// The passes between a dense matrix and 2:4 or 1:2. See Recoder::Pack and Recoder::Unpack. All
// memory is the device's and is aligned as a lane's is, and no matrix is empty.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/two_four_codes.h"
#include "core/view.h"

namespace sparsewire {

// What some threads found in the groups that they packed.
struct PackingTally {
  Loss loss;
  int64_t first_overfull = kSaturated;

  friend constexpr PackingTally operator+(PackingTally a, const PackingTally& b) {
    return {a.loss += b.loss, std::min(a.first_overfull, b.first_overfull)};
  }
};

// How many tallies LaunchPack writes. It depends on the matrix alone, and so do their sums.
int64_t TallyCount(const Grouping& grouping);

cudaError_t LaunchPack(View dense, const Grouping& grouping, Pruning pruning, std::byte* values,
                       std::byte* meta, PackingTally* tallies, cudaStream_t stream);

cudaError_t LaunchUnpack(const Grouping& grouping, const std::byte* values, const std::byte* meta,
                         MutableView dense, cudaStream_t stream);

}  // namespace sparsewire
