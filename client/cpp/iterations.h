// The Solve and PageRank calls: in one message where that will do, and otherwise by name. They are
// never split, so each runs on one version.
#pragma once

#include <string>

#include "client/cpp/client.h"

namespace sparsewire {

// What a Convergence is of, for CheckConverged.
inline constexpr absl::string_view kRightHandSide = "right-hand side";
inline constexpr absl::string_view kSetOfSeeds = "set of seeds";

// Ends the message of every NOT_CONVERGED.
inline constexpr absl::string_view kHowToAccept = "; set accept_unconverged to take it as it is";

absl::StatusOr<SolveResult> Fetch(Session& session, const LinearSystem& system,
                                  const CallOptions& options);
absl::StatusOr<PageRankResult> Fetch(Session& session, const RandomWalk& walk,
                                     const CallOptions& options);

// These return the version that was stored, and fill in `outcome`.
absl::StatusOr<std::string> Store(Session& session, absl::string_view name,
                                  const LinearSystem& system, const StoreOptions& options,
                                  IterationInfo& outcome);
absl::StatusOr<std::string> Store(Session& session, absl::string_view name, const RandomWalk& walk,
                                  const StoreOptions& options, IterationInfo& outcome);

absl::StatusOr<IterationInfo> SolveViews(Session& session, const Matrix& a, View b, MutableView x,
                                         const SolveOptions& options);
absl::StatusOr<PageRankResult> RankNodes(Session& session, const Matrix& a,
                                         const PageRankOptions& options);

}  // namespace sparsewire
