// How a thread goes through its part of a product with a window. Images keep a pixel's channels
// together, but an entry of a sparse matrix meets one channel of many pixels. So a few pixels at a
// time are turned, in the first-level cache, until each channel is a vector.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/positions.h"
#include "kernels/window.h"

namespace sparsewire::cpu {

inline constexpr int kTilePixels = 32;
inline constexpr int kTileChannels = 128;  // 16 KiB of f32.
inline constexpr int kStripeRows = 256;    // Which all use what has been turned.

// One channel of a tile's pixels.
template <typename T>
struct alignas(64) Line {
  std::array<T, kTilePixels> at;
};

// Some rows of the blocks of one group.
struct Stripe {
  int32_t group;
  int32_t first_row;
  int32_t rows;

  static int64_t CountIn(const Window& x) { return x.groups * DivideUp(x.block_rows, kStripeRows); }

  Stripe(const Window& x, int64_t index)
      : group(static_cast<int32_t>(index % x.groups)),
        first_row(static_cast<int32_t>(index / x.groups * kStripeRows)),
        rows(std::min(kStripeRows, x.block_rows - first_row)) {}

  // The channel of the result that its first row adds to.
  int32_t first_channel(const Window& x) const { return group * x.block_rows + first_row; }
};

// What one tap of some pixels meets. A pixel that skips the tap has zeros.
template <typename X>
class Tile {
 public:
  // Returns whether any pixel takes the tap.
  bool Aim(const Window& x, Pixel pixel, int pixels, int32_t group, int32_t tap) {
    sources_.fill(nullptr);
    for (int i = 0; i < pixels; ++i, pixel = x.After(pixel)) {
      const int32_t source = x.Source(pixel, tap);
      if (source >= 0) sources_[i] = x.Channels<X>(source, group);
    }
    for (int i = 0; i < kTilePixels; ++i) skips_.at[i] = sources_[i] == nullptr ? 1 : 0;
    return std::ranges::count(sources_, nullptr) < kTilePixels;
  }

  // From here on, `column` of the matrix meets `channel` of the group.
  void MoveTo(int32_t channel, int32_t column) {
    first_channel_ = channel;
    first_column_ = column;
    turned_.fill(false);
  }

  // 1 for those, and else 0. An infinite factor would make NaN of their zeros.
  const Line<Sum<X>>& skips() const { return skips_; }

  // A channel is turned when it is first asked for, since a sparse matrix may ask for few.
  const Line<Sum<X>>& Meeting(int32_t column) {
    const int32_t index = column - first_column_;
    if (!turned_[index]) Turn(index);
    return lines_[index];
  }

 private:
  void Turn(int32_t index) {
    for (int i = 0; i < kTilePixels; ++i) {
      const X* source = sources_[i];
      lines_[index].at[i] = source != nullptr ? Cast<Sum<X>>(source[first_channel_ + index]) : 0;
    }
    turned_[index] = true;
  }

  std::array<Line<Sum<X>>, kTileChannels> lines_;
  Line<Sum<X>> skips_;
  std::array<const X*, kTilePixels> sources_ = {};
  std::array<bool, kTileChannels> turned_ = {};
  int32_t first_channel_ = 0;
  int32_t first_column_ = 0;
};

// The entries of one row that meet a tile.
struct Run {
  int32_t index;  // Of the row in its stripe.
  int32_t row;    // In the matrix.
  int64_t begin;
  int64_t end;
};

// Calls `visit(run, tile)` until each entry of a stripe has met `pixels` of the window's columns.
template <typename X>
void Walk(const Positions& a, const Window& x, Stripe stripe, int32_t first, int pixels,
          auto visit) {
  Tile<X> tile;
  std::array<int64_t, kStripeRows> next;  // NOLINT(*-member-init): each tap sets those it reads.
  for (int32_t tap = 0; tap < x.taps(); ++tap) {
    if (!tile.Aim(x, x.PixelOf(first), pixels, stripe.group, tap)) continue;
    const Window::Block block = x.BlockOf(stripe.group, tap);
    const int32_t first_row = block.row + stripe.first_row;
    for (int32_t i = 0; i < stripe.rows; ++i) next[i] = a.Find(first_row + i, block.column);

    for (int32_t channel = 0; channel < x.block_columns;) {
      tile.MoveTo(channel, block.column + channel);
      channel += std::min(kTileChannels, x.block_columns - channel);
      for (int32_t i = 0; i < stripe.rows; ++i) {
        Run run = {i, first_row + i, next[i], next[i]};
        const int64_t row_end = a.RowStart(run.row + 1);
        while (run.end < row_end && a.Column(run.row, run.end) < block.column + channel) ++run.end;
        if (run.end > run.begin) visit(run, tile);
        next[i] = run.end;
      }
    }
  }
}

}  // namespace sparsewire::cpu
