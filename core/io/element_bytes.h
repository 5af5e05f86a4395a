// Elements as the bytes of a binary file, and back, with no copy where none is needed.
#pragma once

#include "absl/strings/cord.h"
#include "core/elements.h"

namespace sparsewire {

// Shares `bytes` if they are aligned for `dtype`, and copies them if not.
Elements AlignedElements(DType dtype, const Buffer& bytes);

// Keeps the memory of `elements` alive, unless they are borrowed.
absl::Cord SharedBytes(const Elements& elements);

}  // namespace sparsewire
