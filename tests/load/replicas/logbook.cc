#include "tests/load/replicas/logbook.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "client/cli/closed_loop.h"
#include "core/error.h"
#include "tests/load/tally.h"

namespace sparsewire::load {
namespace {

// Longer than any call's deadline, so only a call that hangs uses it up.
constexpr std::chrono::minutes kPatience(3);

bool IsAllowed(const Logbook::Call& call, Need need, Phase ended, const absl::Status& failure) {
  const auto overlaps = [&](Phase phase) { return call.began <= phase && phase <= ended; };
  if (need == Need::kResident || !absl::IsUnavailable(failure)) return false;
  if (ReasonOf(failure) == reason::kStoreFailure.name)
    return overlaps(Phase::kPaused) || overlaps(Phase::kWaking);
  return need == Need::kWrite && overlaps(Phase::kKilled);
}

}  // namespace

const char* NameOf(Phase phase) {
  constexpr std::array kNames = {"steady", "killed", "drained", "restarted",
                                 "paused", "waking", "resumed", "over"};
  return kNames[static_cast<size_t>(phase)];
}

Phase Logbook::phase() const {
  const std::lock_guard lock(mutex_);
  return phase_;
}

void Logbook::Enter(Phase phase) {
  const std::lock_guard lock(mutex_);
  phase_ = phase;
}

Logbook::Call Logbook::Begin(const std::string& kind) const {
  return {kind, phase(), SteadyTime()};
}

void Logbook::Ended(const Call& call, Need need, const absl::Status& outcome) {
  const std::lock_guard lock(mutex_);
  const Phase phase = std::min(phase_, Phase::kResumed);
  std::string name = outcome.ok() ? "answered" : NameOfFailure(outcome);
  if (!outcome.ok() && !IsAllowed(call, need, phase, outcome)) {
    name = "FAULT: " + name;
    if (need == Need::kResident) ++failed_reads_;
    fault_.Update(Prefixed(absl::StrCat(NameOf(phase), ", ", call.kind, ": "), outcome));
  }
  Count& count = counts_[{phase, call.kind, name}];
  ++count.calls;
  count.longest_wait = std::max(count.longest_wait, SteadyTime() - call.start);
  if (phase == Phase::kPaused && need != Need::kResident ? !outcome.ok() : call.began == phase) {
    last_proved_[call.kind] = phase;
    ended_.notify_all();
  }
}

void Logbook::WrongAnswer(const std::string& kind, const absl::Status& check) {
  const std::lock_guard lock(mutex_);
  ++wrong_answers_;
  fault_.Update(Prefixed(absl::StrCat(NameOf(phase_), ", ", kind, ": "), check));
}

void Logbook::StaleAnswer() {
  const std::lock_guard lock(mutex_);
  ++stale_answers_;
}

absl::Status Logbook::AwaitEach(std::span<const std::string> kinds) {
  std::unique_lock lock(mutex_);
  for (const std::string& kind : kinds) {
    const auto proved = [&] { return last_proved_.contains(kind) && last_proved_[kind] == phase_; };
    if (!ended_.wait_for(lock, kPatience, proved)) {
      return absl::DeadlineExceededError(absl::StrCat(NameOf(phase_), ", ", kind, ": it hangs"));
    }
  }
  return absl::OkStatus();
}

absl::Status Logbook::Finish(Report& report) const {
  const std::lock_guard lock(mutex_);
  int64_t calls = 0;
  for (const auto& [key, count] : counts_) {
    const auto& [phase, kind, outcome] = key;
    report.AddRow("outcomes",
                  {{"phase", NameOf(phase)},
                   {"kind", kind},
                   {"outcome", outcome},
                   {"calls", count.calls},
                   {"longest_wait_ms", absl::ToDoubleMilliseconds(count.longest_wait)}});
    calls += count.calls;
  }
  report.Note({{"calls", calls},
               {"wrong_answers", wrong_answers_},
               {"failed_resident_reads", failed_reads_},
               {"stale_answers", stale_answers_}});
  return fault_;
}

}  // namespace sparsewire::load
