#pragma once

#include <malloc.h>
#include <unistd.h>

#include <cstdint>

#include "core/sizes.h"

namespace sparsewire {

// The machine's physical memory, from which default budgets are taken.
inline int64_t HostMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

// For programs that move many messages. By default glibc hands gRPC's freed buffers back to the
// kernel, and faults them in again for the next call.
inline void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 256 * kMiB);
}

}  // namespace sparsewire
