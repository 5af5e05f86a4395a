#pragma once

#include <unistd.h>

#include <cstdint>

namespace sparsewire {

// The machine's physical memory, from which default budgets are taken.
inline int64_t HostMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

}  // namespace sparsewire
