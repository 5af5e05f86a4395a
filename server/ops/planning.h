#pragma once

#include "kernels/planner/planner.h"
#include "server/catalog/loaded_version.h"
#include "server/scheduler/scheduler.h"

namespace sparsewire {

// Has the best plan for `use` built on a lane, unless that is done or under way. Never blocks.
void PlanInBackground(Scheduler& scheduler, const MatrixHandle& matrix, Use use);

}  // namespace sparsewire
