#include "server/ops/conv2d/conv_checks.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "core/error.h"

namespace sparsewire {
namespace {

absl::Status CheckPresence(const char* field, bool given, bool read, ConvKind kind) {
  if (given == read) return absl::OkStatus();
  return Error(reason::kInvalidField, field, given ? " is set, but " : " is not set, but ",
               NameOf(kind), given ? " does not take it" : " needs it");
}

absl::Status CheckFields(const Conv2dInputs& request) {
  const ConvKind kind = request.kind;
  RETURN_IF_ERROR(CheckPresence("x", request.x.has_value(), kind != ConvKind::kDgrad, kind));
  RETURN_IF_ERROR(CheckPresence("dy", request.dy.has_value(), kind != ConvKind::kFprop, kind));
  if (kind != ConvKind::kWgrad) {
    RETURN_IF_ERROR(CheckPresence("dense_gradient", request.dense_gradient, false, kind));
  }
  if (request.epilogue.gate != Gate::kNone) {
    return Error(reason::kInvalidField, "epilogue.gate is ", NameOf(request.epilogue.gate),
                 ", but a convolution takes no gate");
  }
  if (kind != ConvKind::kFprop && !request.epilogue.keeps_values()) {
    return Error(reason::kInvalidField, "the epilogue changes values, but ", NameOf(kind),
                 " takes only its dtype and its order");
  }
  if (request.split_k >= 0) return absl::OkStatus();
  return Error(reason::kInvalidField, "split_k is ", request.split_k, ", but cannot be negative");
}

absl::StatusOr<Outline> OutlineOfFilter(OperandOpener& operands, const Operand& filter) {
  if (const auto* reference = std::get_if<Reference>(&filter)) {
    ASSIGN_OR_RETURN(const MatrixHandle stored, operands.Open(*reference));
    return stored->array().outline();
  }
  RETURN_IF_ERROR(Prefixed("filter.array.", CanonicalCsr::CheckOutline(std::get<Array>(filter))));
  return Outline::Of(std::get<Array>(filter));
}

absl::Status CheckFilter(const Outline& filter) {
  if (filter.batch) {
    return Error(reason::kShapeMismatch, "the filter is a batch of ", *filter.batch,
                 ", but must be one matrix");
  }
  if (IsRealFloat(filter.dtype)) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, "the filter is ", NameOf(filter.dtype),
               ", but must be f32, f64, f16 or bf16");
}

absl::Status CheckImages(const char* field, const std::optional<Dense>& images,
                         const std::array<int64_t, 4>& extents) {
  if (!images) return absl::OkStatus();
  const Outline outline = Outline::Of(images->array());
  const auto [count, height, width, channels] = extents;
  const MatrixShape one = {height * width, channels};
  const MatrixShape all = {count * one.rows, channels};
  if (outline.batch ? outline.batch == count && outline.matrix() == one : outline.matrix() == all) {
    return absl::OkStatus();
  }
  return Error(reason::kShapeMismatch, field, " is ", TextOf(outline), ", but must hold images of ",
               absl::StrJoin(extents, " x "), ", as ", ShapeText({all.rows, channels}), " or as ",
               ShapeText({one.rows, channels}, count));
}

absl::Status CheckSameDType(const char* field, const std::optional<Dense>& operand,
                            const char* other, DType dtype) {
  if (!operand || operand->dtype() == dtype) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, field, " is ", NameOf(operand->dtype()), ", but ", other,
               " is ", NameOf(dtype), " and the server does not cast");
}

absl::StatusOr<CheckedStage> CheckStage(const Outline& filter, const CheckedConvolution& conv,
                                        StatedEpilogue<Dense> epilogue) {
  const GemmShape gemm = conv.shape.ImplicitGemm(ConvKind::kFprop);
  const Outline window = {Format::kDense, (conv.x ? conv.x : conv.dy)->dtype(), {gemm.k, gemm.m}};
  absl::StatusOr<CheckedStage> stage = CheckProduct(
      {"the filter", filter, Op::kNone, window, conv.x ? "x" : "dy"}, std::move(epilogue));
  if (ReasonOf(stage.status()) != reason::kShapeMismatch.name) return stage;
  return Suffixed(stage.status(), "; the rows are the channels of y, and the columns its pixels");
}

}  // namespace

absl::StatusOr<CheckedConvolution> CheckConvolution(OperandOpener& operands,
                                                    const Conv2dInputs& request) {
  RETURN_IF_ERROR(CheckFields(request));
  ASSIGN_OR_RETURN(const Outline filter, OutlineOfFilter(operands, request.filter));
  RETURN_IF_ERROR(CheckFilter(filter));
  CheckedConvolution conv;
  ASSIGN_OR_RETURN(conv.shape, CheckConvShape(request.x_shape, filter.matrix(), request.geometry));
  if (request.x) {
    ASSIGN_OR_RETURN(conv.x, operands.OpenDense("x", *request.x));
  }
  if (request.dy) {
    ASSIGN_OR_RETURN(conv.dy, operands.OpenDense("dy", *request.dy));
  }
  ASSIGN_OR_RETURN(StatedEpilogue<Dense> epilogue, operands.Open(request.epilogue));
  conv.c = std::exchange(epilogue.c, std::nullopt);
  RETURN_IF_ERROR(CheckImages("x", conv.x, conv.shape.x_extents()));
  RETURN_IF_ERROR(CheckImages("dy", conv.dy, conv.shape.y_extents()));
  RETURN_IF_ERROR(CheckImages("epilogue.c", conv.c, conv.shape.y_extents()));
  ASSIGN_OR_RETURN(conv.stage, CheckStage(filter, conv, std::move(epilogue)));
  if (conv.x) RETURN_IF_ERROR(CheckSameDType("dy", conv.dy, "x", conv.x->dtype()));
  RETURN_IF_ERROR(CheckSameDType("epilogue.c", conv.c, "the result", conv.stage.y.dtype));
  return conv;
}

}  // namespace sparsewire
