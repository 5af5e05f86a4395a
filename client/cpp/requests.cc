#include "client/cpp/requests.h"

#include <utility>

#include "proto/array_codec.h"
#include "proto/conv_codec.h"

namespace sparsewire {
namespace {

// `first`, and then those of the epilogue.
std::vector<Source*> WithEpilogue(std::vector<Source*> first, StatedEpilogue<Source>& epilogue) {
  for (std::optional<Source>* operand : epilogue.operands()) {
    if (*operand) first.push_back(&**operand);
  }
  return first;
}

}  // namespace

absl::StatusOr<Terms> Terms::Of(const Product& product) {
  Terms terms = {.op = product.op, .deterministic = product.deterministic};
  ASSIGN_OR_RETURN(terms.a, UnlabelledSourceOf("a", product.a));
  ASSIGN_OR_RETURN(terms.x, DenseSourceOf("x", product.x));
  ASSIGN_OR_RETURN(terms.epilogue, Translate<Source>(product.epilogue, DenseSourceOf));
  return terms;
}

absl::StatusOr<MappingTerms> MappingTerms::Of(const Mapping& mapping) {
  MappingTerms terms = {.transpose = mapping.transpose};
  ASSIGN_OR_RETURN(terms.x, DenseSourceOf("x", mapping.x));
  ASSIGN_OR_RETURN(terms.epilogue, Translate<Source>(mapping.epilogue, DenseSourceOf));
  return terms;
}

absl::StatusOr<ChainTerms> ChainTerms::Of(const ProductChain& chain) {
  ChainTerms terms = {.deterministic = chain.deterministic};
  ASSIGN_OR_RETURN(terms.x, DenseSourceOf("x", chain.x));
  for (const ProductChain::Step& step : chain.steps) {
    auto epilogue = Translate<Source>(step.epilogue, DenseSourceOf);
    if (!epilogue.ok()) {
      return Prefixed(absl::StrCat("steps[", terms.steps.size(), "]: "), epilogue.status());
    }
    terms.steps.push_back({step.matrix.reference(), step.op, *std::move(epilogue)});
  }
  return terms;
}

absl::StatusOr<ConvTerms> ConvTerms::Of(const Convolution& convolution) {
  ConvTerms terms = {.kind = convolution.kind,
                     .x_shape = convolution.x_shape,
                     .geometry = convolution.geometry,
                     .split_k = convolution.split_k,
                     .dense_gradient = convolution.dense_gradient};
  ASSIGN_OR_RETURN(terms.filter, UnlabelledSourceOf("filter", convolution.filter));
  if (convolution.x) {
    ASSIGN_OR_RETURN(terms.x, DenseSourceOf("x", *convolution.x));
  }
  if (convolution.dy) {
    ASSIGN_OR_RETURN(terms.dy, DenseSourceOf("dy", *convolution.dy));
  }
  ASSIGN_OR_RETURN(terms.epilogue, Translate<Source>(convolution.epilogue, DenseSourceOf));
  return terms;
}

std::vector<Source*> Terms::sources() { return WithEpilogue({&a, &x}, epilogue); }

std::vector<Source*> MappingTerms::sources() { return WithEpilogue({&x}, epilogue); }

std::vector<Source*> ChainTerms::sources() {
  std::vector<Source*> all = {&x};
  for (Step& step : steps) all = WithEpilogue(std::move(all), step.epilogue);
  return all;
}

std::vector<Source*> ConvTerms::sources() {
  return WithEpilogue(SourcesOf({&filter}, {&x, &dy}), epilogue);
}

Intent IntentOf(ChainTerms& terms, const v1::Destination* store_as) {
  std::vector<absl::string_view> matrices;
  matrices.reserve(terms.steps.size());
  for (const ChainTerms::Step& step : terms.steps) {
    matrices.push_back(absl::string_view(step.matrix).substr(0, step.matrix.find('@')));
  }
  return IntentOf(std::move(matrices), terms.sources(), store_as);
}

absl::StatusOr<absl::Cord> Terms::Request(int64_t limit, const v1::Destination* store_as) const {
  v1::MultiplyRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("a", a, request.mutable_a()));
  RETURN_IF_ERROR(operands.Write("x", x, request.mutable_x()));
  RETURN_IF_ERROR(operands.Write(epilogue, request.mutable_epilogue()));
  request.set_op(EncodeOp(op));
  request.set_deterministic(deterministic);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> MappingTerms::Request(int64_t limit,
                                                 const v1::Destination* store_as) const {
  v1::ElementwiseRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("x", x, request.mutable_x()));
  RETURN_IF_ERROR(operands.Write(epilogue, request.mutable_epilogue()));
  request.set_transpose(transpose);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> ChainTerms::Request(int64_t limit,
                                               const v1::Destination* store_as) const {
  v1::ChainRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("x", x, request.mutable_x()));
  for (const Step& step : steps) {
    v1::ChainStep& message = *request.add_steps();
    message.set_matrix(step.matrix);
    message.set_op(EncodeOp(step.op));
    RETURN_IF_ERROR(operands.Write(step.epilogue, message.mutable_epilogue()));
  }
  request.set_deterministic(deterministic);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> ConvTerms::Request(int64_t limit,
                                              const v1::Destination* store_as) const {
  v1::Conv2dRequest request;
  OperandWriter operands(limit);
  request.set_kind(EncodeConvKind(kind));
  RETURN_IF_ERROR(operands.Write("filter", filter, request.mutable_filter()));
  if (x) RETURN_IF_ERROR(operands.Write("x", *x, request.mutable_x()));
  if (dy) RETURN_IF_ERROR(operands.Write("dy", *dy, request.mutable_dy()));
  request.mutable_x_shape()->Add(x_shape.begin(), x_shape.end());
  *request.mutable_geometry() = EncodeConvGeometry(geometry);
  RETURN_IF_ERROR(operands.Write(epilogue, request.mutable_epilogue()));
  request.set_split_k(split_k);
  request.set_dense_gradient(dense_gradient);
  return operands.Finish(request, store_as);
}

}  // namespace sparsewire
