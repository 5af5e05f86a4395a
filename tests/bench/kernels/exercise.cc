#include "tests/bench/kernels/exercise.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.h"

namespace sparsewire::bench {
namespace {

// Each column of x is the one before, moved up by this many rows. It is a prime, so that no slip in
// a kernel's strides lands on the same number.
constexpr int64_t kColumnShift = 1031;

absl::StatusOr<Exercise> MakeExercise(const Pattern& pattern, std::span<const Work> alike) {
  const DType dtype = alike.front().dtype;
  ASSIGN_OR_RETURN(const CanonicalCsr a, pattern.WithRandomValues(dtype, alike.front().values));
  int64_t widest = 0;
  for (const Work& work : alike) widest = std::max(widest, std::ranges::max(work.widths));
  const int64_t noise = std::max(a.rows(), a.columns()) + widest * kColumnShift;

  Exercise exercise = {a, RandomValues(dtype, noise, /*seed=*/2)};
  for (const Work& work : alike) {
    const CanonicalCsr applied = work.op == Op::kNone ? a : a.Transposed();
    for (const int64_t width : work.widths) {
      const View x(exercise.noise.data(), dtype, {applied.columns(), width, 1, kColumnShift});
      exercise.cases.push_back(
          {work.name, work.op, x, SpotCheck(applied, x, work.gate, work.result)});
    }
  }
  return exercise;
}

}  // namespace

absl::StatusOr<std::vector<Exercise>> MakeExercises(const Pattern& pattern,
                                                    std::span<const Work> works) {
  std::map<std::pair<DType, Values>, std::vector<Work>> groups;
  for (const Work& work : works) groups[{work.dtype, work.values}].push_back(work);
  std::vector<Exercise> exercises;
  for (const auto& [kind, alike] : groups) {
    ASSIGN_OR_RETURN(Exercise exercise, MakeExercise(pattern, alike));
    exercises.push_back(std::move(exercise));
  }
  return exercises;
}

}  // namespace sparsewire::bench
