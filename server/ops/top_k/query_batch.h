// Some queries of some callers, on their way to Lane::TopK and back.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/canonical_csr.h"
#include "kernels/lane.h"

namespace sparsewire {

// One caller's, checked. The weights of the queries have the dtype of the scores.
struct QuerySet {
  CanonicalCsr queries;
  int32_t k = 1;
  std::optional<CanonicalCsr> exclude;  // A row for each query, or one for all.
  std::optional<CanonicalCsr> allow;    // One row.
  double min_score = -INFINITY;
};

// One caller's so far, as the parts of CSR with the best of each row first.
struct Hits {
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> ids;
  std::vector<std::byte> scores;
};

struct QueryRun {
  const QuerySet* set;
  int64_t first;
  int64_t count;
  Hits* hits;
};

// The workspace that a run adds to a batch.
int64_t WorkspaceBytes(const QueryRun& run);

// Appends to the hits of each run if it succeeds. It leaves the lane idle.
absl::Status SearchTogether(Lane& lane, const ResidentCsr& a, std::span<const QueryRun> runs);

}  // namespace sparsewire
