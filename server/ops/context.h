#pragma once

#include <cstdint>
#include <span>

#include "absl/time/time.h"
#include "kernels/backend.h"
#include "server/catalog/catalog.h"
#include "server/scheduler/admission.h"
#include "server/scheduler/scheduler.h"
#include "server/scheduler/worker_pool.h"

namespace sparsewire {

// What operations work with. All of it is thread-safe, and outlives every call.
struct Context {
  Backend& backend;
  std::span<const Kernel> kernels;  // Those of the back end's that may serve.
  Catalog& catalog;
  Admission& admission;
  Scheduler& scheduler;
  WorkerPool& workers;
  int64_t max_message_bytes;
  int64_t max_batch;
};

// Whoever waits for an operation's result.
class Caller {
 public:
  virtual ~Caller() = default;

  virtual absl::Time deadline() const = 0;
  virtual bool has_left() const = 0;
};

}  // namespace sparsewire
