#include "client/cpp/convert.h"

#include <utility>
#include <vector>

#include "client/cpp/by_name.h"
#include "proto/array_codec.h"

namespace sparsewire {
namespace {

// As those of requests.h.
struct ConvertTerms {
  static constexpr absl::string_view kMethod = "Convert";
  using Response = v1::ConvertResponse;

  static absl::StatusOr<ConvertTerms> Of(const Operand& operand, const Conversion& conversion) {
    ConvertTerms terms = {.conversion = conversion};
    ASSIGN_OR_RETURN(terms.source, SourceOf("source", operand));
    return terms;
  }

  std::vector<Source*> sources() { return {&source}; }

  absl::StatusOr<absl::Cord> Request(int64_t limit,
                                     const v1::Destination* store_as = nullptr) const {
    v1::ConvertRequest request;
    OperandWriter operands(limit);
    RETURN_IF_ERROR(operands.Write("source", source, request.mutable_source()));
    *request.mutable_conversion() = EncodeConversion(conversion);
    return operands.Finish(request, store_as);
  }

  Source source;
  Conversion conversion;
};

}  // namespace

absl::StatusOr<Result> FetchConverted(Session& session, const Operand& operand,
                                      const Conversion& conversion, const CallOptions& options) {
  const Deadlines deadlines = session.DeadlinesOf(options.timeout);
  ASSIGN_OR_RETURN(ConvertTerms terms, ConvertTerms::Of(operand, conversion));
  v1::ConvertResponse response;
  const auto payloads =
      session.Send(ConvertTerms::kMethod, terms.Request(session.server.max_message_bytes), response,
                   deadlines.message, IntentOf(terms));
  if (payloads.ok()) return Decode(response.array(), *payloads, response.info());

  Temporaries temporaries(session, deadlines.transfer);
  if (!temporaries.NoteTooLarge(payloads.status())) return payloads.status();
  RETURN_IF_ERROR(temporaries.Put(terms.source));
  ASSIGN_OR_RETURN(Result result, temporaries.Get(std::get<Reference>(terms.source), conversion));
  if (std::holds_alternative<Array>(operand)) result.info.version.clear();
  return result;
}

absl::StatusOr<StoredVersion> StoreConverted(Session& session, absl::string_view name,
                                             const Operand& operand, const Conversion& conversion,
                                             const StoreOptions& options) {
  return StoreUnder(session, name, ConvertTerms::Of(operand, conversion), options);
}

}  // namespace sparsewire
