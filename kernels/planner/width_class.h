#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/sizes.h"

namespace sparsewire {

// Widths of x that share one choice of kernel.
struct WidthClass {
  int64_t least;
  int64_t most;
  int64_t timed;  // Unless the workspace cannot hold so many columns.
};

inline constexpr std::array<WidthClass, 7> kWidthClasses = {{{1, 1, 1},
                                                             {2, 4, 4},
                                                             {5, 8, 8},
                                                             {9, 16, 16},
                                                             {17, 32, 32},
                                                             {33, 64, 64},
                                                             {65, kMaxExtent, 128}}};

// A position in kWidthClasses.
constexpr size_t ClassOf(int64_t width) {
  size_t i = 0;
  while (i + 1 < kWidthClasses.size() && width > kWidthClasses[i].most) ++i;
  return i;
}

}  // namespace sparsewire
