#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/conv_codec.h"
#include "proto/epilogue_codec.h"
#include "proto/wire.h"
#include "server/ops/chain.h"
#include "server/ops/conv2d.h"
#include "server/ops/convert.h"
#include "server/ops/elementwise.h"
#include "server/ops/multiply.h"
#include "server/rpc/handlers.h"
#include "server/rpc/messages.h"

namespace sparsewire {
namespace {

absl::StatusOr<Delivery> DecodeDelivery(const Context& context, Call& call, const auto& request) {
  Delivery delivery = DeliveryInOneReply(context, request.reply_as_lists());
  if (request.has_store_as()) {
    absl::StatusOr<Destination> destination = DecodeDestination(call, request.store_as());
    RETURN_IF_ERROR(Prefixed("store_as.", destination.status()));
    delivery.store_as = *std::move(destination);
  }
  return delivery;
}

absl::StatusOr<StatedEpilogue<Operand>> Decode(const v1::Epilogue& message,
                                               const Sources& sources) {
  const auto epilogue = DecodeEpilogue(message);
  RETURN_IF_ERROR(Prefixed("epilogue.", epilogue.status()));
  return Translate<Operand>(*epilogue, [&](const char* field, const v1::Operand* operand) {
    return DecodeOperand(absl::StrCat("epilogue.", field).c_str(), *operand, sources);
  });
}

absl::StatusOr<Multiplication> Decode(const v1::MultiplyRequest& request, const Sources& sources) {
  Multiplication product = {.deterministic = request.deterministic()};
  ASSIGN_OR_RETURN(product.a, DecodeOperand("a", request.a(), sources));
  ASSIGN_OR_RETURN(product.op, DecodeOp(request.op()));
  ASSIGN_OR_RETURN(product.x, DecodeOperand("x", request.x(), sources));
  ASSIGN_OR_RETURN(product.epilogue, Decode(request.epilogue(), sources));
  return product;
}

absl::StatusOr<Mapping> Decode(const v1::ElementwiseRequest& request, const Sources& sources) {
  Mapping mapping = {.transpose = request.transpose()};
  ASSIGN_OR_RETURN(mapping.x, DecodeOperand("x", request.x(), sources));
  ASSIGN_OR_RETURN(mapping.epilogue, Decode(request.epilogue(), sources));
  return mapping;
}

absl::StatusOr<ProductChain::Step> Decode(const v1::ChainStep& message, const Sources& sources) {
  ProductChain::Step step;
  ASSIGN_OR_RETURN(step.matrix, sources.call.ToRead(message.matrix()));
  ASSIGN_OR_RETURN(step.op, DecodeOp(message.op()));
  ASSIGN_OR_RETURN(step.epilogue, Decode(message.epilogue(), sources));
  return step;
}

absl::StatusOr<ProductChain> Decode(const v1::ChainRequest& request, const Sources& sources) {
  RETURN_IF_ERROR(CheckStepCount(request.steps().size()));
  ProductChain chain = {.deterministic = request.deterministic()};
  for (const v1::ChainStep& message : request.steps()) {
    absl::StatusOr<ProductChain::Step> step = Decode(message, sources);
    if (!step.ok()) return InStep(chain.steps.size(), step.status());
    chain.steps.push_back(*std::move(step));
  }
  ASSIGN_OR_RETURN(chain.x, DecodeOperand("x", request.x(), sources));
  return chain;
}

absl::StatusOr<ConvRequest> Decode(const v1::Conv2dRequest& request, const Sources& sources) {
  ConvRequest conv = {.split_k = request.split_k(), .dense_gradient = request.dense_gradient()};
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
  ASSIGN_OR_RETURN(conv.epilogue, Decode(request.epilogue(), sources));
  return conv;
}

void AddShapes(const Result& /*result*/, auto& /*response*/) {}

void AddShapes(const Result& result, v1::Conv2dResponse& response) {
  for (const int64_t each : result.convolution->filter_extents()) response.add_filter_shape(each);
  for (const int64_t each : result.convolution->y_extents()) response.add_y_shape(each);
}

// Ends a computing call. `array_field` is where its response keeps an array, and `response` has any
// fields that are particular to the call.
template <typename Response>
absl::Status Answer(const Context& context, Metrics& metrics, Call& call,
                    const absl::StatusOr<Result>& result, bool as_lists,
                    v1::Array* (Response::*array_field)(), Response response = {}) {
  RETURN_IF_ERROR(result.status());
  std::vector<Elements> payloads;
  if (const auto* array = std::get_if<Array>(&result->value)) {
    ASSIGN_OR_RETURN(*(response.*array_field)(),
                     EncodeResult(context, call, *array, as_lists, payloads));
  } else {
    *response.mutable_stored() = EncodeStored(std::get<Catalog::PutResult>(result->value));
  }
  AddShapes(*result, response);
  const Ride& ride = result->ride;
  v1::CallInfo& info = *response.mutable_info();
  info.set_version(result->version);
  info.set_kernel(result->kernel);
  info.set_batch_size(ride.batch_size);
  info.set_queue_seconds(absl::ToDoubleSeconds(ride.queue_time));
  info.set_compute_seconds(absl::ToDoubleSeconds(ride.compute_time));
  metrics.ObserveServed(ride.batch_size, ride.queue_time, ride.compute_time);
  call.Reply(SerializeMessage(response, payloads));
  return absl::OkStatus();
}

absl::Status Recode(const Context& context, Metrics& metrics, Call& call,
                    const v1::ConvertRequest& request, const Operand& source,
                    const Delivery& delivery) {
  const absl::StatusOr<Conversion> conversion = DecodeConversion(request.conversion());
  RETURN_IF_ERROR(Prefixed("conversion.", conversion.status()));
  return Answer(context, metrics, call, Convert(context, source, *conversion, delivery, call),
                request.reply_as_lists(), &v1::ConvertResponse::mutable_array);
}

absl::Status Recode(const Context& context, Metrics& metrics, Call& call,
                    const v1::CompressRequest& request, const Operand& source,
                    const Delivery& delivery) {
  const absl::StatusOr<Compression> compression = DecodeCompression(request.compression());
  RETURN_IF_ERROR(Prefixed("compression.", compression.status()));
  CompressionReport report;
  const absl::StatusOr<Result> result =
      Compress(context, source, *compression, delivery, call, report);
  v1::CompressResponse response;
  *response.mutable_report() = EncodeReport(report);
  return Answer(context, metrics, call, result, request.reply_as_lists(),
                &v1::CompressResponse::mutable_array, std::move(response));
}

template <typename Request>
absl::Status Recode(const Context& context, Metrics& metrics, Call& call,
                    const absl::Cord& message) {
  Request request;
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> slices, ParseMessage(message, request));
  ASSIGN_OR_RETURN(const Delivery delivery, DecodeDelivery(context, call, request));
  // Not staging memory, since a result that is stored may go on sharing it.
  ASSIGN_OR_RETURN(const Operand source,
                   DecodeOperand("source", request.source(), {call, GatherPayloads(slices)}));
  return Recode(context, metrics, call, request, source, delivery);
}

// Starts an operation whose result is y.
template <typename Request, typename Response, typename Operation>
absl::Status Compute(Operation start, const Context& context, Metrics& metrics,
                     const std::shared_ptr<Call>& call, const absl::Cord& message) {
  Request request;
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> slices, ParseMessage(message, request));
  ASSIGN_OR_RETURN(Delivery delivery, DecodeDelivery(context, *call, request));
  const std::vector<Buffer> payloads =
      GatherPayloads(slices, [&](int64_t bytes) { return context.backend.staging().Lend(bytes); });
  ASSIGN_OR_RETURN(auto decoded, Decode(request, {*call, payloads}));
  auto done = [&context, &metrics, call, as_lists = request.reply_as_lists()](const auto& result) {
    call->FinishIfFails(
        [&] { return Answer(context, metrics, *call, result, as_lists, &Response::mutable_y); });
  };
  start(context, std::move(decoded), {std::move(delivery), call, std::move(done)});
  return absl::OkStatus();
}

}  // namespace

