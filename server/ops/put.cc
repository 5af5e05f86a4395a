#include "server/ops/put.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace sparsewire {
namespace {

// A dense array may only ever be an x, and how a batch is arranged depends on its use.
bool IsTunedWhenPut(const MatrixHandle& matrix) {
  return matrix->array().dense() == nullptr && !matrix->array().outline().batch;
}

// A few entries in a billion columns must not have the back end fill gigabytes unasked.
bool IsCheapToTime(const MatrixHandle& matrix) {
  const Canonical& a = matrix->array();
  return a.outline().columns() <= std::max(a.entries(), kMiB) &&
         Operator{matrix}.planner().CanTime(1);
}

}  // namespace

absl::StatusOr<Catalog::PutResult> Put(const Context& context, const Destination& destination,
                                       const Array& array, EarlyHash* early) {
  absl::StatusOr<Canonical> canonical = Canonical::From(array);
  RETURN_IF_ERROR(Prefixed("array.", canonical.status()));
  ASSIGN_OR_RETURN(
      Catalog::PutResult result,
      context.catalog.Put(destination.name, *std::move(canonical), destination.options, early));
  if (IsTunedWhenPut(result.matrix) && IsCheapToTime(result.matrix)) {
    context.tuner.Note({result.matrix}, {});
  }
  return result;
}

void TuneForBatches(const Context& context, const MatrixHandle& matrix,
                    std::shared_ptr<const Caller> caller, Tuner::Callback done) {
  if (!IsTunedWhenPut(matrix)) return done(absl::OkStatus());
  const Operator a = {matrix};
  for (const WidthClass& widths : kWidthClasses) {
    if (widths.least <= context.max_batch && a.planner().CanTime(widths.least)) {
      context.tuner.Note(a, {widths.least});
    }
  }
  context.tuner.WhenTuned(a, std::move(caller), std::move(done));
}

}  // namespace sparsewire
