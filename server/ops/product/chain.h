#pragma once

#include <cstdint>
#include <vector>

#include "core/stated_epilogue.h"
#include "server/ops/computation.h"

namespace sparsewire {

// Products, each of the result of the last. If x is a batch, so is y.
struct ChainInputs {
  struct Step {
    Reference matrix;
    Op op = Op::kNone;
    StatedEpilogue<Operand> epilogue;  // Has c if beta is not 0.
  };

  std::vector<Step> steps;
  Operand x;
  bool deterministic = false;
};

absl::Status CheckStepCount(int64_t count);

// `fault`, said of that step.
absl::Status InStep(size_t index, const absl::Status& fault);

// The steps have passed CheckStepCount. Never blocks. The result lists the version and the kernel
// of each step, with commas between.
void Chain(const Context& context, ChainInputs request, AdmittedCall call);

}  // namespace sparsewire
