#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "absl/status/status.h"

namespace sparsewire::s3 {

// Keeps callers from piling up behind a service that is known to be down. Thread-safe.
//
// The probe has a thread of its own. If callers took turns to be the probe, those who queue for one
// name would each wait out a time-out, one after another.
class Breaker {
 public:
  using Clock = std::chrono::steady_clock;

  // `probe` asks the service something harmless, and fails if it is still down.
  explicit Breaker(std::function<absl::Status()> probe) : probe_(std::move(probe)) {}

  // OK unless the service is down. If it is, this starts a probe unless one is on its way, and
  // gives that until it is a quarter of a second old.
  absl::Status Admit();

  void NoteAnswer();

  // The service is down, unless it has answered anyone since the failed attempt `began`.
  void NoteFailure(absl::Status cause, Clock::time_point began);

 private:
  void Probe();

  const std::function<absl::Status()> probe_;

  std::mutex mutex_;
  std::condition_variable changed_;
  absl::Status outage_;
  Clock::time_point last_answer_;
  Clock::time_point probe_began_;
  bool probing_ = false;
  std::jthread prober_;
};

}  // namespace sparsewire::s3
