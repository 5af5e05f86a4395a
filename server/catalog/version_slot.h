#pragma once

#include <condition_variable>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/catalog/loaded_version.h"

namespace sparsewire {

// The place in memory of one version, which at most one caller loads at a time. Thread-safe.
class VersionSlot {
 public:
  // Null unless loaded. Never waits for a load.
  MatrixHandle Peek() const;

  // Calls `load` unless the version is loaded or being loaded. Those who wait for a load share its
  // outcome; after a failure the next caller tries again.
  absl::StatusOr<MatrixHandle> Load(absl::FunctionRef<absl::StatusOr<MatrixHandle>()> load);

  // Takes `matrix` unless the version is loaded already. Returns the one that the slot now holds.
  MatrixHandle Fill(const MatrixHandle& matrix);

  // Whether the last load found the stored copy damaged, and nothing has filled the slot since.
  bool damaged() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable load_ended_;
  MatrixHandle matrix_;
  absl::Status last_load_;
  bool idle_ = true;
};

}  // namespace sparsewire
