#include "client/cpp/unsplit_calls.h"

#include "client/cpp/by_name.h"
#include "client/cpp/requests.h"

namespace sparsewire {
namespace {

template <typename AnyTerms>
absl::StatusOr<Result> FetchWhole(Session& session, AnyTerms& terms, Order order,
                                  const CallOptions& options) {
  const Deadlines deadlines = session.DeadlinesOf(options.timeout);
  typename AnyTerms::Response response;
  const auto payloads =
      session.Send(AnyTerms::kMethod, terms.Request(session.server.max_message_bytes), response,
                   deadlines.message, IntentOf(terms));
  if (payloads.ok()) return Decode(response.y(), *payloads, response.info());
  Temporaries temporaries(session, deadlines.transfer);
  if (!temporaries.NoteTooLarge(payloads.status())) return payloads.status();
  return InOrder(FetchByName(session, terms, temporaries), order);
}

}  // namespace

absl::StatusOr<Result> Fetch(Session& session, const ProductChain& chain,
                             const CallOptions& options) {
  ASSIGN_OR_RETURN(ChainTerms terms, ChainTerms::Of(chain));
  const Order order = chain.steps.empty() ? Order::kRowMajor : chain.steps.back().epilogue.order;
  return FetchWhole(session, terms, order, options);
}

absl::StatusOr<Result> Fetch(Session& session, const Mapping& mapping, const CallOptions& options) {
  ASSIGN_OR_RETURN(MappingTerms terms, MappingTerms::Of(mapping));
  ASSIGN_OR_RETURN(Result result, FetchWhole(session, terms, mapping.epilogue.order, options));
  // The version of a temporary name means nothing to the caller.
  if (std::holds_alternative<Array>(mapping.x)) result.info.version.clear();
  return result;
}

absl::StatusOr<StoredVersion> Store(Session& session, absl::string_view name,
                                    const ProductChain& chain, const StoreOptions& options) {
  return StoreUnder(session, name, ChainTerms::Of(chain), options);
}

absl::StatusOr<StoredVersion> Store(Session& session, absl::string_view name,
                                    const Mapping& mapping, const StoreOptions& options) {
  return StoreUnder(session, name, MappingTerms::Of(mapping), options);
}

}  // namespace sparsewire
