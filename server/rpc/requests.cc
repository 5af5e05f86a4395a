#include "server/rpc/requests.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/conv_codec.h"
#include "proto/epilogue_codec.h"
#include "proto/iteration_codec.h"

namespace sparsewire {
namespace {

absl::StatusOr<StatedEpilogue<Operand>> DecodeStated(const v1::Epilogue& message,
                                                     const Sources& sources) {
  const auto epilogue = DecodeEpilogue(message);
  RETURN_IF_ERROR(Prefixed("epilogue.", epilogue.status()));
  return Translate<Operand>(*epilogue, [&](const char* field, const v1::Operand* operand) {
    return DecodeOperand(absl::StrCat("epilogue.", field).c_str(), *operand, sources);
  });
}

absl::StatusOr<ChainInputs::Step> DecodeStep(const v1::ChainStep& message, const Sources& sources) {
  ChainInputs::Step step;
  ASSIGN_OR_RETURN(step.matrix, sources.call.ToRead(message.matrix()));
  ASSIGN_OR_RETURN(step.op, DecodeOp(message.op()));
  ASSIGN_OR_RETURN(step.epilogue, DecodeStated(message.epilogue(), sources));
  return step;
}

}  // namespace

absl::StatusOr<MultiplyInputs> Decode(const v1::MultiplyRequest& request, const Sources& sources) {
  MultiplyInputs product = {.deterministic = request.deterministic()};
  ASSIGN_OR_RETURN(product.a, DecodeOperand("a", request.a(), sources));
  ASSIGN_OR_RETURN(product.op, DecodeOp(request.op()));
  ASSIGN_OR_RETURN(product.x, DecodeOperand("x", request.x(), sources));
  ASSIGN_OR_RETURN(product.epilogue, DecodeStated(request.epilogue(), sources));
  return product;
}

absl::StatusOr<ElementwiseInputs> Decode(const v1::ElementwiseRequest& request,
                                         const Sources& sources) {
  ElementwiseInputs mapping = {.transpose = request.transpose()};
  ASSIGN_OR_RETURN(mapping.x, DecodeOperand("x", request.x(), sources));
  ASSIGN_OR_RETURN(mapping.epilogue, DecodeStated(request.epilogue(), sources));
  return mapping;
}

absl::StatusOr<ChainInputs> Decode(const v1::ChainRequest& request, const Sources& sources) {
  RETURN_IF_ERROR(CheckStepCount(request.steps().size()));
  ChainInputs chain = {.deterministic = request.deterministic()};
  for (const v1::ChainStep& message : request.steps()) {
    absl::StatusOr<ChainInputs::Step> step = DecodeStep(message, sources);
    if (!step.ok()) return InStep(chain.steps.size(), step.status());
    chain.steps.push_back(*std::move(step));
  }
  ASSIGN_OR_RETURN(chain.x, DecodeOperand("x", request.x(), sources));
  return chain;
}

absl::StatusOr<Conv2dInputs> Decode(const v1::Conv2dRequest& request, const Sources& sources) {
  Conv2dInputs conv = {.split_k = request.split_k(), .dense_gradient = request.dense_gradient()};
  ASSIGN_OR_RETURN(conv.kind, DecodeConvKind(request.kind()));
  if (request.x_shape().size() != std::ssize(conv.x_shape)) {
    return Error(reason::kInvalidShape, "x_shape has ", request.x_shape().size(),
                 " extents, but needs N, H, W and C");
  }
  std::ranges::copy(request.x_shape(), conv.x_shape.begin());
  const absl::StatusOr<ConvGeometry> geometry = DecodeConvGeometry(request.geometry());
  RETURN_IF_ERROR(Prefixed("geometry.", geometry.status()));
  conv.geometry = *geometry;
  ASSIGN_OR_RETURN(conv.filter, DecodeOperand("filter", request.filter(), sources));
  if (request.has_x()) {
    ASSIGN_OR_RETURN(conv.x, DecodeOperand("x", request.x(), sources));
  }
  if (request.has_dy()) {
    ASSIGN_OR_RETURN(conv.dy, DecodeOperand("dy", request.dy(), sources));
  }
  ASSIGN_OR_RETURN(conv.epilogue, DecodeStated(request.epilogue(), sources));
  return conv;
}

absl::StatusOr<TopKInputs> Decode(const v1::TopKRequest& request, const Sources& sources) {
  TopKInputs search = {.k = request.k(),
                       .skip_unknown = request.skip_unknown(),
                       .omit_labels = request.omit_labels()};
  ASSIGN_OR_RETURN(search.a, DecodeOperand("a", request.a(), sources));
  ASSIGN_OR_RETURN(search.op, DecodeOp(request.op()));
  ASSIGN_OR_RETURN(search.queries, DecodeOperand("queries", request.queries(), sources));
  if (request.has_exclude()) {
    ASSIGN_OR_RETURN(search.exclude, DecodeOperand("exclude", request.exclude(), sources));
  }
  if (request.has_allow()) {
    ASSIGN_OR_RETURN(search.allow, DecodeOperand("allow", request.allow(), sources));
  }
  if (request.has_min_score()) search.min_score = request.min_score();
  return search;
}

absl::StatusOr<SolveInputs> Decode(const v1::SolveRequest& request, const Sources& sources) {
  SolveInputs solve = {.store_unconverged = request.store_unconverged()};
  ASSIGN_OR_RETURN(solve.a, DecodeOperand("a", request.a(), sources));
  ASSIGN_OR_RETURN(solve.op, DecodeOp(request.op()));
  ASSIGN_OR_RETURN(solve.b, DecodeOperand("b", request.b(), sources));
  if (request.has_x0()) {
    ASSIGN_OR_RETURN(solve.x0, DecodeOperand("x0", request.x0(), sources));
  }
  ASSIGN_OR_RETURN(solve.settings, DecodeSettings(request.settings()));
  return solve;
}

absl::StatusOr<PageRankInputs> Decode(const v1::PageRankRequest& request, const Sources& sources) {
  PageRankInputs rank = {.settings = DecodeSettings(request.settings()),
                         .store_unconverged = request.store_unconverged(),
                         .skip_unknown = request.skip_unknown(),
                         .omit_labels = request.omit_labels()};
  ASSIGN_OR_RETURN(rank.a, DecodeOperand("a", request.a(), sources));
  ASSIGN_OR_RETURN(rank.op, DecodeOp(request.op()));
  if (request.has_seeds()) {
    ASSIGN_OR_RETURN(rank.seeds, DecodeOperand("seeds", request.seeds(), sources));
  }
  return rank;
}

}  // namespace sparsewire
