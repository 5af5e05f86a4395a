// The pattern of a matrix as pixels, and as characters.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/structure.h"

namespace sparsewire::cli {

struct Drawing {
  int64_t height = 0;
  int64_t width = 0;
  // Row after row. 0 where there is no entry; otherwise from 1, where they are thinnest, to 255.
  std::vector<uint8_t> shades;
};

// Draws the picture of a matrix in its proportions, with `size`
// pixels on its longer side. `picture` has no more than that many cells a side. The shade follows
// the logarithm of the density, so that a lone entry shows beside a full block.
Drawing Draw(const Picture& picture, MatrixShape shape, int64_t size);

// In a frame. A character is about twice as high as it is wide, so it stands for two pixels.
std::string DrawingText(const Drawing& drawing, absl::string_view indent);

}  // namespace sparsewire::cli
