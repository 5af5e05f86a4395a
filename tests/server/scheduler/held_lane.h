#pragma once

#include <future>
#include <memory>
#include <vector>

#include "kernels/backend.h"
#include "server/scheduler/scheduler.h"
#include "tests/server/scheduler/fake_job.h"

namespace sparsewire {

inline std::vector<std::unique_ptr<Lane>> NewLanes(Backend& backend, size_t count) {
  std::vector<std::unique_ptr<Lane>> lanes(count);
  for (std::unique_ptr<Lane>& lane : lanes) lane = backend.NewLane().value();
  return lanes;
}

// Keeps one lane busy for as long as it lives, so that what is submitted meanwhile waits together.
class HeldLane {
 public:
  explicit HeldLane(Scheduler& scheduler) {
    const auto started = std::make_shared<std::promise<void>>();
    auto job = std::make_unique<FakeJob>(Ticket{{this}});
    job->step = [started, released = release_.get_future().share()] {
      started->set_value();
      released.wait();
      return absl::OkStatus();
    };
    const std::future<void> running = started->get_future();
    scheduler.Submit(std::move(job));
    running.wait();
  }

  ~HeldLane() { release_.set_value(); }

 private:
  std::promise<void> release_;
};

}  // namespace sparsewire
