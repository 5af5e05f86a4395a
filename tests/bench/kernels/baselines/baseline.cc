// Each program compiles this with the macros of the libraries that it links.
#include "tests/bench/kernels/baselines/baseline.h"

namespace sparsewire::bench {

std::vector<Library> LinkedLibraries() {
  return {
#ifdef SPARSEWIRE_WITH_CUSPARSE
      Cusparse(),
#endif
#ifdef SPARSEWIRE_WITH_MKL
      Mkl(),
#endif
#ifdef SPARSEWIRE_WITH_EIGEN
      EigenLibrary(),
#endif
  };
}

}  // namespace sparsewire::bench
