#include "server/ops/put.h"

#include <utility>

#include "core/error.h"
#include "server/ops/planning.h"

namespace sparsewire {

absl::StatusOr<Catalog::PutResult> Put(const Context& context, const Destination& destination,
                                       const Array& array) {
  absl::StatusOr<Canonical> canonical = Canonical::From(array);
  RETURN_IF_ERROR(Prefixed("array.", canonical.status()));
  ASSIGN_OR_RETURN(
      Catalog::PutResult result,
      context.catalog.Put(destination.name, *std::move(canonical), destination.options));
  // A dense array may only ever be an x, and how a batch is arranged depends on its use.
  if (array.format != Format::kDense && !array.batch) {
    PlanInBackground(context.scheduler,
                     {result.matrix, result.matrix->IfArranged(Arrangement::kStacked)}, Use{});
  }
  return result;
}

}  // namespace sparsewire
