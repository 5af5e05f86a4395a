#pragma once

#include "core/stated_epilogue.h"
#include "server/ops/computation.h"

namespace sparsewire {

// y = epilogue(x), or epilogue(x^T). If x is a batch, so is y.
struct ElementwiseInputs {
  Operand x;
  bool transpose = false;
  StatedEpilogue<Operand> epilogue;  // Has c if beta is not 0.
};

// Never blocks. The result has the version of x.
void Elementwise(const Context& context, ElementwiseInputs request, AdmittedCall call);

}  // namespace sparsewire
