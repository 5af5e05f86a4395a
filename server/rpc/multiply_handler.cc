#include <utility>
#include <vector>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/wire.h"
#include "server/ops/multiply.h"
#include "server/rpc/handlers.h"

namespace sparsewire {
namespace {

using Payloads = std::span<const Buffer>;

absl::StatusOr<Dense> DecodeDense(const char* field, bool present, const v1::Array& message,
                                  Payloads payloads) {
  if (!present) return Error(reason::kInvalidField, field, " is not set");
  absl::StatusOr<Array> array = DecodeArray(message, payloads);
  absl::StatusOr<Dense> dense = array.ok() ? Dense::From(*std::move(array)) : array.status();
  if (!dense.ok()) return Prefixed(absl::StrCat(field, "."), dense.status());
  return dense;
}

absl::StatusOr<std::variant<Reference, Array>> DecodeA(const v1::Operand& a, Payloads payloads) {
  if (a.has_name()) return Reference::Parse(a.name());
  if (!a.has_array()) return Error(reason::kInvalidField, "a has neither a name nor an array");
  absl::StatusOr<Array> array = DecodeArray(a.array(), payloads);
  RETURN_IF_ERROR(Prefixed("a.array.", array.status()));
  return *std::move(array);
}

absl::StatusOr<Multiplication> Decode(const v1::MultiplyRequest& request, Payloads payloads) {
  ASSIGN_OR_RETURN(auto a, DecodeA(request.a(), payloads));
  ASSIGN_OR_RETURN(const Op op, DecodeOp(request.op()));
  ASSIGN_OR_RETURN(Dense x, DecodeDense("x", request.has_x(), request.x(), payloads));
  const v1::Epilogue& epilogue = request.epilogue();
  Multiplication product = {std::move(a), op, std::move(x),
                            epilogue.has_alpha() ? epilogue.alpha() : 1, epilogue.beta()};
  if (epilogue.beta() != 0) {
    ASSIGN_OR_RETURN(product.c,
                     DecodeDense("epilogue.c", epilogue.has_c(), epilogue.c(), payloads));
  }
  return product;
}

absl::Cord Encode(const MultiplyResult& result, bool as_lists) {
  v1::MultiplyResponse response;
  std::vector<Elements> payloads;
  *response.mutable_y() = as_lists ? EncodeArrayAsLists(result.y) : EncodeArray(result.y, payloads);
  v1::CallInfo& info = *response.mutable_info();
  info.set_version(result.version);
  info.set_kernel(result.kernel);
  info.set_batch_size(result.ride.batch_size);
  info.set_queue_seconds(absl::ToDoubleSeconds(result.ride.queue_time));
  info.set_compute_seconds(absl::ToDoubleSeconds(result.ride.compute_time));
  return SerializeMessage(response, payloads);
}

}  // namespace

absl::Status HandleMultiply(const Context& context, Metrics& metrics,
                            const std::shared_ptr<Call>& call, const absl::Cord& message) {
  ASSIGN_OR_RETURN(ByteBudget::Reservation admitted,
                   context.admission.Admit(static_cast<int64_t>(message.size())));
  v1::MultiplyRequest request;
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> slices, ParseMessage(message, request));
  const std::vector<Buffer> payloads =
      GatherPayloads(slices, [&](int64_t bytes) { return context.backend.staging().Lend(bytes); });
  ASSIGN_OR_RETURN(Multiplication product, Decode(request, payloads));
  const bool as_lists = request.reply_as_lists();
  product.most_result_elements =
      MostElements(context.max_message_bytes, product.x.view().dtype, as_lists);

  Multiply(context, std::move(product), std::move(admitted), call,
           [&metrics, call, as_lists](const absl::StatusOr<MultiplyResult>& result) {
             if (!result.ok()) return call->Finish(result.status());
             const Ride& ride = result->ride;
             metrics.ObserveServed(ride.batch_size, ride.queue_time, ride.compute_time);
             call->Reply(Encode(*result, as_lists));
           });
  return absl::OkStatus();
}

}  // namespace sparsewire
