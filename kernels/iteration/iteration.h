#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/iteration/sweep.h"
#include "kernels/lane.h"

namespace sparsewire {

enum class Algorithm : uint8_t { kCg, kBicgstab, kPageRank };

struct Recurrence {
  Algorithm method = Algorithm::kCg;
  DType dtype = DType::kF64;
  int64_t rows = 0;  // At least 1.
  Goal goal;
  // In host memory: see Sweep. Of a solve, the preconditioner. PageRank needs them.
  const void* weights = nullptr;
};

// Some columns that are iterated together, with one product for them all. Its vectors are workspace
// that it keeps from one Wait to the next, so any lane may take it on, one at a time.
class Iteration {
 public:
  static int64_t Bytes(const Recurrence& recurrence, int64_t columns);

  // It has at most kMostSweepColumns. The caller then sets b and x of a solve, or calls Seed if
  // PageRank has any, and waits for the lane.
  Iteration(Lane& lane, const Recurrence& recurrence, int64_t columns);

  MutableView x() const { return Vector(slot::kX); }
  MutableView b() const { return Vector(slot::kB); }

  // For each column of a solve: see Scalars::unit.
  void SetUnits(Lane& lane, std::span<const double> units);

  // A row for each column, from `first` on. Each sums to 1.
  void Seed(Lane& lane, const CanonicalCsr& seeds, int64_t first);

  // Takes up to `count` iterations, or else starts or checks the columns that wait for that, and
  // waits for the lane. The plan is of A, or for PageRank of its transpose. If this fails, it can
  // be called again.
  absl::Status Advance(Lane& lane, const Plan& plan, int64_t count);

  // Whether the next Advance would take iterations.
  bool running() const { return !interrupted_ && Any(Scalars::State::kRunning); }
  bool done() const { return !Any(Scalars::State::kRunning) && !Any(Scalars::State::kPaused); }
  Convergence convergence(int64_t column) const { return scalars_[column].convergence; }

 private:
  MutableView Vector(slot::Slot slot) const {
    return {sweep_.vectors[slot], sweep_.dtype, sweep_.layout};
  }
  bool Any(Scalars::State state) const;
  std::byte* Keep(Lane& lane, int64_t bytes, const void* from = nullptr);
  void Restart(Lane& lane, const Plan& plan) const;
  void Iterate(Lane& lane, const Plan& plan) const;

  const Algorithm method_;
  Sweep sweep_;
  std::vector<Buffer> memory_;
  std::vector<Scalars> scalars_;  // As of the last Advance.
  std::vector<int32_t> seed_offsets_;
  bool interrupted_ = false;
};

}  // namespace sparsewire
