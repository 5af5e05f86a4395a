#include "client/cpp/convert.h"

#include <utility>

#include "client/cpp/operand_writer.h"
#include "client/cpp/session.h"
#include "client/cpp/temporaries.h"
#include "proto/array_codec.h"

namespace sparsewire {
namespace {

absl::StatusOr<absl::Cord> ConvertRequest(const Source& source, const Conversion& conversion,
                                          int64_t limit,
                                          const v1::Destination* store_as = nullptr) {
  v1::ConvertRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("source", source, request.mutable_source()));
  *request.mutable_conversion() = EncodeConversion(conversion);
  return operands.Finish(request, store_as);
}

}  // namespace

absl::StatusOr<Result> FetchConverted(Session& session, const Operand& operand,
                                      const Conversion& conversion, const CallOptions& options) {
  const Deadlines deadlines = session.DeadlinesOf(options.timeout);
  ASSIGN_OR_RETURN(Source source, SourceOf("source", operand));
  v1::ConvertResponse response;
  const auto payloads =
      session.Send("Convert", ConvertRequest(source, conversion, session.server.max_message_bytes),
                   response, deadlines.message, IntentOf(source));
  if (payloads.ok()) return Decode(response.array(), *payloads, response.info());
  if (!IsTooLarge(payloads.status())) return payloads.status();

  Temporaries temporaries(session, deadlines.transfer);
  RETURN_IF_ERROR(temporaries.Put(source));
  ASSIGN_OR_RETURN(Result result, temporaries.Get(std::get<Reference>(source), conversion));
  if (std::holds_alternative<Array>(operand)) result.info.version.clear();
  return result;
}

absl::StatusOr<StoredVersion> StoreConverted(Session& session, absl::string_view name,
                                             const Operand& operand, const Conversion& conversion,
                                             const StoreOptions& options) {
  const absl::Time deadline = session.TransferDeadline(options.timeout);
  ASSIGN_OR_RETURN(const v1::Destination destination, DestinationOf(name, options));
  ASSIGN_OR_RETURN(Source source, SourceOf("source", operand));
  const auto request = [&](const Source& each) {
    return ConvertRequest(each, conversion, session.server.max_message_bytes, &destination);
  };
  v1::ConvertResponse response;
  RETURN_IF_ERROR(SendInlineOrByName(session, "Convert", std::move(source), destination, request,
                                     response, deadline));
  return Decode(response.stored());
}

}  // namespace sparsewire
