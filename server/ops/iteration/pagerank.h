#pragma once

#include <optional>

#include "core/iteration_settings.h"
#include "server/ops/computation.h"

namespace sparsewire {

// iteration.proto describes each field.
struct PageRankInputs {
  Operand a;
  Op op = Op::kNone;
  std::optional<Operand> seeds;
  PageRankSettings settings;
  bool store_unconverged = false;
  bool skip_unknown = false;
  bool omit_labels = false;
};

// Never blocks.
void PageRank(const Context& context, PageRankInputs request, AdmittedCall call);

}  // namespace sparsewire
