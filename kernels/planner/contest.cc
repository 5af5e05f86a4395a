#include "kernels/planner/contest.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

// Who is timed again: a few that are this close to the leader, on few plans, which take memory.
constexpr double kClose = 1.25;
constexpr int kMostFinalists = 4;
constexpr int kMostPlansHeld = 2;
constexpr int kRounds = 3;

// One timing of a product this long is steady, and many would be felt.
constexpr double kLongSeconds = 5e-3;

// A kernel this many times slower than the leader will not catch up in another variant.
constexpr double kHopeless = 10;

template <typename T>
T PopFront(std::deque<T>& queue) {
  T first = std::move(queue.front());
  queue.pop_front();
  return first;
}

}  // namespace

Contest::Contest(Shelf& shelf, std::deque<const Kernel*> kernels, int64_t width, const Clock& clock)
    : shelf_(shelf), width_(width), clock_(clock), kernels_(std::move(kernels)) {
  shelf_.residency().Add(*this);
}

absl::Status Contest::Step(Lane& lane) {
  if (!finals_.empty()) return RunFinal(lane);
  const Kernel& kernel = heats_.empty() ? *PopFront(kernels_) : *heats_.front().timing.kernel;
  const absl::Status status =
      Attempt(lane, [&] { return heats_.empty() ? Enter(lane, kernel) : RunHeat(lane); });
  if (!status.ok()) NoteFailure(kernel, status.message());
  if (done()) DrawFinals();
  return Prefixed(absl::StrCat(kernel.name, ": "), status);
}

void Contest::GiveWay() {
  if (!heats_.empty()) NoteFailure(*heats_.front().timing.kernel, "a call needed its memory");
  DropPlans();
}

void Contest::DropPlans() {
  heats_.clear();
  finals_.clear();
  for (Entrant& entrant : timed_) entrant.built = entrant.variant = nullptr;
}

Ranking Contest::Conclude() {
  Thin();
  Ranking ranking = {.width = width_, .failures = std::move(failures_)};
  for (const Entrant& entrant : timed_) {
    ranking.timings.push_back(entrant.timing);
    const Kernel& kernel = *entrant.timing.kernel;
    if (entrant.built != nullptr && !kernel.instant) shelf_.Keep(kernel, entrant.built);
  }
  return ranking;
}

absl::Status Contest::Enter(Lane& lane, const Kernel& kernel) {
  absl::StatusOr<PlanHandle> built = shelf_.Find(kernel);
  if (*built == nullptr) built = shelf_.Build(lane, kernel);
  if (absl::IsResourceExhausted(built.status()) && MakeRoom()) {
    kernels_.push_front(&kernel);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const PlanHandle plan, std::move(built));
  if (plan == nullptr) return absl::OkStatus();
  std::vector<PlanHandle> variants = plan->Variants(width_);
  variants.insert(variants.begin(), plan);
  for (int number = 0; PlanHandle & variant : variants) {
    heats_.push_back({{&kernel, number++, 0, plan->bytes()}, plan, std::move(variant)});
  }
  return absl::OkStatus();
}

absl::Status Contest::RunHeat(Lane& lane) {
  Entrant entrant = PopFront(heats_);
  const Kernel* kernel = entrant.timing.kernel;
  ASSIGN_OR_RETURN(entrant.timing.seconds, Time(lane, entrant));
  timed_.push_back(std::move(entrant));
  Thin();
  const Timing& its_best = std::ranges::find(timed_, kernel, [](const Entrant& each) {
                             return each.timing.kernel;
                           })->timing;
  if (its_best.seconds > std::max(kLongSeconds, kHopeless * timed_.front().timing.seconds)) {
    heats_.clear();
  }
  return absl::OkStatus();
}

absl::Status Contest::RunFinal(Lane& lane) {
  Entrant& entrant = *PopFront(finals_);
  ASSIGN_OR_RETURN(const double seconds, Time(lane, entrant));
  entrant.timing.seconds = std::min(entrant.timing.seconds, seconds);
  return absl::OkStatus();
}

absl::StatusOr<double> Contest::Time(Lane& lane, const Entrant& entrant) {
  const double to_beat = timed_.empty() ? INFINITY : timed_.front().timing.seconds;
  return TimeProduct(lane, shelf_, *entrant.variant, width_, to_beat, clock_);
}

void Contest::NoteFailure(const Kernel& kernel, absl::string_view message) {
  if (failures_.empty() || failures_.back().kernel != &kernel) {
    failures_.push_back({&kernel, std::string(message)});
  }
}

void Contest::Thin() {
  timed_.sort(
      [](const Entrant& a, const Entrant& b) { return a.timing.seconds < b.timing.seconds; });
  const PieceSet kept = shelf_.held();
  PieceSet held = 0;
  int finalists = 0;
  for (Entrant& entrant : timed_) {
    if (entrant.built == nullptr) continue;
    const Kernel& kernel = *entrant.timing.kernel;
    const PieceSet with = kernel.instant ? held : held | (shelf_.PieceOf(kernel) & ~kept);
    if (finalists < kMostFinalists && std::popcount(with) <= kMostPlansHeld &&
        entrant.timing.seconds <= kClose * timed_.front().timing.seconds) {
      ++finalists;
      held = with;
    } else {
      entrant.built = entrant.variant = nullptr;
    }
  }
}

bool Contest::MakeRoom() {
  bool any = false;
  for (Entrant& entrant : timed_) {
    const Kernel& kernel = *entrant.timing.kernel;
    if (entrant.built == nullptr || kernel.instant || shelf_.Find(kernel) != nullptr) continue;
    entrant.built = entrant.variant = nullptr;
    any = true;
  }
  return any;
}

void Contest::DrawFinals() {
  std::vector<Entrant*> finalists;
  for (Entrant& entrant : timed_) {
    if (entrant.built != nullptr) finalists.push_back(&entrant);
  }
  if (finalists.size() < 2) return;
  const int rounds = finalists.front()->timing.seconds > kLongSeconds ? 1 : kRounds;
  for (int round = 0; round < rounds; ++round) {
    finals_.insert(finals_.end(), finalists.begin(), finalists.end());
  }
}

}  // namespace sparsewire
