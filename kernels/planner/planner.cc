#include "kernels/planner/planner.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/error.h"
#include "kernels/faults.h"
#include "kernels/reference/reference_kernel.h"

namespace sparsewire {

Planner::Planner(CanonicalCsr a, Op op, Options options, const Planner* plain)
    : options_(std::move(options)),
      shelf_(std::move(a), op, plain != nullptr ? &plain->shelf_ : nullptr, options_.kernels,
             *options_.residency),
      misses_(options_.kernels.size()),
      standings_(shelf_) {}

absl::StatusOr<Choice> Planner::Choose(Lane& lane, Use use) {
  shelf_.Touch();
  if (use.deterministic) return ChooseDeterministic(lane);
  std::unique_lock lock(mutex_);
  Choice choice = standings_.Serving(use.width);
  lock.unlock();
  if (choice.plan == nullptr) {
    ASSIGN_OR_RETURN(choice.plan, shelf_.Fetch(lane, *choice.kernel));
  }
  return choice;
}

absl::StatusOr<Choice> Planner::ChooseForWindow(Lane& lane, const Window& x) {
  shelf_.Touch();
  for (const bool instant : {false, true}) {
    for (const Kernel& kernel : options_.kernels) {
      if (!kernel.convolves || kernel.instant != instant) continue;
      if (kernel.may_take != nullptr && !kernel.may_take(x, shelf_.dtype())) continue;
      ASSIGN_OR_RETURN(PlanHandle plan, FetchUnlessDeclined(lane, kernel));
      if (plan == nullptr || !plan->Takes(x)) continue;
      const std::lock_guard lock(mutex_);
      standings_.Require({.convolution = true, .kernel = &kernel, .bytes = plan->bytes()});
      return Choice{&kernel, 0, std::move(plan)};
    }
  }
  return Error(reason::kInvalidField,
               "no kernel that this server may use can do this convolution; start it without "
               "--kernels");
}

absl::StatusOr<PlanHandle> Planner::FetchUnlessDeclined(Lane& lane, const Kernel& kernel) {
  if ((declined_ & shelf_.PieceOf(kernel)) != 0) return nullptr;
  if (kernel.instant) return shelf_.Fetch(lane, kernel);
  if (PlanHandle kept = shelf_.Find(kernel)) return kept;
  // A layout may be far larger than the CSR, which can then serve. Each attempt that finds no room
  // evicts other matrices, so attempts become ever rarer.
  std::atomic<uint64_t>& misses = misses_[&kernel - options_.kernels.data()];
  const uint64_t since_first = misses == 0 ? 0 : ++misses;
  if (std::popcount(since_first) > 1) return nullptr;
  absl::StatusOr<PlanHandle> plan = shelf_.Fetch(lane, kernel);
  if (absl::IsResourceExhausted(plan.status())) {
    if (since_first == 0) misses = 1;
    return nullptr;
  }
  misses = 0;
  if (plan.ok() ? *plan != nullptr : ReasonOf(plan.status()) != reason::kTooLarge.name) return plan;
  declined_ |= shelf_.PieceOf(kernel);
  return nullptr;
}

absl::StatusOr<ResidentCsr> Planner::Csr(Lane& lane) {
  shelf_.Touch();
  std::unique_lock lock(mutex_);
  standings_.RequireCsr();
  lock.unlock();
  return shelf_.Csr(lane);
}

bool Planner::Claim(Use use) {
  shelf_.Touch();
  const std::lock_guard lock(mutex_);
  if (!use.deterministic) standings_.NoteUse(ClassOf(use.width));
  if (claimed_) return false;
  claimed_ = standings_.due() || standings_.missing() != nullptr;
  if (!claimed_ && standings_.overfull()) standings_.Trim();
  return claimed_;
}

void Planner::Release() {
  const std::lock_guard lock(mutex_);
  contest_.reset();
  claimed_ = false;
}

Planner::Outcome Planner::Step(Lane& lane) {
  const std::shared_lock step = residency().Share();
  Outcome outcome;
  absl::Status status = Attempt(lane, [&] { return Advance(lane, outcome); });
  if (status.ok()) return outcome;
  Release();
  return {.failure = std::move(status)};
}

absl::Status Planner::Advance(Lane& lane, Outcome& outcome) {
  std::unique_lock lock(mutex_);
  // A winner is put to work before the next class is timed.
  const Kernel* missing = contest_ ? nullptr : standings_.missing();
  if (const auto due = standings_.due(); due && !contest_ && missing == nullptr) {
    const int64_t width = TimedWidth(*due);
    contest_.emplace(shelf_, Entrants(width), width, options_.clock);
  }
  lock.unlock();

  if (missing != nullptr) outcome.failure = Rebuild(lane, *missing);
  if (contest_ && !contest_->done()) outcome.failure = contest_->Step(lane);
  if (IsDeviceLost(outcome.failure)) return outcome.failure;

  lock.lock();
  if (contest_ && contest_->done()) {
    standings_.Enter(contest_->Conclude());
    contest_.reset();
    outcome.ranked = true;
  }
  if (!contest_) standings_.Trim();
  outcome.again = claimed_ = contest_ || standings_.due() || standings_.missing() != nullptr;
  return absl::OkStatus();
}

int64_t Planner::step_bytes() const {
  const std::lock_guard lock(mutex_);
  if (contest_) return TrialBytes(shelf_, contest_->width());
  return 0;  // A contest starts with a build.
}

bool Planner::tuning() const {
  const std::lock_guard lock(mutex_);
  return claimed_;
}

Standing Planner::Tune(Lane& lane, int64_t width) {
  for (bool again = Claim({width}); again;) again = Step(lane).again;
  const std::lock_guard lock(mutex_);
  return standings_.Of(ClassOf(width));
}

void Planner::Recall(Ranking ranking) {
  const std::lock_guard lock(mutex_);
  if (standings_.WouldGainBy(ranking)) standings_.Enter(std::move(ranking));
}

std::vector<Ranking> Planner::rankings() const {
  const std::lock_guard lock(mutex_);
  return standings_.rankings();
}

std::vector<Standing> Planner::standings() const {
  const std::shared_lock looking_at_plans = residency().Share();
  const std::lock_guard lock(mutex_);
  std::vector<Standing> all = standings_.used();
  // A selected plan that was evicted is built again only when the matrix is next used.
  for (Standing& each : all) each.pending = each.pending && claimed_;
  return all;
}

absl::StatusOr<Choice> Planner::ChooseDeterministic(Lane& lane) {
  const auto kernel = std::ranges::find_if(options_.kernels, &Kernel::deterministic);
  if (kernel == options_.kernels.end()) {
    return Error(reason::kInvalidField,
                 "deterministic is set, but no kernel that this server may use is deterministic; "
                 "start it without --kernels");
  }
  ASSIGN_OR_RETURN(PlanHandle plan, shelf_.Fetch(lane, *kernel));
  const std::lock_guard lock(mutex_);
  standings_.Require({.kernel = &*kernel, .bytes = plan->bytes()});
  return Choice{&*kernel, 0, std::move(plan)};
}

absl::Status Planner::Rebuild(Lane& lane, const Kernel& kernel) {
  const absl::StatusOr<PlanHandle> plan = shelf_.Fetch(lane, kernel);
  if (plan.ok() && *plan != nullptr) return absl::OkStatus();
  if (IsDeviceLost(plan.status())) return plan.status();
  const absl::Status status =
      plan.ok() ? absl::FailedPreconditionError("it now declines the matrix") : plan.status();
  const std::lock_guard lock(mutex_);
  standings_.Disqualify({&kernel, std::string(status.message())});
  return Prefixed(absl::StrCat(kernel.name, ": "), status);
}

int64_t Planner::TimedWidth(size_t index) const {
  const WidthClass& widths = kWidthClasses[index];
  int64_t width = widths.timed;
  while (width > widths.least && !CanTime(width)) --width;
  return width;
}

std::deque<const Kernel*> Planner::Entrants(int64_t width) const {
  std::deque<const Kernel*> entrants;
  for (const Kernel& kernel : options_.kernels) {
    // The serial reference would hold a lane for seconds, only to lose.
    const bool reference = kernel.build == kReferenceKernel.build;
    if (kernel.Fits(width) && (!reference || entrants.empty())) entrants.push_back(&kernel);
  }
  return entrants;
}

}  // namespace sparsewire
