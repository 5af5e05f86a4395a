// A search as one or more messages, each for a run of its queries.
#pragma once

#include "client/cpp/search_terms.h"
#include "client/cpp/session.h"
#include "client/cpp/temporaries.h"

namespace sparsewire {

struct SearchReply {
  TopKResult result;
  bool labels_too_large = false;  // The hits have labels, which the result still lacks.
};

// TOO_LARGE if the request or the reply does not fit.
absl::StatusOr<SearchReply> SearchInOneMessage(Session& session, SearchTerms& terms,
                                               absl::Time deadline);

// The parts go one after another, with every name pinned. It needs temporary names only for large
// arrays that all the parts share, and for a query that is too large alone.
absl::StatusOr<SearchReply> SearchInParts(Session& session, SearchTerms terms,
                                          Temporaries& temporaries);

}  // namespace sparsewire
