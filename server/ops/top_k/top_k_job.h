#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "server/ops/computation.h"
#include "server/ops/top_k/query_batch.h"

namespace sparsewire {

// Admits the search, and queues it. It goes some queries at a time, and each such run shares a
// batch with others on the same matrix, whatever their k and filters. kTooLarge if the workspace
// cannot hold one query.
absl::Status SubmitSearch(Computation& call, Operator a, QuerySet set);

}  // namespace sparsewire
