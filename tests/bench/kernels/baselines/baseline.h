// Other libraries' products, which ours are compared with. The server links none of this.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/backend.h"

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

// Those that this program was built with, the usual best first.
std::vector<Baseline> BaselinesOf(const Backend& backend);

std::vector<Baseline> CusparseBaselines();

}  // namespace sparsewire::bench
