#include "server/ops/tuner.h"

#include <spdlog/spdlog.h>

#include <utility>
#include <vector>

#include "core/error.h"
#include "core/name.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

void Warn(const OperatorId& a, const char* what, const absl::Status& status) {
  spdlog::warn("version {}: {}: {}", a.version.substr(0, kShortVersionDigits), what,
               std::string(status.message()));
}

}  // namespace

// Works off one claim. The cache is read before its first step and written after its last, on
// workers, since the store may be slow. It holds the version only during a step, and what it has
// ranked is written even if the version is unloaded before the end.
class Tuner::TuningJob : public Job {
 public:
  TuningJob(Tuner& tuner, const Operator& a)
      : tuner_(tuner), matrix_(a.matrix), id_(a.id()), planner_(&a.planner()) {}

  absl::Status Recall() {
    std::vector<Ranking> rankings = tuner_.cache_.Read(id_);
    const Visit visit(matrix_);
    if (visit.matrix() == nullptr) rankings.clear();
    for (Ranking& ranking : rankings) planner_->Recall(std::move(ranking));
    return absl::OkStatus();
  }

  Ticket ticket() const override { return {.key = {&tuner_}, .bytes = bytes_, .serial = true}; }

  bool abandoned() const override { return tuner_.stopping_ || matrix_.expired(); }

  absl::StatusOr<StepOutcome> Step(Lane& lane, std::span<Job* const> /*batch*/) override {
    ASSIGN_OR_RETURN(const StepOutcome progress, StepPlanner(lane));
    tuner_.AnswerWaiters(std::unique_lock(tuner_.mutex_));
    return progress;
  }

  void Finish(absl::Status /*status*/, const Ride& /*ride*/) override {
    if (const Visit visit(matrix_); visit.matrix() != nullptr && has_claim_ && !tuner_.stopping_) {
      planner_->Release();
    }
    tuner_.workers_.Run(
        [&tuner = tuner_, id = id_, planner = planner_, rankings = std::move(rankings_)] {
          if (!rankings.empty()) Remember(tuner.cache_, id, rankings);
          tuner.Unlist(planner);
        });
  }

 private:
  absl::StatusOr<StepOutcome> StepPlanner(Lane& lane) {
    const Visit visit(matrix_);
    if (visit.matrix() == nullptr) return StepOutcome::kDone;
    const Planner::Outcome outcome = planner_->Step(lane);
    has_claim_ = outcome.again;
    if (IsDeviceLost(outcome.failure)) return outcome.failure;
    bytes_ = planner_->step_bytes();
    if (outcome.ranked) ++tuner_.tuned_classes_;
    if (outcome.ranked || !rankings_.empty()) rankings_ = planner_->rankings();
    if (!outcome.failure.ok()) {
      ++tuner_.failures_;
      Warn(id_, "tuning goes on without a plan", outcome.failure);
    }
    return outcome.again ? StepOutcome::kAgain : StepOutcome::kDone;
  }

  static void Remember(const RankingCache& cache, const OperatorId& id,
                       std::span<const Ranking> rankings) {
    const absl::Status status = CatchBadAlloc([&] { return cache.Write(id, rankings); });
    if (!status.ok()) Warn(id, "it will be tuned again when it is next loaded", status);
  }

  Tuner& tuner_;
  const std::weak_ptr<LoadedVersion> matrix_;
  const OperatorId id_;
  Planner* const planner_;  // Alive during a visit.
  bool has_claim_ = true;
  int64_t bytes_ = 0;
  std::vector<Ranking> rankings_;  // Empty until it has ranked a class.
};

Tuner::~Tuner() {
  Stop();
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return tunings_.empty(); });
}

void Tuner::Note(const Operator& a, Use use) {
  bool claimed = false;
  bool listed = false;
  const absl::Status status = CatchBadAlloc([&] {
    claimed = a.planner().Claim(use);
    listed = claimed && List(&a.planner());
    if (listed) Start(a);
    return absl::OkStatus();
  });
  // The next use tries again.
  if (!status.ok() && claimed) a.planner().Release();
  if (!status.ok() && listed) Unlist(&a.planner());
}

bool Tuner::List(const Planner* planner) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return false;
  tunings_.insert(planner);
  return true;
}

void Tuner::Unlist(const Planner* planner) {
  std::unique_lock lock(mutex_);
  tunings_.erase(tunings_.find(planner));
  idle_.notify_all();
  AnswerWaiters(std::move(lock));
}

void Tuner::Start(const Operator& a) {
  workers_.Run([&scheduler = scheduler_, job = std::make_unique<TuningJob>(*this, a)]() mutable {
    // What cannot be recalled is timed.
    CatchBadAlloc([&] { return job->Recall(); }).IgnoreError();
    scheduler.Submit(std::move(job));
  });
}

void Tuner::WhenTuned(const Operator& a, std::shared_ptr<const Caller> caller, Callback done) {
  std::unique_lock lock(mutex_);
  waiters_.push_back(
      {std::shared_ptr<Planner>(a.matrix, &a.planner()), std::move(caller), std::move(done)});
  AnswerWaiters(std::move(lock));
}

void Tuner::Stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  AnswerWaiters(std::move(lock));
}

int64_t Tuner::tunings() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(tunings_);
}

void Tuner::AnswerWaiters(std::unique_lock<std::mutex> lock) {
  std::vector<std::pair<Callback, absl::Status>> answers;
  waiters_.remove_if([&](Waiter& waiter) {
    std::optional<absl::Status> answer = AnswerFor(waiter);
    if (answer) answers.emplace_back(std::move(waiter.done), *answer);
    return answer.has_value();
  });
  lock.unlock();
  for (auto& [done, status] : answers) done(status);
}

std::optional<absl::Status> Tuner::AnswerFor(const Waiter& waiter) const {
  const std::shared_ptr<Planner> planner = waiter.planner.lock();
  if (planner == nullptr || (!planner->tuning() && !tunings_.contains(planner.get()))) {
    return absl::OkStatus();
  }
  if (stopping_) return Error(reason::kNotServing, "the server stopped before it was tuned");
  if (waiter.caller->has_left()) {
    return Error(reason::kAbandoned, "the caller left before it was tuned");
  }
  return std::nullopt;
}

}  // namespace sparsewire
