#pragma once

#include "absl/status/statusor.h"
#include "kernels/lane.h"

namespace sparsewire::bench {

// The seconds of cuSPARSE's SpGEMM on f32 matrices, by the fastest algorithm that has the memory it
// asks for. Its buffers are allocated beforehand.
absl::StatusOr<double> SecondsOfSpgemm(Lane& lane, const ResidentCsr& left,
                                       const ResidentCsr& right);

}  // namespace sparsewire::bench
