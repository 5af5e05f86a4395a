#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/canonical_csr.h"
#include "kernels/planner/contest.h"
#include "kernels/planner/ranking.h"
#include "kernels/planner/shelf.h"
#include "kernels/planner/standings.h"

namespace sparsewire {

// What a product asks of a matrix.
struct Use {
  int64_t width = 1;
  bool deterministic = false;
};

// Chooses how op(A) is multiplied. A class of width is served by a default until the kernels have
// been timed on it, and then by the fastest plan that is kept. Once tuning is idle, all that is
// kept takes at most twice the bytes of the CSR, unless the uses that are not tuned need more.
// Calls that take a lane leave it idle. Thread-safe.
class Planner {
 public:
  // Planners with copies of one Options evict each other's plans when memory is short.
  struct Options {
    // These outlive the planner. There are at most 31, with an instant one for every width.
    std::span<const Kernel> kernels;
    // A class is timed at a narrower width if x and y would take more than this.
    int64_t trial_bytes = kSaturated;
    Clock clock = SteadySeconds;
    std::shared_ptr<Residency> residency = std::make_shared<Residency>();
  };

  struct Outcome {
    bool again = false;
    bool ranked = false;   // The step ended the timing of a class.
    absl::Status failure;  // Tuning goes on without the kernel at fault, if the device can.
  };

  // `plain` is null, or the planner of A itself, which then outlives this one.
  Planner(CanonicalCsr a, Op op, Options options, const Planner* plain = nullptr);

  // The plan to serve with now. It builds only a default or the deterministic plan, and moves the
  // matrix to the back end if they need it, evicting what was used earlier. Where lanes share the
  // memory, the plan is chosen, used and dropped within one Run of residency().
  absl::StatusOr<Choice> Choose(Lane& lane, Use use);

  // The same for a window: the plan of the first kernel that takes it, and an instant one only if
  // no other does. It is built now, and never timed.
  absl::StatusOr<Choice> ChooseForWindow(Lane& lane, const Window& x);

  // For a use that reads op(A) as it is, which is kept from then on.
  absl::StatusOr<ResidentCsr> Csr(Lane& lane);

  Residency& residency() const { return *options_.residency; }

  // Notes that `use` is made. True if that leaves tuning to do that nobody has set out on: the
  // caller must then call Step, on any lanes, until it says no more, or else Release.
  bool Claim(Use use);
  void Release();

  // If the device is lost, or the host has no memory for the books, it ranks nothing, releases the
  // claim, and gives that as its failure.
  Outcome Step(Lane& lane);

  // The most workspace that the next step takes, beside a kernel's own.
  int64_t step_bytes() const;

  // Whether x and y of this width are within trial_bytes.
  bool CanTime(int64_t width) const { return TrialBytes(shelf_, width) <= options_.trial_bytes; }

  // Whether a claim is being worked on.
  bool tuning() const;

  // Claims and steps, for a caller that has the planner to itself. Returns the class's standing.
  Standing Tune(Lane& lane, int64_t width);

  // Takes an earlier ranking of the same matrix on the same device in place of timing its class.
  void Recall(Ranking ranking);
  std::vector<Ranking> rankings() const;

  // One for each use that has been claimed.
  std::vector<Standing> standings() const;

  // The back end's memory that is kept for op(A).
  int64_t resident_bytes() const { return shelf_.bytes(); }

 private:
  absl::StatusOr<Choice> ChooseDeterministic(Lane& lane);
  absl::StatusOr<PlanHandle> FetchUnlessDeclined(Lane& lane, const Kernel& kernel);
  absl::Status Advance(Lane& lane, Outcome& outcome);
  absl::Status Rebuild(Lane& lane, const Kernel& kernel);
  int64_t TimedWidth(size_t index) const;
  std::deque<const Kernel*> Entrants(int64_t width) const;

  const Options options_;
  Shelf shelf_;
  // Of the kernels that were asked to convolve: those that never can, and for each, the uses since
  // its plan first found no room.
  std::atomic<PieceSet> declined_ = 0;
  std::vector<std::atomic<uint64_t>> misses_;

  mutable std::mutex mutex_;
  Standings standings_;
  std::optional<Contest> contest_;  // Stepped by whoever has the claim, without the lock.
  bool claimed_ = false;
};

}  // namespace sparsewire
