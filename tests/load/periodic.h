#pragma once

#include <functional>
#include <future>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/error.h"

namespace sparsewire::load {

// Does a task on a thread of its own, at once and then after each pause, until it fails or Stop.
class Periodic {
 public:
  Periodic(absl::Duration pause, std::function<absl::Status()> task)
      : result_(
            std::async(std::launch::async, Repeat, pause, std::move(task), stop_.get_future())) {}

  ~Periodic() {
    if (result_.valid()) stop_.set_value();
  }

  // Gives the task's failure, or throws what it threw. Call it at most once.
  absl::Status Stop() {
    stop_.set_value();
    return result_.get();
  }

 private:
  static absl::Status Repeat(absl::Duration pause, const std::function<absl::Status()>& task,
                             const std::future<void>& stop) {
    do {
      RETURN_IF_ERROR(task());
    } while (stop.wait_for(absl::ToChronoNanoseconds(pause)) == std::future_status::timeout);
    return absl::OkStatus();
  }

  std::promise<void> stop_;
  std::future<absl::Status> result_;  // Its destructor waits for the thread.
};

}  // namespace sparsewire::load
