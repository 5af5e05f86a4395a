#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <vector>

#include "absl/status/status.h"
#include "kernels/planner/ranking.h"
#include "kernels/planner/shelf.h"
#include "kernels/planner/trial.h"

namespace sparsewire {

// Ranks kernels at one width, in short steps. Each kernel is built in turn, and each variant of its
// plan has one heat. Those that come close to the leader are then timed again by turns, since other
// work on the back end can only have made a time too long. Not thread-safe.
class Contest {
 public:
  // `shelf` and `clock` outlive it.
  Contest(Shelf& shelf, std::deque<const Kernel*> kernels, int64_t width, const Clock& clock);
  ~Contest() { shelf_.residency().Remove(*this); }

  // One build or one timing. A failure puts only that kernel or variant out, but after
  // kDeviceLost the contest means nothing.
  absl::Status Step(Lane& lane);

  void DropPlans();

  // Drops every plan. A kernel with heats still to run fails, so that callers who keep asking
  // for room cannot make the contest last for ever.
  void GiveWay();

  int64_t width() const { return width_; }
  bool done() const { return kernels_.empty() && heats_.empty() && finals_.empty(); }

  // Once it is done. Leaves the finalists' plans on the shelf.
  Ranking Conclude();

 private:
  struct Entrant {
    Timing timing;
    PlanHandle built;  // Both are null once it is out.
    PlanHandle variant;
  };

  absl::Status Enter(Lane& lane, const Kernel& kernel);
  absl::Status RunHeat(Lane& lane);
  absl::Status RunFinal(Lane& lane);
  absl::StatusOr<double> Time(Lane& lane, const Entrant& entrant);

  void NoteFailure(const Kernel& kernel, absl::string_view message);

  // Sorts the entrants, and lets go of the plans of all but a few.
  void Thin();

  // Lets go of every plan that only the contest holds. Returns whether there was any.
  bool MakeRoom();

  void DrawFinals();

  Shelf& shelf_;
  const int64_t width_;
  const Clock& clock_;
  std::deque<const Kernel*> kernels_;  // Yet to be built.
  std::deque<Entrant> heats_;          // Of the kernel that was built last.
  std::list<Entrant> timed_;           // The fastest first.
  std::deque<Entrant*> finals_;
  std::vector<Failure> failures_;
};

}  // namespace sparsewire
