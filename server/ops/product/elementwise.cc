#include "server/ops/product/elementwise.h"

#include <string>
#include <utility>

#include "core/error.h"
#include "server/ops/product/product_call.h"

namespace sparsewire {
namespace {

absl::StatusOr<std::string> VersionOf(OperandOpener& operands, const Operand& x) {
  const auto* reference = std::get_if<Reference>(&x);
  if (reference == nullptr) return "";
  ASSIGN_OR_RETURN(const MatrixHandle stored, operands.Open(*reference));
  return stored->version();
}

absl::Status Submit(Computation& call, const ElementwiseInputs& request) {
  ASSIGN_OR_RETURN(Dense x, call.operands().OpenDense("x", request.x));
  if (request.transpose) x = Transposed(x);
  ASSIGN_OR_RETURN(StatedEpilogue<Dense> epilogue, call.operands().Open(request.epilogue));
  ASSIGN_OR_RETURN(const CheckedStage stage,
                   CheckElementwise(Outline::Of(x.array()), std::move(epilogue)));
  ProductCall plain(call);
  RETURN_IF_ERROR(plain.TakeX(x, stage, Joining::kSideBySide));
  RETURN_IF_ERROR(plain.AddStage(stage));
  RETURN_IF_ERROR(plain.AdmitWork(/*deterministic=*/false));
  ASSIGN_OR_RETURN(std::string version, VersionOf(call.operands(), request.x));
  plain.Submit({}, std::move(version));
  return absl::OkStatus();
}

}  // namespace

void Elementwise(const Context& context, ElementwiseInputs request, AdmittedCall call) {
  const auto computation = std::make_shared<Computation>(context, std::move(call));
  OperandOpener& operands = computation->operands();
  const bool quick = operands.HasAtHand(request.x) && operands.HasAtHand(request.epilogue);
  computation->Run(
      quick, [request = std::move(request)](Computation& self) { return Submit(self, request); });
}

}  // namespace sparsewire
