#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "server/ops/context.h"
#include "server/ops/operands.h"

namespace sparsewire {

// Checks `array`, stores its canonical form, and starts to tune A x for a sparse matrix. Blocks.
absl::StatusOr<Catalog::PutResult> Put(const Context& context, const Destination& destination,
                                       const Array& array, EarlyHash* early = nullptr);

// Tunes a matrix that Put has stored for every width that a batch of vectors can have. Never
// blocks.
void TuneForBatches(const Context& context, const MatrixHandle& matrix,
                    std::shared_ptr<const Caller> caller, Tuner::Callback done);

}  // namespace sparsewire
