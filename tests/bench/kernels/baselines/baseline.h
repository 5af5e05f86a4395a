// Other libraries' products, which ours are compared with. The server links none of this.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/lane.h"

namespace sparsewire::bench {

// y = op(a) x, on operands as Lane::Product takes them. `a` has entries, and is never transposed
// beforehand. All of it outlives the Product.
struct Problem {
  Lane& lane;
  const ResidentCsr& a;
  Op op;
  View x;
  MutableView y;
};

// Enqueues one product. Errors go to the lane.
using Product = std::function<void()>;

struct Baseline {
  std::string name;

  // Does all that the library can do once for many products. The result is empty if the baseline is
  // not meant for the problem, and otherwise good if the lane's next Wait succeeds.
  std::function<Product(const Problem&)> prepare;
};

struct Library {
  std::string name;
  std::string backend;              // The name of the one whose memory it works in.
  std::vector<Baseline> baselines;  // The usual best first.
};

// Those of the three below that this program was built with.
std::vector<Library> LinkedLibraries();

Library Cusparse();
Library Mkl();
Library EigenLibrary();

}  // namespace sparsewire::bench
