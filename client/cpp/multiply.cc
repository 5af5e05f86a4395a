#include "client/cpp/multiply.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "client/cpp/replies.h"
#include "client/cpp/session.h"
#include "core/dense.h"
#include "proto/array_codec.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

absl::Status CheckFits(const char* what, int64_t bytes, int64_t limit) {
  if (bytes <= limit) return absl::OkStatus();
  return Error(reason::kTooLarge, what, " takes ", bytes,
               " bytes, but the server's largest message is ", limit);
}

absl::Status CheckView(const char* field, View view) {
  if (absl::Status fault = CheckOutline(DenseView(view)); !fault.ok()) {
    return Prefixed(absl::StrCat(field, "."), fault);
  }
  if (view.data == nullptr && view.layout.size() > 0) {
    return Error(reason::kInvalidField, field, " is ", view.rows(), " x ", view.columns(),
                 ", but its data is null");
  }
  return absl::OkStatus();
}

// `layout` with each broadcast extent cut to 1.
Layout WithoutRepeats(Layout layout) {
  if (layout.row_stride == 0) layout.rows = std::min<int64_t>(layout.rows, 1);
  if (layout.column_stride == 0) layout.columns = std::min<int64_t>(layout.columns, 1);
  return layout;
}

// A copy of `view` with no gaps, in the order that it had. A broadcast stays one.
Array Packed(View view) {
  const Layout from = WithoutRepeats(view.layout);
  const Layout to = from.row_stride < from.column_stride
                        ? Layout::ColumnMajor(from.rows, from.columns)
                        : Layout::RowMajor(from.rows, from.columns);
  Buffer memory = Buffer::Allocate(to.size() * SizeOf(view.dtype));
  CopyElements({view.data, view.dtype, from}, {memory.data(), view.dtype, to});
  return {.shape = {view.rows(), view.columns()},
          .strides = {from.row_stride == 0 ? 0 : to.row_stride,
                      from.column_stride == 0 ? 0 : to.column_stride},
          .values = Elements(view.dtype, std::move(memory))};
}

// Borrowed memory is copied once in any case, so packing takes that copy's place, and what lies in
// a view's gaps is neither read nor sent.
absl::StatusOr<Array> ToSend(const char* field, View view, int64_t limit) {
  RETURN_IF_ERROR(CheckView(field, view));
  const int64_t distinct = WithoutRepeats(view.layout).size();
  const int64_t reach = view.layout.reach();
  RETURN_IF_ERROR(
      CheckFits(field, SaturatingProduct(std::min(distinct, reach), SizeOf(view.dtype)), limit));
  return reach > distinct ? Packed(view) : DenseView(view);
}

absl::Status CheckDestination(View y) {
  RETURN_IF_ERROR(CheckView("y", y));
  if (y.layout.reach() >= y.layout.size() && WithoutRepeats(y.layout).size() == y.layout.size()) {
    return absl::OkStatus();
  }
  return Error(reason::kInvalidShape, "y is ", y.rows(), " x ", y.columns(), " with strides ",
               y.layout.row_stride, ", ", y.layout.column_stride, ", so its elements overlap");
}

absl::StatusOr<absl::Cord> EncodeRequest(const MultiplyCall& call, int64_t limit) {
  RETURN_IF_ERROR(CheckDestination(call.y));
  const MultiplyOptions& options = call.options;
  v1::MultiplyRequest request;
  std::vector<Elements> payloads;
  if (const auto* reference = std::get_if<std::string>(&call.a)) {
    request.mutable_a()->set_name(*reference);
  } else {
    *request.mutable_a()->mutable_array() = EncodeArray(*std::get<const Array*>(call.a), payloads);
  }
  request.set_op(EncodeOp(options.op));
  ASSIGN_OR_RETURN(const Array x, ToSend("x", call.x, limit));
  *request.mutable_x()->mutable_array() = EncodeArray(x, payloads);
  v1::Epilogue& epilogue = *request.mutable_epilogue();
  epilogue.set_alpha(options.alpha.real());
  epilogue.set_alpha_imag(options.alpha.imag());
  epilogue.set_beta(options.beta.real());
  epilogue.set_beta_imag(options.beta.imag());
  epilogue.set_dtype(EncodeDType(call.y.dtype));
  if (options.beta != 0.0 && options.c.layout != Layout()) {
    ASSIGN_OR_RETURN(const Array c, ToSend("c", options.c, limit));
    *epilogue.mutable_c()->mutable_array() = EncodeArray(c, payloads);
  }
  RETURN_IF_ERROR(CheckFits("the request", SerializedSize(request, payloads), limit));
  return SerializeMessage(request, payloads);
}

