// The Solve and PageRank calls: in one message where that will do, and otherwise by name. They are
// never split, so each runs on one version.
#pragma once

#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "client/cpp/stored_version.h"
#include "core/canonical.h"

namespace sparsewire {

// What a Convergence is of, for CheckConverged.
inline constexpr absl::string_view kRightHandSide = "right-hand side";
inline constexpr absl::string_view kSetOfSeeds = "set of seeds";

// Ends the message of every NOT_CONVERGED.
inline constexpr absl::string_view kHowToAccept = "; set accept_unconverged to take it as it is";

// One sparse row, so that its size does not grow with the graph, whose name is for errors.
absl::StatusOr<Array> RowOfSeeds(const std::vector<Seed>& seeds, const std::string& name,
                                 const Outline& graph);

absl::StatusOr<SolveResult> Fetch(Session& session, const LinearSystem& system,
                                  const CallOptions& options);
absl::StatusOr<PageRankResult> Fetch(Session& session, const RandomWalk& walk,
                                     const CallOptions& options);

// These also fill in `outcome`.
absl::StatusOr<StoredVersion> Store(Session& session, absl::string_view name,
                                    const LinearSystem& system, const StoreOptions& options,
                                    IterationInfo& outcome);
absl::StatusOr<StoredVersion> Store(Session& session, absl::string_view name,
                                    const RandomWalk& walk, const StoreOptions& options,
                                    IterationInfo& outcome);

absl::StatusOr<IterationInfo> SolveViews(Session& session, const Matrix& a, View b, MutableView x,
                                         const SolveOptions& options);
absl::StatusOr<PageRankResult> RankNodes(Session& session, const Matrix& a,
                                         const PageRankOptions& options);

}  // namespace sparsewire
