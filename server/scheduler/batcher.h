#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "absl/time/time.h"
#include "core/sizes.h"
#include "server/scheduler/job.h"

namespace sparsewire {

// Decides what a free lane runs next, from the queue, the time and what is running. It has no
// timer: a lone job never waits, and batches grow with load. Keys take turns, and the jobs of one
// key leave in the order that they came. Not thread-safe.
class Batcher {
 public:
  // A job that passes a limit by itself runs alone.
  struct Limits {
    int64_t jobs = 64;           // In one batch.
    int64_t width = 128;         // Of one batch.
    int64_t bytes = kSaturated;  // Of all running batches together.
  };

  // Two overlap one's copies with the other's kernel. More would only split the batches.
  static constexpr int kMostRunningPerKey = 2;

  struct Waiting {
    std::unique_ptr<Job> job;
    Ticket ticket;
    absl::Time since;
  };

  struct Decision {
    std::vector<Waiting> batch;    // If there is one, the caller owes a Done for it.
    std::vector<Waiting> dropped;  // Past their deadline, or abandoned.
  };

  explicit Batcher(Limits limits) : limits_(limits) {}

  void Add(std::unique_ptr<Job> job, absl::Time now);

  // Whether Take would return anything. A job whose turn has come keeps it while it waits for
  // bytes, so that small ones cannot starve it.
  bool ready() const;

  Decision Take(absl::Time now);
  void Done(const std::vector<Waiting>& batch);

  // In place of Done. The jobs return to the head of their key's queue, with new tickets.
  void Again(std::vector<Waiting> batch, absl::Time now);

  int64_t queued_jobs() const { return queued_jobs_; }
  int64_t queued_bytes() const { return queued_bytes_; }

 private:
  struct Queue {
    std::deque<Waiting> waiting;
    int running = 0;
    bool has_turn = false;
  };

  void Fill(Queue& queue, absl::Time now, Decision& decision);

  // Gives the key a turn if it can use one, and forgets it if it is idle.
  void Settle(const BatchKey& key, Queue& queue);

  const Limits limits_;
  std::map<BatchKey, Queue> queues_;
  std::deque<BatchKey> turns_;
  int64_t queued_jobs_ = 0;
  int64_t queued_bytes_ = 0;
  int64_t running_bytes_ = 0;
};

}  // namespace sparsewire
