#include "client/cpp/compress.h"

#include <utility>

#include "client/cpp/operand_writer.h"
#include "client/cpp/session.h"
#include "client/cpp/temporaries.h"
#include "proto/array_codec.h"

namespace sparsewire {
namespace {

absl::StatusOr<absl::Cord> CompressRequest(const Source& source, const Compression& compression,
                                           int64_t limit,
                                           const v1::Destination* store_as = nullptr) {
  v1::CompressRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("source", source, request.mutable_source()));
  *request.mutable_compression() = EncodeCompression(compression);
  return operands.Finish(request, store_as);
}

absl::StatusOr<v1::CompressResponse> Store(Session& session, const Source& source,
                                           const Compression& compression,
                                           const v1::Destination& destination,
                                           absl::Time deadline) {
  v1::CompressResponse response;
  RETURN_IF_ERROR(SendInlineOrByName(
      session, "Compress", source, destination,
      [&](const Source& each) {
        return CompressRequest(each, compression, session.server.max_message_bytes, &destination);
      },
      response, deadline));
  return response;
}

}  // namespace

absl::StatusOr<CompressResult> FetchCompressed(Session& session, const Operand& operand,
                                               const Compression& compression,
                                               const CallOptions& options) {
  const Deadlines deadlines = session.DeadlinesOf(options.timeout);
  ASSIGN_OR_RETURN(const Source source, SourceOf("source", operand));
  v1::CompressResponse response;
  const auto payloads = session.Send(
      "Compress", CompressRequest(source, compression, session.server.max_message_bytes), response,
      deadlines.message, IntentOf(source));
  if (payloads.ok()) {
    ASSIGN_OR_RETURN(Result result, Decode(response.array(), *payloads, response.info()));
    return CompressResult{std::move(result.array), DecodeReport(response.report()), result.info};
  }
  if (!IsTooLarge(payloads.status())) return payloads.status();

  Temporaries temporaries(session, deadlines.transfer);
  v1::Destination destination;
  ASSIGN_OR_RETURN(*destination.mutable_name(), temporaries.NewName());
  ASSIGN_OR_RETURN(response, Store(session, source, compression, destination, deadlines.transfer));
  ASSIGN_OR_RETURN(Result result,
                   temporaries.Get({destination.name(), response.stored().version().version()},
                                   {.format = compression.format, .layout = compression.layout}));
  CallInfo info = Decode(response.info());
  if (std::holds_alternative<Array>(operand)) info.version.clear();
  return CompressResult{std::move(result.array), DecodeReport(response.report()), info};
}

absl::StatusOr<StoredVersion> StoreCompressed(Session& session, absl::string_view name,
                                              const Operand& operand,
                                              const Compression& compression,
                                              const StoreOptions& options,
                                              CompressionReport& report) {
  const absl::Time deadline = session.TransferDeadline(options.timeout);
  ASSIGN_OR_RETURN(const v1::Destination destination, DestinationOf(name, options));
  ASSIGN_OR_RETURN(const Source source, SourceOf("source", operand));
  ASSIGN_OR_RETURN(const v1::CompressResponse response,
                   Store(session, source, compression, destination, deadline));
  report = DecodeReport(response.report());
  return Decode(response.stored());
}

}  // namespace sparsewire
