#pragma once

#include <optional>

#include "core/iteration_settings.h"
#include "server/ops/computation.h"

namespace sparsewire {

// op(A) x = b. iteration.proto describes each field.
struct SolveInputs {
  Operand a;
  Op op = Op::kNone;
  Operand b;
  std::optional<Operand> x0;
  SolveSettings settings;
  bool store_unconverged = false;
};

// Never blocks.
void Solve(const Context& context, SolveInputs request, AdmittedCall call);

}  // namespace sparsewire
