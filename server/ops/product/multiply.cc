// Every Multiply becomes the product of one matrix and one x. For the items of a batch:
//
//   A x_b      the x_b side by side, as one wider x
//   A_b x      the A_b stacked; or side by side, if they are to be transposed
//   A_b x_b    the A_b along a diagonal, and the x_b stacked
#include "server/ops/product/multiply.h"

#include <utility>

#include "core/error.h"
#include "server/ops/product/product_call.h"

namespace sparsewire {
namespace {

absl::StatusOr<ProductOutline> OutlineOfA(Computation& call, const MultiplyInputs& request) {
  if (const auto* reference = std::get_if<Reference>(&request.a)) {
    ASSIGN_OR_RETURN(const MatrixHandle a, call.operands().Open(*reference));
    return ProductOutline{Quoted(reference->name), a->array().outline(), request.op};
  }
  const auto& array = std::get<Array>(request.a);
  RETURN_IF_ERROR(Prefixed("a.array.", CanonicalCsr::CheckOutline(array)));
  return ProductOutline{.a = Outline::Of(array), .op = request.op};
}

// An inline A that its whole batch shares is one matrix, with a batch of x. A deterministic call
// must see the same matrix as it would if A were stored.
bool IsOneMatrixThroughout(const MultiplyInputs& request) {
  const auto* a = std::get_if<Array>(&request.a);
  return a != nullptr && a->batch_stride == 0 && a->items() > 0 && a->batch_offsets.empty() &&
         !request.deterministic;
}

Arrangement ArrangementOf(const ProductOutline& product, const Outline& y) {
  if (!product.a.batch || y.size() == 0) return Arrangement::kStacked;
  if (product.x.batch) return Arrangement::kBlockDiagonal;
  return product.op == Op::kNone ? Arrangement::kStacked : Arrangement::kSideBySide;
}

absl::Status Submit(Computation& call, MultiplyInputs& request) {
  ASSIGN_OR_RETURN(ProductOutline product, OutlineOfA(call, request));
  ASSIGN_OR_RETURN(Dense x, call.operands().OpenDense("x", request.x));
  ASSIGN_OR_RETURN(StatedEpilogue<Dense> epilogue, call.operands().Open(request.epilogue));
  product.x = Outline::Of(x.array());
  ASSIGN_OR_RETURN(const CheckedStage stage, CheckProduct(product, std::move(epilogue)));
  if (IsOneMatrixThroughout(request)) {
    auto& a = std::get<Array>(request.a);
    a.batch = a.batch_stride = product.a.batch = std::nullopt;
    if (!x.batch()) {
      ASSIGN_OR_RETURN(x, x.Repeated(*stage.y.batch));
    }
  }
  ProductCall plain(call);
  RETURN_IF_ERROR(
      plain.TakeX(x, stage, product.a.batch ? Joining::kStacked : Joining::kSideBySide));
  RETURN_IF_ERROR(plain.AddStage(stage));
  RETURN_IF_ERROR(plain.AdmitWork(request.deterministic));
  ASSIGN_OR_RETURN(const MatrixHandle matrix, call.OpenMatrix("a", request.a));
  ASSIGN_OR_RETURN(Operator a, call.Arrange(matrix, ArrangementOf(product, stage.y), request.op));
  plain.Submit({std::move(a)}, matrix->version());
  return absl::OkStatus();
}

}  // namespace

void Multiply(const Context& context, MultiplyInputs request, AdmittedCall call) {
  const auto computation = std::make_shared<Computation>(context, std::move(call));
  // Most calls have a plain x and a sparse matrix that is in memory, and need no other thread.
  OperandOpener& operands = computation->operands();
  const auto* a = std::get_if<Reference>(&request.a);
  const bool quick = a != nullptr && operands.HasMatrixAtHand(*a) &&
                     operands.HasAtHand(request.x) && operands.HasAtHand(request.epilogue);
  computation->Run(quick, [request = std::move(request)](Computation& self) mutable {
    return Submit(self, request);
  });
}

}  // namespace sparsewire
