#include "server/ops/put.h"

#include <utility>

#include "core/error.h"
#include "server/ops/planning.h"

namespace sparsewire {

absl::StatusOr<Catalog::PutResult> Put(const Context& context, absl::string_view name,
                                       const Array& array, const Catalog::PutOptions& options) {
  absl::StatusOr<CanonicalCsr> csr = CanonicalCsr::From(array);
  RETURN_IF_ERROR(Prefixed("array.", csr.status()));
  ASSIGN_OR_RETURN(Catalog::PutResult result, context.catalog.Put(name, *std::move(csr), options));
  PlanInBackground(context.scheduler, result.matrix, Use{});
  return result;
}

}  // namespace sparsewire
