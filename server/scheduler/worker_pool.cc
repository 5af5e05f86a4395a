#include "server/scheduler/worker_pool.h"

#include <system_error>

namespace sparsewire {

WorkerPool::~WorkerPool() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_.notify_all();
}

void WorkerPool::Run(Task task, const std::string& principal) {
  const std::lock_guard lock(mutex_);
  const auto share = shares_.try_emplace(principal).first;
  if (share->second.started == most_of_one_principal_) {
    return share->second.held_back.push_back(std::move(task));
  }
  ++share->second.started;
  ready_.emplace_back(std::move(task), share);
  work_.notify_one();
  if (ready_.size() <= idle_ || threads_.size() == most_threads_ || stopping_) return;
  try {
    threads_.emplace_back([this] { Serve(); });
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;  // Otherwise the task waits for one of those.
  }
}

void WorkerPool::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    while (ready_.empty() && !stopping_) work_.wait(lock);
    --idle_;
    if (ready_.empty()) return;
    auto [task, share] = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    if (std::deque<Task>& held_back = share->second.held_back; !held_back.empty()) {
      ready_.emplace_back(std::move(held_back.front()), share);
      held_back.pop_front();
    } else if (--share->second.started == 0) {
      shares_.erase(share);
    }
  }
}

}  // namespace sparsewire
