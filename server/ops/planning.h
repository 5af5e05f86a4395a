#pragma once

#include <memory>

#include "kernels/planner/planner.h"
#include "server/scheduler/scheduler.h"

namespace sparsewire {

// One of a version's planners, which keeps the version alive.
using PlannerHandle = std::shared_ptr<Planner>;

// Has the best plan for `use` built on a lane, unless that is done or under way. Never blocks.
void PlanInBackground(Scheduler& scheduler, const PlannerHandle& planner, Use use);

}  // namespace sparsewire
