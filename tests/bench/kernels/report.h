#pragma once

#include <string>
#include <vector>

#include "core/dtype.h"
#include "tests/bench/kernels/measure.h"

namespace sparsewire::bench {

struct Report {
  std::string device;
  DType dtype = DType::kF32;
  double bandwidth = 0;
  std::vector<Measurement> measurements;

  // The table is printed a line at a time, as the run goes on.
  std::string Heading() const;
  std::string Line(const Measurement& measurement) const;

  // For each width, the geometric mean of the speed-ups and the worst of them.
  std::string Summary() const;

  std::string Json() const;
};

}  // namespace sparsewire::bench
