#include "core/iteration_settings.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/error.h"

namespace sparsewire {
namespace {

absl::Status CheckTolerance(const char* field, std::optional<double> tolerance) {
  if (!tolerance || (*tolerance >= 0 && std::isfinite(*tolerance))) return absl::OkStatus();
  return Error(reason::kInvalidField, field, " is ", *tolerance,
               ", but must be finite and not negative");
}

absl::Status CheckCount(const char* field, std::optional<int64_t> count, int64_t least) {
  if (!count || *count >= least) return absl::OkStatus();
  return Error(reason::kInvalidField, field, " is ", *count, ", but must be at least ", least);
}

const char* Explanation(Stop stop) {
  if (stop == Stop::kMaxIterations) return "it reached max_iterations";
  return stop == Stop::kStagnated ? "rounding keeps it from getting closer" : "it broke down";
}

}  // namespace

const char* NameOf(SolveMethod method) { return method == SolveMethod::kCg ? "cg" : "bicgstab"; }

const char* NameOf(Preconditioner preconditioner) {
  return preconditioner == Preconditioner::kNone ? "none" : "jacobi";
}

const char* NameOf(Stop stop) {
  return std::array{"converged", "max_iterations", "stagnated",
                    "breakdown"}[static_cast<size_t>(stop)];
}

absl::Status CheckSettings(const SolveSettings& settings) {
  RETURN_IF_ERROR(CheckTolerance("rtol", settings.rtol));
  return CheckCount("max_iterations", settings.max_iterations, 0);
}

absl::Status CheckSettings(const PageRankSettings& settings) {
  if (!(settings.damping >= 0 && settings.damping <= 1)) {
    return Error(reason::kInvalidField, "damping is ", settings.damping,
                 ", but must be from 0 to 1");
  }
  RETURN_IF_ERROR(CheckTolerance("tolerance", settings.tolerance));
  RETURN_IF_ERROR(CheckCount("max_iterations", settings.max_iterations, 1));
  return CheckCount("k", settings.k, 1);
}

absl::Status CheckConverged(std::span<const Convergence> all, absl::string_view each) {
  const auto failed = [](const Convergence& one) { return one.stop != Stop::kConverged; };
  const auto first = std::ranges::find_if(all, failed);
  if (first == all.end()) return absl::OkStatus();
  const auto others = std::count_if(first + 1, all.end(), failed);
  return Error(reason::kNotConverged,
               all.size() == 1 ? "the iteration" : absl::StrCat(each, " ", first - all.begin()),
               " did not converge: ", Explanation(first->stop), ", with a residual of ",
               first->residual, " after ", first->iterations,
               first->iterations == 1 ? " iteration" : " iterations",
               others > 0 ? absl::StrCat("; nor did ", others, " more") : "");
}

}  // namespace sparsewire
