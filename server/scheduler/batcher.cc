#include "server/scheduler/batcher.h"

#include <algorithm>
#include <utility>

namespace sparsewire {
namespace {

// What a batch still counts for in the pace after each later one.
constexpr double kFading = 0.9;

// The next batch may take longer than the last, and its replies have yet to travel.
constexpr double kMargin = 1.25;

bool IsWanted(const Batcher::Waiting& each, absl::Time now) {
  return each.ticket.deadline > now && !each.job->abandoned();
}

template <typename T>
void SendToBack(std::deque<T*>& turns, T* item) {
  turns.erase(std::ranges::find(turns, item));
  turns.push_back(item);
}

}  // namespace

void Batcher::Add(std::unique_ptr<Job> job, absl::Time now) {
  Ticket ticket = job->ticket();
  Line& line = LineFor(ticket, now);
  line.waiting.push_back({std::move(job), std::move(ticket), now});
}

Batcher::Decision Batcher::Take(absl::Time now) {
  Decision decision;
  for (Line* first = nullptr; decision.batch.empty() && (first = NextLine()) != nullptr;) {
    Queue& queue = *first->queue;
    EndTurn(*first);
    std::vector<Line*> lines = queue.lines;
    std::ranges::stable_sort(lines, {}, [first](const Line* line) {
      return line == first ? absl::InfinitePast() : line->waiting.front().since;
    });
    for (Line* line : lines) {
      if (line == first || !decision.batch.empty()) Fill(*line, now, decision);
    }
    if (!decision.batch.empty()) ++queue.running;
    for (Line* line : lines) Settle(*line);
  }
  return decision;
}

void Batcher::Done(const std::vector<Waiting>& batch, absl::Duration took) {
  for (const Waiting& each : batch) running_bytes_ -= each.ticket.bytes;
  const auto queue = queues_.find(batch.front().ticket.key);
  queue->second.last_took = took;
  if (--queue->second.running == 0 && queue->second.lines.empty()) queues_.erase(queue);
}

void Batcher::Again(std::vector<Waiting> batch, absl::Time now) {
  Done(batch);
  for (; !batch.empty(); batch.pop_back()) {
    Ticket ticket = batch.back().job->ticket();
    Line& line = LineFor(ticket, now);
    line.waiting.push_front({std::move(batch.back().job), std::move(ticket), now});
    EndTurn(line);
  }
}

std::vector<Batcher::Waiting> Batcher::Sweep(absl::Time now) {
  std::vector<Line*> lines;
  for (const Share* share : turns_) {
    lines.insert(lines.end(), share->turns.begin(), share->turns.end());
  }
  std::vector<Waiting> dropped;
  for (Line* line : lines) {
    for (Waiting& each : line->waiting) {
      if (IsWanted(each, now)) continue;
      Uncount(*line, each.ticket);
      dropped.push_back(std::move(each));
    }
    std::erase_if(line->waiting, [](const Waiting& each) { return each.job == nullptr; });
    Settle(*line);
  }
  return dropped;
}

absl::Duration Batcher::ExpectedWait(const std::string& principal) const {
  const auto found = shares_.find(principal);
  if (found == shares_.end() || found->second.jobs_taken == 0) return absl::ZeroDuration();
  const Share& share = found->second;
  return share.time_taken / share.jobs_taken * share.jobs;
}

Batcher::Line& Batcher::LineFor(const Ticket& ticket, absl::Time now) {
  Share& share = shares_[ticket.principal];
  if (share.jobs++ == 0) {
    share.principal = ticket.principal;
    share.last_served = now;
    turns_.push_back(&share);
  }
  Line& line = share.lines[ticket.key];
  if (line.waiting.empty()) {
    line.key = ticket.key;
    line.queue = &queues_[ticket.key];
    line.share = &share;
    line.queue->lines.push_back(&line);
    share.turns.push_back(&line);
  }
  ++queued_jobs_;
  queued_bytes_ += ticket.bytes;
  return line;
}

// A line whose key has its fill of lanes is passed over, and keeps its place.
Batcher::Line* Batcher::NextLine() const {
  for (const Share* share : turns_) {
    for (Line* line : share->turns) {
      const Ticket& next = line->waiting.front().ticket;
      if (line->queue->running >= (next.serial ? 1 : kMostRunningPerKey)) continue;
      return Fits(next, {}) ? line : nullptr;
    }
  }
  return nullptr;
}

void Batcher::EndTurn(Line& line) {
  SendToBack(line.share->turns, &line);
  SendToBack(turns_, line.share);
}

bool Batcher::Fits(const Ticket& ticket, const std::vector<Waiting>& batch) const {
  const bool has_bytes = ticket.bytes <= limits_.bytes - running_bytes_;
  if (batch.empty()) return has_bytes || running_bytes_ == 0;
  if (!has_bytes || ticket.serial || std::ssize(batch) >= limits_.jobs) return false;
  int64_t width = ticket.width;
  for (const Waiting& each : batch) width += each.ticket.width;
  return width <= limits_.width;
}

void Batcher::Fill(Line& line, absl::Time now, Decision& decision) {
  const size_t before = decision.batch.size();
  const absl::Time end = now + line.queue->last_took * kMargin;
  const Ticket& last = line.waiting.back().ticket;
  const int64_t count = std::ssize(line.waiting);
  const bool crowded = count > limits_.jobs || count * last.width > limits_.width;
  const absl::Time cutoff = crowded && last.deadline > end ? end : now;
  for (; !line.waiting.empty(); line.waiting.pop_front()) {
    Waiting& next = line.waiting.front();
    const bool wanted = IsWanted(next, cutoff);
    if (wanted && !Fits(next.ticket, decision.batch)) break;
    if (wanted) running_bytes_ += next.ticket.bytes;
    Uncount(line, next.ticket);
    (wanted ? decision.batch : decision.dropped).push_back(std::move(next));
  }
  if (decision.batch.size() == before) return;
  Share& share = *line.share;
  share.time_taken = share.time_taken * kFading + (now - std::exchange(share.last_served, now));
  share.jobs_taken =
      share.jobs_taken * kFading + static_cast<double>(decision.batch.size() - before);
}

void Batcher::Uncount(const Line& line, const Ticket& ticket) {
  --line.share->jobs;
  --queued_jobs_;
  queued_bytes_ -= ticket.bytes;
}

void Batcher::Settle(Line& line) {
  if (!line.waiting.empty()) return;
  Share& share = *line.share;
  std::erase(line.queue->lines, &line);
  if (line.queue->lines.empty() && line.queue->running == 0) queues_.erase(line.key);
  std::erase(share.turns, &line);
  share.lines.erase(share.lines.find(line.key));
  if (!share.lines.empty()) return;
  std::erase(turns_, &share);
  shares_.erase(shares_.find(share.principal));
}

}  // namespace sparsewire
