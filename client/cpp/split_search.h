// A search as one or more messages, each for a run of its queries.
#pragma once

#include "client/cpp/requests.h"
#include "client/cpp/session.h"

namespace sparsewire {

// TOO_LARGE if the request or the reply does not fit.
absl::StatusOr<TopKResult> SearchInOneMessage(Session& session, SearchTerms& terms,
                                              absl::Time deadline);

// The parts go one after another, with every name pinned. It needs temporary names only for large
// arrays that all the parts share, and for a query that is too large alone.
absl::StatusOr<TopKResult> SearchInParts(Session& session, SearchTerms terms, absl::Time deadline);

}  // namespace sparsewire
