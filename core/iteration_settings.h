// What a caller may choose of a solve and of PageRank.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/convergence.h"

namespace sparsewire {

// CG is for a matrix that is Hermitian and definite. BiCGSTAB takes any, at two products a step.
enum class SolveMethod : uint8_t { kCg, kBicgstab };
enum class Preconditioner : uint8_t { kNone, kJacobi };

inline constexpr std::array kSolveMethods = {SolveMethod::kCg, SolveMethod::kBicgstab};
inline constexpr std::array kPreconditioners = {Preconditioner::kNone, Preconditioner::kJacobi};

// Such as "bicgstab", "jacobi" and "max_iterations".
const char* NameOf(SolveMethod method);
const char* NameOf(Preconditioner preconditioner);
const char* NameOf(Stop stop);

// The most right-hand sides, or sets of seeds, in one call.
inline constexpr int64_t kMaxIterated = 1 << 16;

struct SolveSettings {
  SolveMethod method = SolveMethod::kCg;
  Preconditioner preconditioner = Preconditioner::kNone;
  // Bounds the true |b - A x| / |b|. If unset, 1e-8, or 1e-5 in f32 and c64.
  std::optional<double> rtol;
  // If unset, ten times the number of rows.
  std::optional<int64_t> max_iterations;

  bool operator==(const SolveSettings&) const = default;
};

struct PageRankSettings {
  double damping = 0.85;
  // Bounds the L1 change of one step, whatever the number of nodes. If unset, 1e-8, or 1e-6 in f32.
  std::optional<double> tolerance;
  int64_t max_iterations = 1000;
  // If set, only the best k nodes are given, or all if there are fewer. Ties go to the lower id.
  std::optional<int64_t> k;

  bool operator==(const PageRankSettings&) const = default;
};

// InvalidArgument names the field and its value.
absl::Status CheckSettings(const SolveSettings& settings);
absl::Status CheckSettings(const PageRankSettings& settings);

// NOT_CONVERGED tells of the first that did not converge, and how many more did not. `each` is what
// there are several of, such as "right-hand side".
absl::Status CheckConverged(std::span<const Convergence> all, absl::string_view each);

}  // namespace sparsewire
