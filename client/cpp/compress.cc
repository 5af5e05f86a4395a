#include "client/cpp/compress.h"

#include <utility>
#include <vector>

#include "client/cpp/by_name.h"
#include "proto/array_codec.h"

namespace sparsewire {
namespace {

// As those of requests.h.
struct CompressTerms {
  static constexpr absl::string_view kMethod = "Compress";
  using Response = v1::CompressResponse;

  static absl::StatusOr<CompressTerms> Of(const Operand& operand, const Compression& compression) {
    CompressTerms terms = {.compression = compression};
    ASSIGN_OR_RETURN(terms.source, SourceOf("source", operand));
    return terms;
  }

  std::vector<Source*> sources() { return {&source}; }

  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const {
    v1::CompressRequest request;
    OperandWriter operands(limit);
    RETURN_IF_ERROR(operands.Write("source", source, request.mutable_source()));
    *request.mutable_compression() = EncodeCompression(compression);
    return operands.Finish(request, store_as);
  }

  Source source;
  Compression compression;
};

}  // namespace

absl::StatusOr<CompressResult> FetchCompressed(Session& session, const Operand& operand,
                                               const Compression& compression,
                                               const CallOptions& options) {
  const Deadlines deadlines = session.DeadlinesOf(options.timeout);
  ASSIGN_OR_RETURN(CompressTerms terms, CompressTerms::Of(operand, compression));
  v1::CompressResponse response;
  const auto payloads =
      session.Send(CompressTerms::kMethod, terms.Request(session.server.max_message_bytes),
                   response, deadlines.message, IntentOf(terms));
  if (payloads.ok()) {
    ASSIGN_OR_RETURN(Result result, Decode(response.array(), *payloads, response.info()));
    return CompressResult{std::move(result.array), DecodeReport(response.report()), result.info};
  }

  Temporaries temporaries(session, deadlines.transfer);
  if (!temporaries.NoteTooLarge(payloads.status())) return payloads.status();
  v1::Destination destination;
  ASSIGN_OR_RETURN(*destination.mutable_name(), temporaries.NewName());
  ASSIGN_OR_RETURN(response, StoreAs(session, terms, destination, temporaries));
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
  ASSIGN_OR_RETURN(const v1::Destination destination, DestinationOf(name, options));
  ASSIGN_OR_RETURN(CompressTerms terms, CompressTerms::Of(operand, compression));
  Temporaries temporaries(session, session.TransferDeadline(options.timeout));
  ASSIGN_OR_RETURN(const auto response, StoreAs(session, terms, destination, temporaries));
  report = DecodeReport(response.report());
  return Decode(response.stored());
}

}  // namespace sparsewire
