#include "client/cli/drawing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "client/cli/typography.h"
#include "core/sizes.h"

namespace sparsewire::cli {
namespace {

constexpr int kDarkest = 255;

// How many of a matrix's `extent` rows, or columns, fall in one of its `cells`. They differ by one,
// which would show as stripes if counts were drawn in place of densities.
double Span(int64_t cell, int64_t cells, int64_t extent) {
  return static_cast<double>(DivideUp((cell + 1) * extent, cells) - DivideUp(cell * extent, cells));
}

// One for each cell.
std::vector<uint8_t> Shades(const Picture& picture, MatrixShape shape) {
  const auto log_density = [&](int64_t cell) {
    return std::log(picture.counts[cell] / Span(cell / picture.columns, picture.rows, shape.rows) /
                    Span(cell % picture.columns, picture.columns, shape.columns));
  };
  std::vector<uint8_t> shades(picture.counts.size());
  if (shades.empty()) return shades;
  // The scale starts at one entry in the largest cell.
  const double least =
      -std::log(Span(0, picture.rows, shape.rows) * Span(0, picture.columns, shape.columns));
  double most = least;
  for (int64_t cell = 0; cell < std::ssize(shades); ++cell) {
    if (picture.counts[cell] > 0) most = std::max(most, log_density(cell));
  }
  for (int64_t cell = 0; cell < std::ssize(shades); ++cell) {
    if (picture.counts[cell] <= 0) continue;
    const double share = most - least > 1e-9 ? (log_density(cell) - least) / (most - least) : 1;
    shades[cell] = 1 + std::lround(share * (kDarkest - 1));
  }
  return shades;
}

}  // namespace

Drawing Draw(const Picture& picture, MatrixShape shape, int64_t size) {
  const int64_t longer = std::max({shape.rows, shape.columns, int64_t{1}});
  Drawing drawing = {.height = std::max<int64_t>(DivideUp(shape.rows * size, longer), 1),
                     .width = std::max<int64_t>(DivideUp(shape.columns * size, longer), 1)};
  drawing.shades.resize(drawing.height * drawing.width);
  const std::vector<uint8_t> cells = Shades(picture, shape);
  if (cells.empty()) return drawing;
  for (int64_t y = 0; y < drawing.height; ++y) {
    const int64_t first = y * picture.rows / drawing.height * picture.columns;
    for (int64_t x = 0; x < drawing.width; ++x) {
      drawing.shades[y * drawing.width + x] = cells[first + x * picture.columns / drawing.width];
    }
  }
  return drawing;
}

std::string DrawingText(const Drawing& drawing, absl::string_view indent) {
  constexpr std::array kBlocks = {" ", "░", "▒", "▓", "█"};
  const std::string rule = Repeated("─", drawing.width);
  std::string text = absl::StrCat(indent, "┌", rule, "┐\n");
  for (int64_t top = 0; top < drawing.height; top += 2) {
    const int64_t bottom = std::min(top + 1, drawing.height - 1);
    absl::StrAppend(&text, indent, "│");
    for (int64_t x = 0; x < drawing.width; ++x) {
      const int64_t shade = std::max(drawing.shades[top * drawing.width + x],
                                     drawing.shades[bottom * drawing.width + x]);
      text += kBlocks[DivideUp(shade * (std::ssize(kBlocks) - 1), kDarkest)];
    }
    text += "│\n";
  }
  return absl::StrCat(text, indent, "└", rule, "┘\n");
}

}  // namespace sparsewire::cli
