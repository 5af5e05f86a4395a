#include "server/rpc/pollers.h"

#include <grpcpp/completion_queue.h>

#include <chrono>
#include <memory>

namespace sparsewire {
namespace {

using Clock = std::chrono::steady_clock;

// How long a thread stays after it was last needed.
constexpr absl::Duration kStay = absl::Milliseconds(5);

Clock::time_point After(absl::Duration time) {
  return Clock::now() + absl::ToChronoNanoseconds(time);
}

}  // namespace

Pollers::Pollers(grpc::CompletionQueue& queue, int count, absl::Duration busy_wait)
    : queue_(queue), count_(count), busy_wait_(busy_wait) {
  threads_.emplace_back([this] { Lead(); });
  for (int number = 1; number < count; ++number) {
    threads_.emplace_back([this, number] { Help(number); });
  }
}

Pollers::~Pollers() {
  threads_.front().join();
  const std::lock_guard lock(mutex_);
  needed_.notify_all();
}

void Pollers::CallBegan() {
  if (++calls_ > awake_ && awake_ < count_) WakeAnother();
}

void Pollers::Patrol() {
  if (!progressed_.exchange(false) && calls_ > 0) WakeAnother();
}

void Pollers::WakeAnother() {
  const std::lock_guard lock(mutex_);
  if (awake_ < count_) ++awake_;
  needed_.notify_all();
}

void Pollers::Lead() {
  while (!drained_) {
    const Clock::time_point until = After(busy_wait_);
    bool ran = false;
    while (!ran && awake_ == 1 && Clock::now() < until) ran = RunNext(absl::ZeroDuration());
    if (!ran) RunNext(absl::InfiniteDuration());
  }
}

void Pollers::Help(int number) {
  std::unique_lock lock(mutex_);
  while (!drained_) {
    needed_.wait(lock, [&] { return number < awake_ || drained_; });
    lock.unlock();
    for (Clock::time_point until = After(kStay); !drained_ && Clock::now() < until;) {
      RunNext(kStay);
      if (calls_ > number) until = After(kStay);
    }
    lock.lock();
    if (awake_ == number + 1) --awake_;
  }
}

bool Pollers::RunNext(absl::Duration most) {
  const gpr_timespec deadline =
      most == absl::ZeroDuration()
          ? gpr_inf_past(GPR_CLOCK_MONOTONIC)
          : gpr_time_from_micros(absl::ToInt64Microseconds(most), GPR_TIMESPAN);
  void* tag = nullptr;
  bool ok = false;
  const grpc::CompletionQueue::NextStatus outcome = queue_.AsyncNext(&tag, &ok, deadline);
  if (outcome == grpc::CompletionQueue::SHUTDOWN) drained_ = true;
  if (outcome != grpc::CompletionQueue::GOT_EVENT) return false;
  (*std::unique_ptr<Completion>(static_cast<Completion*>(tag)))(ok);
  if (!progressed_) progressed_ = true;
  return true;
}

}  // namespace sparsewire
