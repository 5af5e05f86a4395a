#include "server/scheduler/batcher.h"

#include <utility>

namespace sparsewire {

void Batcher::Add(std::unique_ptr<Job> job, absl::Time now) {
  const Ticket ticket = job->ticket();
  Queue& queue = queues_[ticket.key];
  queue.waiting.push_back({std::move(job), ticket, now});
  ++queued_jobs_;
  queued_bytes_ += ticket.bytes;
  Settle(ticket.key, queue);
}

bool Batcher::ready() const {
  if (turns_.empty()) return false;
  const int64_t bytes = queues_.at(turns_.front()).waiting.front().ticket.bytes;
  return running_bytes_ == 0 || bytes <= limits_.bytes - running_bytes_;
}

Batcher::Decision Batcher::Take(absl::Time now) {
  Decision decision;
  while (decision.batch.empty() && ready()) {
    const BatchKey key = turns_.front();
    turns_.pop_front();
    Queue& queue = queues_.at(key);
    queue.has_turn = false;
    Fill(queue, now, decision);
    if (!decision.batch.empty()) ++queue.running;
    Settle(key, queue);
  }
  return decision;
}

void Batcher::Done(const std::vector<Waiting>& batch) {
  for (const Waiting& each : batch) running_bytes_ -= each.ticket.bytes;
  const BatchKey& key = batch.front().ticket.key;
  Queue& queue = queues_.at(key);
  --queue.running;
  Settle(key, queue);
}

void Batcher::Again(std::vector<Waiting> batch, absl::Time now) {
  const BatchKey key = batch.front().ticket.key;
  Queue& queue = queues_.at(key);
  for (; !batch.empty(); batch.pop_back()) {
    running_bytes_ -= batch.back().ticket.bytes;
    const Ticket ticket = batch.back().job->ticket();
    queue.waiting.push_front({std::move(batch.back().job), ticket, now});
    ++queued_jobs_;
    queued_bytes_ += ticket.bytes;
  }
  --queue.running;
  Settle(key, queue);
}

void Batcher::Fill(Queue& queue, absl::Time now, Decision& decision) {
  for (int64_t width = 0; !queue.waiting.empty(); queue.waiting.pop_front()) {
    Waiting& next = queue.waiting.front();
    const bool wanted = next.ticket.deadline > now && !next.job->abandoned();
    if (wanted) {
      width += next.ticket.width;
      const bool has_bytes = next.ticket.bytes <= limits_.bytes - running_bytes_;
      const bool fits = decision.batch.empty()
                            ? has_bytes || running_bytes_ == 0
                            : has_bytes && !next.ticket.serial && width <= limits_.width &&
                                  std::ssize(decision.batch) < limits_.jobs;
      if (!fits) return;
      running_bytes_ += next.ticket.bytes;
    }
    --queued_jobs_;
    queued_bytes_ -= next.ticket.bytes;
    (wanted ? decision.batch : decision.dropped).push_back(std::move(next));
  }
}

void Batcher::Settle(const BatchKey& key, Queue& queue) {
  if (queue.waiting.empty()) {
    if (queue.running == 0) queues_.erase(key);
    return;
  }
  const int most_running = queue.waiting.front().ticket.serial ? 1 : kMostRunningPerKey;
  if (!queue.has_turn && queue.running < most_running) {
    queue.has_turn = true;
    turns_.push_back(key);
  }
}

}  // namespace sparsewire
