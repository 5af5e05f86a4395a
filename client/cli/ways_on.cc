#include "client/cli/ways_on.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/cpp/iterations.h"
#include "core/error.h"

namespace sparsewire::cli {
namespace {

absl::Status Advised(const absl::Status& status, const std::vector<absl::string_view>& ways) {
  if (ReasonOf(status) != reason::kNotConverged.name) return status;
  return WithRequestId(
      Error(reason::kNotConverged, absl::StripSuffix(status.message(), kHowToAccept), "; try ",
            absl::StrJoin(ways, " or "), "; --accept-unconverged takes it as it is"),
      RequestIdOf(status));
}

}  // namespace

absl::Status WithWaysOn(const absl::Status& status, const SolveSettings& settings,
                        std::span<const Convergence> known) {
  const auto may_be = [known](Stop stop) {
    return known.empty() || std::ranges::count(known, stop, &Convergence::stop) > 0;
  };
  std::vector<absl::string_view> ways;
  if (may_be(Stop::kMaxIterations) || may_be(Stop::kBreakdown)) {
    if (settings.preconditioner == Preconditioner::kNone)
      ways.emplace_back("--preconditioner jacobi");
    ways.emplace_back(settings.method == SolveMethod::kCg
                          ? "--method bicgstab (if the matrix is not symmetric and definite)"
                          : "another --x0 (or the matrix may be singular)");
  }
  if (may_be(Stop::kMaxIterations)) ways.emplace_back("a higher --max-iterations");
  if (may_be(Stop::kStagnated))
    ways.emplace_back("a larger --rtol (or the matrix in f64, if it is not)");
  return Advised(status, ways);
}

absl::Status WithWaysOn(const absl::Status& status, const PageRankSettings& settings) {
  // With no damping, the scores of a periodic graph go round for ever.
  if (settings.damping == 1) return Advised(status, {"a --damping below 1"});
  return Advised(status, {"a higher --max-iterations", "a larger --tolerance"});
}

absl::Status WithSkipFlag(const absl::Status& status) {
  constexpr absl::string_view kEffect = " passes over such labels";
  absl::string_view fault = status.message();
  if (!absl::ConsumeSuffix(&fault, absl::StrCat("skip_unknown", kEffect))) return status;
  return WithRequestId(Error(reason::kUnknownLabel, fault, "--skip-unknown", kEffect),
                       RequestIdOf(status));
}

}  // namespace sparsewire::cli
