#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "tests/bench/kernels/pattern.h"

namespace sparsewire::bench {

// The weights of a layer, named as in "14336x4096".
struct WeightShape {
  int64_t rows = 0;
  int64_t columns = 0;

  // Refuses a shape that the cutlass layout cannot hold in every dtype, since the peers need that.
  static absl::StatusOr<WeightShape> Named(absl::string_view name);

  std::string name() const;

  // Each group of four columns has one of the six pairs of entries, drawn at random.
  Pattern RandomTwoFour() const;
};

}  // namespace sparsewire::bench
