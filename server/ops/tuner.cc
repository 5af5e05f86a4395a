#include "server/ops/tuner.h"

#include <spdlog/spdlog.h>

#include <utility>
#include <vector>

#include "core/error.h"
#include "core/name.h"

namespace sparsewire {
namespace {

// An operator that does not pin its version.
class WeakOperator {
 public:
  explicit WeakOperator(const Operator& a)
      : matrix_(a.matrix), arrangement_(a.arrangement), op_(a.op) {}

  bool dropped() const { return matrix_.expired(); }

  // Its matrix is null if that is dropped.
  Operator Pin() const { return {matrix_.lock(), arrangement_, op_}; }

 private:
  std::weak_ptr<LoadedVersion> matrix_;
  Arrangement arrangement_;
  Op op_;
};

void Warn(const Operator& a, const char* what, const absl::Status& status) {
  spdlog::warn("version {}: {}: {}", a.matrix->version().substr(0, kShortVersionDigits), what,
               std::string(status.message()));
}

}  // namespace

// Works off one claim. The cache is read before its first step and written after its last, on
// workers, since the store may be slow.
class Tuner::TuningJob : public Job {
 public:
  TuningJob(Tuner& tuner, const Operator& a) : tuner_(tuner), a_(a), planner_(&a.planner()) {}

  void Recall() {
    const Operator a = a_.Pin();
    if (a.matrix == nullptr) return;
    for (Ranking& ranking : tuner_.cache_.Read(a)) a.planner().Recall(std::move(ranking));
  }

  Ticket ticket() const override { return {.key = {&tuner_}, .bytes = bytes_, .serial = true}; }

  bool abandoned() const override { return tuner_.stopping_ || a_.dropped(); }

  absl::StatusOr<Progress> Step(Lane& lane, std::span<Job* const> /*batch*/) override {
    const Operator a = a_.Pin();
    if (a.matrix == nullptr) return Progress::kDone;
    const Planner::Outcome outcome = a.planner().Step(lane);
    bytes_ = a.planner().step_bytes();
    if (outcome.ranked) {
      ranked_ = true;
      ++tuner_.tuned_classes_;
    }
    if (!outcome.failure.ok()) {
      ++tuner_.failures_;
      Warn(a, "tuning goes on without a plan", outcome.failure);
    }
    tuner_.AnswerWaiters(std::unique_lock(tuner_.mutex_));
    return outcome.again ? Progress::kAgain : Progress::kDone;
  }

  void Finish(absl::Status /*status*/, const Ride& /*ride*/) override {
    tuner_.workers_.Run([&tuner = tuner_, a = a_, planner = planner_, ranked = ranked_] {
      if (ranked) Remember(tuner.cache_, a.Pin());
      std::unique_lock lock(tuner.mutex_);
      tuner.tunings_.erase(tuner.tunings_.find(planner));
      tuner.idle_.notify_all();
      tuner.AnswerWaiters(std::move(lock));
    });
  }

 private:
  static void Remember(const RankingCache& cache, const Operator& a) {
    if (a.matrix == nullptr) return;
    if (const absl::Status status = cache.Write(a, a.planner().rankings()); !status.ok()) {
      Warn(a, "it will be tuned again after a restart", status);
    }
  }

  Tuner& tuner_;
  const WeakOperator a_;
  const Planner* const planner_;  // Only to tell it from others.
  int64_t bytes_ = 0;
  bool ranked_ = false;
};

Tuner::~Tuner() {
  Stop();
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return tunings_.empty(); });
}

void Tuner::Note(const Operator& a, Use use) {
  if (!a.planner().Claim(use)) return;
  {
    const std::lock_guard lock(mutex_);
    if (stopping_) return;
    tunings_.insert(&a.planner());
  }
  workers_.Run([&scheduler = scheduler_, job = std::make_unique<TuningJob>(*this, a)]() mutable {
    job->Recall();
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
  if (stopping_) return absl::UnavailableError("the server stopped before it was tuned");
  if (waiter.caller->has_left()) {
    return Error(reason::kAbandoned, "the caller left before it was tuned");
  }
  return std::nullopt;
}

}  // namespace sparsewire
