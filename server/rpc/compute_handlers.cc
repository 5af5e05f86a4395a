#include <array>
#include <utility>
#include <vector>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/iteration_codec.h"
#include "proto/wire.h"
#include "server/ops/convert/convert.h"
#include "server/rpc/handlers.h"
#include "server/rpc/messages.h"
#include "server/rpc/requests.h"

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

// Those fields of a response that only some calls have, and that hold no array.
template <typename Response>
void AddParticulars(const OpResult& result, Response& response) {
  if constexpr (std::is_same_v<Response, v1::Conv2dResponse>) {
    const ConvShape shape = result.convolution.value_or(ConvShape());
    for (const int64_t each : shape.filter_extents()) response.add_filter_shape(each);
    for (const int64_t each : shape.y_extents()) response.add_y_shape(each);
  } else if constexpr (requires { response.convergence(); }) {
    for (const Convergence& each : result.convergence)
      *response.add_convergence() = EncodeConvergence(each);
  }
}

// Ends a computing call. `array_field` is where its response keeps an array, and `response` has any
// fields that are particular to the call.
template <typename Response>
absl::Status Answer(const Context& context, Metrics& metrics, Call& call,
                    const absl::StatusOr<OpResult>& result, bool as_lists,
                    v1::Array* (Response::*array_field)(), Response response = {}) {
  RETURN_IF_ERROR(result.status());
  std::vector<Elements> payloads;
  if (const auto* array = std::get_if<Array>(&result->value)) {
    ASSIGN_OR_RETURN(*(response.*array_field)(),
                     EncodeResult(context, call, *array, as_lists, payloads));
  } else {
    *response.mutable_stored() = EncodeStored(std::get<Catalog::PutResult>(result->value));
  }
  if constexpr (requires { response.ids(); }) {
    if (const std::optional<Array>& ids = result->ids) {
      ASSIGN_OR_RETURN(*response.mutable_ids(),
                       EncodeResult(context, call, *ids, as_lists, payloads));
    }
  }
  if constexpr (requires { response.labels(); }) {
    response.set_labels_too_large(result->labels_too_large);
    if (const std::optional<Labels>& labels = result->labels) {
      ASSIGN_OR_RETURN(*response.mutable_labels(), EncodeResult(call, *labels, as_lists, payloads));
    }
  }
  AddParticulars(*result, response);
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
  const absl::StatusOr<OpResult> result =
      Compress(context, source, *compression, delivery, call, report);
  v1::CompressResponse response;
  *response.mutable_report() = EncodeReport(report);
  return Answer(context, metrics, call, result, request.reply_as_lists(),
                &v1::CompressResponse::mutable_array, std::move(response));
}

template <typename Request>
absl::Status Recode(const Context& context, Metrics& metrics, const std::shared_ptr<Call>& call,
                    const absl::Cord& message) {
  Request request;
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> slices, ParseRequest(message, request));
  ASSIGN_OR_RETURN(const Delivery delivery, DecodeDelivery(context, *call, request));
  // Not staging memory, since a result that is stored may go on sharing it.
  ASSIGN_OR_RETURN(const Operand source,
                   DecodeOperand("source", request.source(), {*call, GatherPayloads(slices)}));
  return Recode(context, metrics, *call, request, source, delivery);
}

// Starts `kOperation`, whose result goes to `kArrayField` of the response.
template <auto kOperation, typename Request, auto kArrayField>
absl::Status Compute(const Context& context, Metrics& metrics, const std::shared_ptr<Call>& call,
                     const absl::Cord& message) {
  Request request;
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> slices, ParseRequest(message, request));
  ASSIGN_OR_RETURN(Delivery delivery, DecodeDelivery(context, *call, request));
  const std::vector<Buffer> payloads =
      GatherPayloads(slices, [&](int64_t bytes) { return context.backend.staging().Lend(bytes); });
  ASSIGN_OR_RETURN(auto decoded, Decode(request, {*call, payloads}));
  auto done = [&context, &metrics, call, as_lists = request.reply_as_lists()](const auto& result) {
    call->FinishIfFails(
        [&] { return Answer(context, metrics, *call, result, as_lists, kArrayField); });
  };
  kOperation(context, std::move(decoded), {std::move(delivery), call, std::move(done)});
  return absl::OkStatus();
}

}  // namespace

std::span<const ComputeRpc> ComputeRpcs() {
  static constexpr auto kRpcs = std::to_array<ComputeRpc>({
      {"Multiply", Compute<Multiply, v1::MultiplyRequest, &v1::MultiplyResponse::mutable_y>},
      {"Elementwise",
       Compute<Elementwise, v1::ElementwiseRequest, &v1::ElementwiseResponse::mutable_y>},
      {"Chain", Compute<Chain, v1::ChainRequest, &v1::ChainResponse::mutable_y>},
      {"Conv2d", Compute<Conv2d, v1::Conv2dRequest, &v1::Conv2dResponse::mutable_y>},
      {"TopK", Compute<TopK, v1::TopKRequest, &v1::TopKResponse::mutable_hits>},
      {"Solve", Compute<Solve, v1::SolveRequest, &v1::SolveResponse::mutable_x>},
      {"PageRank", Compute<PageRank, v1::PageRankRequest, &v1::PageRankResponse::mutable_scores>},
      {"Convert", Recode<v1::ConvertRequest>, /*blocks=*/true},
      {"Compress", Recode<v1::CompressRequest>, /*blocks=*/true},
  });
  return kRpcs;
}

}  // namespace sparsewire
