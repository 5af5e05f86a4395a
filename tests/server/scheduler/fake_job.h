#pragma once

#include <functional>
#include <utility>

#include "core/error.h"
#include "server/scheduler/job.h"

namespace sparsewire {

struct FakeJob : Job {
  explicit FakeJob(Ticket ticket, int id = 0) : stated(std::move(ticket)), id(id) {}

  Ticket ticket() const override { return stated; }
  bool abandoned() const override { return left; }
  absl::StatusOr<StepOutcome> Step(Lane& /*lane*/, std::span<Job* const> /*batch*/) override {
    RETURN_IF_ERROR(step());
    return --steps > 0 ? StepOutcome::kAgain : StepOutcome::kDone;
  }
  void Finish(absl::Status status, const Ride& ride) override { finish(std::move(status), ride); }

  Ticket stated;
  int id;
  int steps = 1;
  bool left = false;
  std::function<absl::Status()> step = absl::OkStatus;
  std::function<void(absl::Status, const Ride&)> finish = [](const absl::Status&, const Ride&) {};
};

inline const BatchKey kKeyA = {.variant = 1};
inline const BatchKey kKeyB = {.variant = 2};

}  // namespace sparsewire
