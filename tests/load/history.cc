#include "tests/load/history.h"

#include <algorithm>
#include <span>

#include "client/cli/closed_loop.h"
#include "core/error.h"
#include "core/name.h"

namespace sparsewire::load {

absl::Status History::Record(std::optional<Rotation> matrix,
                             absl::FunctionRef<absl::StatusOr<std::string>()> write) {
  std::unique_lock lock(mutex_);
  states_.push_back({matrix});
  lock.unlock();
  const absl::StatusOr<std::string> written = write();
  // The failure loses its reason, so that nothing excuses it.
  if (!written.ok()) {
    return absl::AbortedError(
        absl::StrCat("a write to ", name_, " failed: ", written.status().ToString()));
  }
  const std::string& version = *written;
  lock.lock();
  acknowledged_ = states_.size() - 1;
  states_.back().acknowledged = SteadyTime();
  const std::string seen = std::exchange(states_.back().version, version);
  if (seen.empty() || seen == version) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat(name_, " served version ", seen, " while it was moved to ", version));
}

absl::Status History::PutInTurn(const Client& client, const Rotation& matrix) {
  const Array array = matrix.ToArray();
  return Record(matrix, [&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const Matrix stored, client.Put(name_, array));
    return stored.version();
  });
}

absl::Status History::Put(const Client& client, const Rotation& matrix) {
  const std::lock_guard turn(turn_);
  return PutInTurn(client, matrix);
}

absl::Status History::Revert(const Client& client) {
  const std::lock_guard turn(turn_);
  const Reading target(*this, Pin::kPrevious);
  return Record(target.pinned(), [&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const NameInfo promoted, client.Promote(target.reference()));
    RETURN_IF_ERROR(target.Served(promoted.current).status());
    return promoted.current;
  });
}

absl::Status History::Renew(const Client& client, const Rotation& matrix) {
  const std::lock_guard turn(turn_);
  RETURN_IF_ERROR(Record(std::nullopt, [&]() -> absl::StatusOr<std::string> {
    RETURN_IF_ERROR(client.Delete(name_));
    return "";
  }));
  ASSIGN_OR_RETURN(const Matrix deleted, client.Open(name_));
  const absl::Status found = deleted.Describe().status();
  if (found.ok()) return absl::DataLossError(name_ + " is still there after its Delete");
  return ReasonOf(found) == reason::kNameNotFound.name ? PutInTurn(client, matrix) : found;
}

History::State History::Recent(bool previous) const {
  const State& current = states_[acknowledged_];
  const bool kept = previous && current.matrix && states_[acknowledged_ - 1].matrix;
  return kept ? states_[acknowledged_ - 1] : current;
}

bool History::IsAnother(absl::string_view version, const Rotation& matrix) const {
  return std::ranges::any_of(states_, [&](const State& state) {
    return state.version == version && state.matrix != matrix;
  });
}

History::Reading::Reading(History& history, Pin pin) : history_(history) {
  const std::lock_guard lock(history.mutex_);
  since_ = history.acknowledged_;
  const absl::Duration settled = SteadyTime() - history.lag_;
  while (since_ > 0 && history.states_[since_].acknowledged > settled) --since_;
  if (pin != Pin::kNone) pin_ = history.Recent(pin == Pin::kPrevious);
}

std::string History::Reading::reference() const {
  return Reference{history_.name_, pin_.version}.ToString();
}

absl::StatusOr<Rotation> History::Reading::Served(absl::string_view version) const {
  if (pin_.matrix) {
    if (version == pin_.version) return *pin_.matrix;
  } else if (!version.empty()) {
    const std::lock_guard lock(history_.mutex_);
    for (State& state : std::span(history_.states_).subspan(since_)) {
      if (!state.matrix) continue;
      // A write may be seen before it is acknowledged. Record then checks this claim.
      if (state.version.empty() && !history_.IsAnother(version, *state.matrix)) {
        state.version = std::string(version);
      }
      if (state.version == version) return *state.matrix;
    }
  }
  return absl::DataLossError(absl::StrCat(reference(), " served version ", Quoted(version),
                                          ", which it did not point at during the call"));
}

bool History::Reading::Overtaken() const {
  const std::lock_guard lock(history_.mutex_);
  return pin_.matrix && history_.Recent(/*previous=*/false).version != pin_.version;
}

bool History::Reading::Explains(const absl::Status& failure) const {
  const std::lock_guard lock(history_.mutex_);
  const auto overlapping = std::span(history_.states_).subspan(since_);
  if (ReasonOf(failure) == reason::kNameNotFound.name) {
    return std::ranges::any_of(overlapping, [](const State& state) { return !state.matrix; });
  }
  // The server keeps the last two versions, so only a later write can take a pinned one away.
  return ReasonOf(failure) == reason::kVersionNotFound.name && pin_.matrix &&
         overlapping.size() > 1;
}

}  // namespace sparsewire::load
