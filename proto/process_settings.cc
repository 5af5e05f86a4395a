#include "proto/process_settings.h"

#include <malloc.h>

#include "absl/synchronization/mutex.h"
#include "core/sizes.h"

namespace sparsewire {

void TuneProcessForCalls() {
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 256 * kMiB);
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace sparsewire
