#include "server/catalog/version_slot.h"

namespace sparsewire {

MatrixHandle VersionSlot::Peek() const {
  const std::lock_guard lock(mutex_);
  return matrix_;
}

absl::StatusOr<MatrixHandle> VersionSlot::Load(
    absl::FunctionRef<absl::StatusOr<MatrixHandle>()> load) {
  // Outlives the lock, since it is the only handle on its copy if a Fill came first.
  absl::StatusOr<MatrixHandle> loaded;
  std::unique_lock lock(mutex_);
  if (matrix_ != nullptr) return matrix_;
  if (idle_) {
    idle_ = false;
    lock.unlock();
    loaded = load();
    lock.lock();
    idle_ = true;
    last_load_ = loaded.status();
    if (loaded.ok() && matrix_ == nullptr) matrix_ = *loaded;
    load_ended_.notify_all();
  }
  load_ended_.wait(lock, [this] { return idle_; });
  if (matrix_ == nullptr) return last_load_;
  return matrix_;
}

MatrixHandle VersionSlot::Fill(const MatrixHandle& matrix) {
  const std::lock_guard lock(mutex_);
  if (matrix_ == nullptr) matrix_ = matrix;
  return matrix_;
}

bool VersionSlot::damaged() const {
  const std::lock_guard lock(mutex_);
  return matrix_ == nullptr && absl::IsDataLoss(last_load_);
}

}  // namespace sparsewire
