#pragma once

#include <cstdint>
#include <optional>

#include "server/ops/computation.h"

namespace sparsewire {

// top_k.proto describes each field.
struct TopKInputs {
  Operand a;
  Op op = Op::kNone;
  Operand queries;
  int64_t k = 0;
  std::optional<Operand> exclude;
  std::optional<Operand> allow;
  std::optional<double> min_score;
  bool skip_unknown = false;
  bool omit_labels = false;
};

// Never blocks.
void TopK(const Context& context, TopKInputs request, AdmittedCall call);

}  // namespace sparsewire
