#include "server/scheduler/worker_pool.h"

#include <utility>

namespace sparsewire {

WorkerPool::~WorkerPool() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_.notify_all();
}

void WorkerPool::Run(absl::AnyInvocable<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  work_.notify_one();
  if (tasks_.size() <= idle_ || threads_.size() == most_threads_ || stopping_) return;
  threads_.emplace_back([this] {
    while (absl::AnyInvocable<void()> next = Next()) next();
  });
}

absl::AnyInvocable<void()> WorkerPool::Next() {
  std::unique_lock lock(mutex_);
  ++idle_;
  while (tasks_.empty() && !stopping_) work_.wait(lock);
  --idle_;
  if (tasks_.empty()) return nullptr;
  absl::AnyInvocable<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

}  // namespace sparsewire
