#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/sizes.h"
#include "server/scheduler/job.h"

namespace sparsewire {

// Decides what a free lane runs next, from the queue, the time and what is running. It has no
// timer: a lone job never waits, and batches grow with load. Not thread-safe.
//
// Principals take turns, and so do the keys of each. A batch takes the jobs of the principal whose
// turn it is, in the order that they came, and then others' jobs of that key while it has room.
class Batcher {
 public:
  // A job that passes a limit by itself runs alone.
  struct Limits {
    int64_t jobs = 64;            // In one batch.
    int64_t width = kBatchWidth;  // Of one batch.
    int64_t bytes = kSaturated;   // Of all running batches together.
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
    std::vector<Waiting> dropped;  // Abandoned, or too late for their deadline.
  };

  explicit Batcher(Limits limits) : limits_(limits) {}

  void Add(std::unique_ptr<Job> job, absl::Time now);

  // Whether Take would return anything. A job whose turn has come keeps it while it waits for
  // bytes, so that small ones cannot starve it.
  bool ready() const { return NextLine() != nullptr; }

  Decision Take(absl::Time now);

  // A later job of the key whose deadline is nearer than about `took` gives its place to one that
  // can still be in time.
  void Done(const std::vector<Waiting>& batch, absl::Duration took = absl::ZeroDuration());

  // In place of Done. The jobs return to the head of their lines, with new tickets.
  void Again(std::vector<Waiting> batch, absl::Time now);

  // Removes the abandoned and the expired, wherever they wait. The infinite future removes
  // everything.
  std::vector<Waiting> Sweep(absl::Time now);

  // How long the jobs that `principal` has queued will take to leave, at the pace at which its jobs
  // have been leaving. Zero until some have left others behind.
  absl::Duration ExpectedWait(const std::string& principal) const;

  int64_t queued_jobs() const { return queued_jobs_; }
  int64_t queued_bytes() const { return queued_bytes_; }

 private:
  struct Line;

  // Of a key, while it has jobs waiting or running.
  struct Queue {
    std::vector<Line*> lines;
    int running = 0;
    absl::Duration last_took;
  };

  // Of a principal, while it has jobs waiting.
  struct Share {
    std::string principal;
    std::map<BatchKey, Line> lines;
    std::deque<Line*> turns;
    int64_t jobs = 0;
    absl::Time last_served;
    // Sums in which older batches fade.
    absl::Duration time_taken;
    double jobs_taken = 0;
  };

  // The waiting jobs of one principal and one key.
  struct Line {
    BatchKey key;
    Queue* queue;
    Share* share;
    std::deque<Waiting> waiting;
  };

  // Makes the line if need be, and counts a job that the caller then puts in it.
  Line& LineFor(const Ticket& ticket, absl::Time now);
  Line* NextLine() const;
  void EndTurn(Line& line);

  bool Fits(const Ticket& ticket, const std::vector<Waiting>& batch) const;
  void Fill(Line& line, absl::Time now, Decision& decision);
  void Uncount(const Line& line, const Ticket& ticket);

  // Forgets the line if it is empty, and then its key and its principal if they are idle.
  void Settle(Line& line);

  const Limits limits_;
  std::map<BatchKey, Queue> queues_;
  std::map<std::string, Share> shares_;
  std::deque<Share*> turns_;
  int64_t queued_jobs_ = 0;
  int64_t queued_bytes_ = 0;
  int64_t running_bytes_ = 0;
};

}  // namespace sparsewire