// A result whose bytes still lie in gRPC's slices, row after row.
struct Received {
  DType dtype;
  Layout layout;
  absl::Cord bytes;
};

absl::StatusOr<Received> DecodeResult(const v1::Array& message, std::vector<absl::Cord> payloads) {
  // Decoding an array and checking its outline need only the sizes of its payloads.
  std::vector<Buffer> sizes;
  sizes.reserve(payloads.size());
  for (const absl::Cord& payload : payloads) sizes.emplace_back(nullptr, payload.size());
  ASSIGN_OR_RETURN(Array array, DecodeArray(message, sizes));
  ASSIGN_OR_RETURN(const Dense dense, Dense::From(std::move(array)));
  if (!message.values().has_payload() || !message.strides().empty()) {
    return Error(reason::kInvalidField, "y is not one row-major payload");
  }
  return Received{dense.view().dtype, dense.view().layout,
                  std::move(payloads[message.values().payload()])};
}

absl::Status Store(const Received& result, MutableView y) {
  if (y.dtype != result.dtype) {
    return Error(reason::kDTypeMismatch, "y is ", NameOf(y.dtype), ", but the result is ",
                 NameOf(result.dtype));
  }
  if (y.rows() != result.layout.rows || y.columns() != result.layout.columns) {
    return Error(reason::kShapeMismatch, "y is ", y.rows(), " x ", y.columns(),
                 ", but the result is ", result.layout.rows, " x ", result.layout.columns);
  }
  if (y.layout.IsRowMajor()) {
    CopyPayload(result.bytes, y.data);
  } else {
    const Buffer rows = GatherPayloads({&result.bytes, 1}).front();
    CopyElements({rows.data(), result.dtype, result.layout}, y);
  }
  return absl::OkStatus();
}

absl::StatusOr<CallInfo> TakeReply(const absl::StatusOr<absl::Cord>& reply, MutableView y) {
  RETURN_IF_ERROR(reply.status());
  v1::MultiplyResponse response;
  ASSIGN_OR_RETURN(std::vector<absl::Cord> payloads, BlameServer(ParseMessage(*reply, response)));
  ASSIGN_OR_RETURN(const Received result,
                   BlameServer(DecodeResult(response.y(), std::move(payloads))));
  RETURN_IF_ERROR(Store(result, y));
  return Decode(response.info());
}

}  // namespace

absl::StatusOr<CallInfo> Send(Session& session, const MultiplyCall& call) {
  ASSIGN_OR_RETURN(absl::Cord request, EncodeRequest(call, session.max_message_bytes));
  return TakeReply(session.transport.Call(MethodPath("Multiply"), std::move(request),
                                          session.Deadline(call.options.timeout)),
                   call.y);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the share is what keeps the session alive.
void SendAsync(std::shared_ptr<Session> session, const MultiplyCall& call, MultiplyCallback done) {
  absl::StatusOr<absl::Cord> request = EncodeRequest(call, session->max_message_bytes);
  if (!request.ok()) return done(request.status());
  session->transport.CallAsync(
      MethodPath("Multiply"), *std::move(request), session->Deadline(call.options.timeout),
      [y = call.y, done = std::move(done)](const absl::StatusOr<absl::Cord>& reply) mutable {
        done(TakeReply(reply, y));
      });
}

}  // namespace sparsewire
