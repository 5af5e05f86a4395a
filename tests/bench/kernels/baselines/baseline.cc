#include "tests/bench/kernels/baselines/baseline.h"

namespace sparsewire::bench {

std::vector<Baseline> BaselinesOf([[maybe_unused]] const Backend& backend) {
#ifdef SPARSEWIRE_WITH_CUSPARSE
  if (backend.name() == std::string("cuda")) return CusparseBaselines();
#endif
  return {};
}

}  // namespace sparsewire::bench
