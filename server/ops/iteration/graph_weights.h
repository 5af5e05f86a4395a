// The weights of a graph and of its seeds, checked and made into shares. The results have the dtype
// `scores`, f32 or f64. InvalidArgument calls the matrix `mention`, and names the first bad place.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/canonical_csr.h"
#include "server/ops/matched_rows.h"

namespace sparsewire {

// For each node of op(A): one over all the weight that goes out of it, or 0 if none does.
absl::StatusOr<Elements> InverseOutWeights(const CanonicalCsr& a, Op op, const std::string& mention,
                                           const Axis& nodes, DType scores);

// Each row divided by its sum.
absl::StatusOr<CanonicalCsr> NormalizedSeeds(const CanonicalCsr& seeds, const std::string& mention,
                                             const Axis& nodes, DType scores);

}  // namespace sparsewire
