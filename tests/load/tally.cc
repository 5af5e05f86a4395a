#include "tests/load/tally.h"

#include "core/error.h"

namespace sparsewire::load {

std::string NameOfFailure(const absl::Status& failure) {
  const std::string reason = ReasonOf(failure);
  return reason.empty() ? absl::StatusCodeToString(failure.code()) : reason;
}

Row Figures::After(Row first) const {
  const auto milliseconds = [](const Latencies& times, double percent) {
    return absl::ToDoubleMilliseconds(times.Percentile(percent));
  };
  first.insert(first.end(), {{"offered", offered},
                             {"goodput", goodput},
                             {"refused", refused},
                             {"late", late},
                             {"p50_ms", milliseconds(latencies, 50)},
                             {"p99_ms", milliseconds(latencies, 99)},
                             {"lag_p99_ms", milliseconds(lags, 99)},
                             {"busy_lanes", busy_lanes},
                             {"checked", checked}});
  return first;
}

Tally::Tally(absl::Duration start, absl::Duration length, absl::Duration deadline)
    : from_(start + length / 5),
      until_(start + length),
      deadline_(deadline),
      rate_of_one_(1 / absl::ToDoubleSeconds(until_ - from_)) {}

void Tally::Sent(absl::Duration intended, absl::Duration now) {
  const std::lock_guard lock(mutex_);
  ++in_flight_;
  if (!Counts(now)) return;
  figures_.offered += rate_of_one_;
  figures_.lags.Add(now - intended);
}

void Tally::Ended(absl::Duration intended, absl::Duration now,
                  const absl::StatusOr<CallInfo>& checked) {
  const bool refused = ReasonOf(checked.status()) == reason::kOverloaded.name;
  const std::lock_guard lock(mutex_);
  if (--in_flight_ == 0) idle_.notify_one();
  if (!refused && !absl::IsDeadlineExceeded(checked.status())) fault_.Update(checked.status());
  if (checked.ok()) ++figures_.checked;
  if (!Counts(now)) return;
  if (refused) {
    figures_.refused += rate_of_one_;
    return;
  }
  figures_.latencies.Add(now - intended);
  (checked.ok() && now - intended <= deadline_ ? figures_.goodput : figures_.late) += rate_of_one_;
  if (checked.ok()) {
    figures_.busy_lanes +=
        absl::ToDoubleSeconds(checked->compute_time / checked->batch_size) * rate_of_one_;
  }
}

absl::StatusOr<Figures> Tally::Finish() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return in_flight_ == 0; });
  RETURN_IF_ERROR(fault_);
  return figures_;
}

}  // namespace sparsewire::load
