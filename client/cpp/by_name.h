// How a call on any terms, such as those of requests.h, is made when it will not fit in its
// messages.
#pragma once

#include <utility>

#include "client/cpp/operand_writer.h"
#include "client/cpp/session.h"
#include "client/cpp/temporaries.h"

namespace sparsewire {

// The operands get temporary names if the request is too large with them inline.
template <typename AnyTerms>
absl::StatusOr<absl::Cord> RequestThatFits(Session& session, AnyTerms& terms,
                                           Temporaries& temporaries,
                                           const v1::Destination* store_as = nullptr) {
  const int64_t limit = session.server.max_message_bytes;
  absl::StatusOr<absl::Cord> request = terms.Request(limit, store_as);
  if (request.ok()) return request;
  for (Source* source : terms.sources()) RETURN_IF_ERROR(temporaries.Put(*source));
  return terms.Request(limit, store_as);
}

// Has the server keep the result.
template <typename AnyTerms>
absl::StatusOr<typename AnyTerms::Response> StoreAs(Session& session, AnyTerms& terms,
                                                    const v1::Destination& destination,
                                                    Temporaries& temporaries) {
  ASSIGN_OR_RETURN(absl::Cord request, RequestThatFits(session, terms, temporaries, &destination));
  typename AnyTerms::Response response;
  const auto payloads = session.Send(AnyTerms::kMethod, std::move(request), response,
                                     temporaries.deadline(), IntentOf(terms, &destination));
  RETURN_IF_ERROR(temporaries.Explained(payloads.status()));
  return response;
}

// The result goes under a temporary name too, and comes back row-major.
template <typename AnyTerms>
absl::StatusOr<Result> FetchByName(Session& session, AnyTerms& terms, Temporaries& temporaries,
                                   typename AnyTerms::Response& response) {
  v1::Destination y;
  ASSIGN_OR_RETURN(*y.mutable_name(), temporaries.NewName());
  ASSIGN_OR_RETURN(response, StoreAs(session, terms, y, temporaries));
  ASSIGN_OR_RETURN(Result result,
                   temporaries.Get({y.name(), response.stored().version().version()}));
  return Result{std::move(result.array), Decode(response.info())};
}

template <typename AnyTerms>
absl::StatusOr<Result> FetchByName(Session& session, AnyTerms& terms, Temporaries& temporaries) {
  typename AnyTerms::Response unread;
  return FetchByName(session, terms, temporaries, unread);
}

inline absl::StatusOr<Result> InOrder(absl::StatusOr<Result> result, Order order) {
  RETURN_IF_ERROR(result.status());
  ASSIGN_OR_RETURN(const Dense dense, BlameServer(Dense::From(std::move(result->array))));
  return Result{InOrder(dense, order), std::move(result->info)};
}

template <typename AnyTerms>
absl::StatusOr<StoredVersion> StoreUnder(Session& session, absl::string_view name,
                                         absl::StatusOr<AnyTerms> terms,
                                         const StoreOptions& options) {
  ASSIGN_OR_RETURN(const v1::Destination destination, DestinationOf(name, options));
  RETURN_IF_ERROR(terms.status());
  Temporaries temporaries(session, session.TransferDeadline(options.timeout));
  ASSIGN_OR_RETURN(const auto response, StoreAs(session, *terms, destination, temporaries));
  return Decode(response.stored());
}

}  // namespace sparsewire
