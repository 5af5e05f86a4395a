// The messages of the computing calls.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "client/cpp/client.h"
#include "client/cpp/session.h"
#include "core/name.h"
#include "proto/array_codec.h"

namespace sparsewire {

template <typename Header>
struct Request {
  static constexpr bool kMultiplies = std::is_same_v<Header, v1::MultiplyRequest>;
  using Response = std::conditional_t<kMultiplies, v1::MultiplyResponse, v1::ConvertResponse>;

  Header header;
  std::vector<Elements> payloads;

  v1::Operand Add(const Operand& operand) {
    v1::Operand message;
    if (const auto* matrix = std::get_if<Matrix>(&operand)) {
      message.set_name(matrix->reference());
    } else {
      *message.mutable_array() = EncodeArray(std::get<Array>(operand), payloads);
    }
    return message;
  }

  absl::StatusOr<std::vector<absl::Cord>> Send(Session& session, absl::Time deadline,
                                               Response& response) const {
    ASSIGN_OR_RETURN(const absl::Cord reply,
                     session.transport.Call(MethodPath(kMultiplies ? "Multiply" : "Convert"),
                                            SerializeMessage(header, payloads), deadline));
    return BlameServer(ParseMessage(reply, response));
  }
};

inline Request<v1::MultiplyRequest> RequestFor(const Product& product) {
  Request<v1::MultiplyRequest> request;
  *request.header.mutable_a() = request.Add(product.a);
  *request.header.mutable_x() = request.Add(product.x);
  request.header.set_op(EncodeOp(product.op));
  v1::Epilogue& epilogue = *request.header.mutable_epilogue();
  epilogue.set_alpha(product.alpha.real());
  epilogue.set_alpha_imag(product.alpha.imag());
  epilogue.set_beta(product.beta.real());
  epilogue.set_beta_imag(product.beta.imag());
  if (product.c && product.beta != 0.0) *epilogue.mutable_c() = request.Add(*product.c);
  if (product.dtype) epilogue.set_dtype(EncodeDType(*product.dtype));
  return request;
}

inline Request<v1::ConvertRequest> RequestFor(const Operand& source, const Conversion& conversion) {
  Request<v1::ConvertRequest> request;
  *request.header.mutable_source() = request.Add(source);
  *request.header.mutable_conversion() = EncodeConversion(conversion);
  return request;
}

inline const v1::Array& ArrayOf(const v1::MultiplyResponse& response) { return response.y(); }
inline const v1::Array& ArrayOf(const v1::ConvertResponse& response) { return response.array(); }

template <typename Header>
absl::StatusOr<Result> Fetch(Session& session, const Request<Header>& request,
                             absl::Time deadline) {
  typename Request<Header>::Response response;
  ASSIGN_OR_RETURN(const auto payloads, request.Send(session, deadline, response));
  ASSIGN_OR_RETURN(Array array,
                   BlameServer(DecodeArray(ArrayOf(response), GatherPayloads(payloads))));
  RETURN_IF_ERROR(BlameServer(CheckOutline(array)));
  return Result{std::move(array), Decode(response.info())};
}

// Returns the version that was stored.
template <typename Header>
absl::StatusOr<std::string> Keep(Session& session, Request<Header> request, absl::string_view name,
                                 const StoreOptions& options) {
  RETURN_IF_ERROR(CheckName(name));
  v1::Destination& destination = *request.header.mutable_store_as();
  destination.set_name(std::string(name));
  destination.set_stage(options.stage);
  if (options.if_generation) destination.set_if_generation(*options.if_generation);
  typename Request<Header>::Response response;
  RETURN_IF_ERROR(
      request.Send(session, session.TransferDeadline(options.timeout), response).status());
  return response.stored().version().version();
}

}  // namespace sparsewire
