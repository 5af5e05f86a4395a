#pragma once

#include <cstdint>

#include "kernels/backend.h"
#include "server/catalog/catalog.h"
#include "server/ops/caller.h"
#include "server/ops/tuner.h"
#include "server/scheduler/scheduler.h"
#include "server/scheduler/worker_pool.h"

namespace sparsewire {

// What operations work with. All of it is thread-safe, and outlives every call.
struct Context {
  Backend& backend;
  const Planner::Options& planning;
  Catalog& catalog;
  Scheduler& scheduler;
  WorkerPool& workers;
  Tuner& tuner;
  int64_t max_message_bytes;
  int64_t max_batch;
};

// A call that needs more workspace than this goes in several steps.
inline int64_t StepBytes(Backend& backend) { return backend.budgets().workspace.limit() / 4; }

}  // namespace sparsewire
