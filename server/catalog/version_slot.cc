#include "server/catalog/version_slot.h"

#include <utility>

#include "core/error.h"

namespace sparsewire {

MatrixHandle VersionSlot::Peek() const {
  const std::lock_guard lock(mutex_);
  return matrix_;
}

absl::StatusOr<MatrixHandle> VersionSlot::Load(
    absl::FunctionRef<absl::StatusOr<MatrixHandle>()> load) {
  Touch();
  // Outlives the lock, since it is the only handle on its copy if a Fill came first.
  absl::StatusOr<MatrixHandle> loaded;
  std::unique_lock lock(mutex_);
  if (matrix_ == nullptr && loading_) {
    load_ended_.wait(lock, [this] { return !loading_; });
    if (matrix_ == nullptr) RETURN_IF_ERROR(last_load_);
  }
  // A waiter loads for itself if the version was unloaded again before it woke.
  if (matrix_ != nullptr) return matrix_;
  loading_ = true;
  lock.unlock();
  loaded = CatchBadAlloc(load);
  lock.lock();
  loading_ = false;
  load_ended_.notify_all();
  if (matrix_ != nullptr) return matrix_;
  last_load_ = loaded.status();
  if (loaded.ok()) matrix_ = *loaded;
  return loaded;
}

MatrixHandle VersionSlot::Fill(const MatrixHandle& matrix) {
  const std::lock_guard lock(mutex_);
  if (matrix_ == nullptr) matrix_ = matrix;
  return matrix_;
}

bool VersionSlot::damaged() const {
  const std::lock_guard lock(mutex_);
  return absl::IsDataLoss(last_load_);
}

void VersionSlot::NoteMended() {
  const std::lock_guard lock(mutex_);
  last_load_ = absl::OkStatus();
}

int64_t VersionSlot::IdleBytes() const {
  const std::lock_guard lock(mutex_);
  return LoadedVersion::IsOnlyUser(matrix_) ? matrix_->counted_bytes() : 0;
}

MatrixHandle VersionSlot::TakeIfIdle() {
  const std::lock_guard lock(mutex_);
  return LoadedVersion::IsOnlyUser(matrix_) ? std::move(matrix_) : nullptr;
}

}  // namespace sparsewire
