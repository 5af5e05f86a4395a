#pragma once

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

#include "core/sizes.h"

namespace sparsewire {

// The machine's memory, or the container's share of it. Default budgets are taken from this.
inline int64_t HostMemoryBytes() {
  const int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  int64_t limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(limit, physical) : physical;
}

// For programs that move many messages. By default glibc hands gRPC's freed buffers back to the
// kernel, and faults them in again for the next call.
inline void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 256 * kMiB);
}

}  // namespace sparsewire
