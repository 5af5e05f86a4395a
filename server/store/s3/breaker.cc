#include "server/store/s3/breaker.h"

#include <utility>

#include "core/error.h"

namespace sparsewire::s3 {
namespace {

constexpr std::chrono::milliseconds kWaitForProbe{250};

}  // namespace

absl::Status Breaker::Admit() {
  std::unique_lock lock(mutex_);
  if (!outage_.ok() && !probing_) {
    prober_ = std::jthread([this] { Probe(); });
    probing_ = true;
    probe_began_ = Clock::now();
  }
  const Clock::time_point until = probe_began_ + kWaitForProbe;
  changed_.wait_until(lock, until, [this] { return outage_.ok() || !probing_; });
  return outage_;
}

void Breaker::NoteAnswer() {
  const std::lock_guard lock(mutex_);
  last_answer_ = Clock::now();
  outage_ = absl::OkStatus();
  changed_.notify_all();
}

void Breaker::NoteFailure(absl::Status cause, Clock::time_point began) {
  const std::lock_guard lock(mutex_);
  if (last_answer_ < began) outage_ = std::move(cause);
}

void Breaker::Probe() {
  const Clock::time_point began = Clock::now();
  if (absl::Status status = CatchBadAlloc(std::ref(probe_)); status.ok()) {
    NoteAnswer();
  } else {
    NoteFailure(std::move(status), began);
  }
  const std::lock_guard lock(mutex_);
  probing_ = false;
  changed_.notify_all();
}

}  // namespace sparsewire::s3
