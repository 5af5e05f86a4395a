#pragma once

#include "core/stated_epilogue.h"
#include "server/ops/computation.h"

namespace sparsewire {

// y = epilogue(op(A) x). If A or x is a batch, so is y.
struct MultiplyInputs {
  Operand a;
  Op op = Op::kNone;
  Operand x;
  StatedEpilogue<Operand> epilogue;  // Has c if beta is not 0.
  bool deterministic = false;
};

// Never blocks.
void Multiply(const Context& context, MultiplyInputs request, AdmittedCall call);

}  // namespace sparsewire
