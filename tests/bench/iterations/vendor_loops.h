// CG and PageRank as they are usually written with cuSPARSE and cuBLAS: a call for each step, and
// the scalars on the host.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/canonical_csr.h"
#include "tests/bench/kernels/baselines/baseline.h"

namespace sparsewire::bench {

struct Timed {
  double seconds = 0;  // Of one iteration.
  Elements x;
};

// These start from zero, and from equal scores. They give nothing if the baseline is not meant for
// the matrix. `b` has the matrix's dtype, f32 or f64.
absl::StatusOr<std::optional<Timed>> TimeVendorCg(Lane& lane, const Baseline& product,
                                                  const ResidentCsr& a, View b, int64_t iterations);

// `steps` holds the damped chance of going from each column to each row. `dangling` is 1 for a node
// that leads nowhere, and else 0.
absl::StatusOr<std::optional<Timed>> TimeVendorPageRank(Lane& lane, const Baseline& product,
                                                        const ResidentCsr& steps, View dangling,
                                                        double damping, int64_t iterations);

// The median for one iteration over five equal trains, after a sixth that warms up. A call of
// `iterate` takes `at_once` of them.
absl::StatusOr<double> SecondsOfIterations(Lane& lane, int64_t iterations, int64_t at_once,
                                           absl::FunctionRef<void()> iterate);

// Waits for the lane.
absl::StatusOr<Elements> Download(Lane& lane, View vector);

}  // namespace sparsewire::bench