absl::Status HandleMultiply(const Context& context, Metrics& metrics,
                            const std::shared_ptr<Call>& call, const absl::Cord& message) {
  return Compute<v1::MultiplyRequest, v1::MultiplyResponse>(Multiply, context, metrics, call,
                                                            message);
}

absl::Status HandleElementwise(const Context& context, Metrics& metrics,
                               const std::shared_ptr<Call>& call, const absl::Cord& message) {
  return Compute<v1::ElementwiseRequest, v1::ElementwiseResponse>(Elementwise, context, metrics,
                                                                  call, message);
}

absl::Status HandleChain(const Context& context, Metrics& metrics,
                         const std::shared_ptr<Call>& call, const absl::Cord& message) {
  return Compute<v1::ChainRequest, v1::ChainResponse>(Chain, context, metrics, call, message);
}

absl::Status HandleConv2d(const Context& context, Metrics& metrics,
                          const std::shared_ptr<Call>& call, const absl::Cord& message) {
  return Compute<v1::Conv2dRequest, v1::Conv2dResponse>(Conv2d, context, metrics, call, message);
}

absl::Status HandleConvert(const Context& context, Metrics& metrics,
                           const std::shared_ptr<Call>& call, const absl::Cord& message) {
  return Recode<v1::ConvertRequest>(context, metrics, *call, message);
}

absl::Status HandleCompress(const Context& context, Metrics& metrics,
                            const std::shared_ptr<Call>& call, const absl::Cord& message) {
  return Recode<v1::CompressRequest>(context, metrics, *call, message);
}

}  // namespace sparsewire
