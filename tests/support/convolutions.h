// Convolutions made from a seed, and their results by a direct loop that shares no code with the
// kernels.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/canonical_csr.h"
#include "core/conv_geometry.h"
#include "core/dense.h"

namespace sparsewire {

// Small, and with any stride, padding, dilation, groups and mode. Some state their output size.
// Each group has a multiple of `channel_step` channels.
ConvShape RandomConvShape(uint64_t seed, int64_t channel_step = 1);

// Of a square filter.
ConvShape ConvShapeOf(const std::array<int64_t, 4>& x, int64_t filters, int64_t side,
                      ConvGeometry geometry = {});

// What states that shape in full.
ConvGeometry GeometryOf(const ConvShape& shape);

std::string TextOf(const ConvShape& shape);

// Images are row-major, with a row for each pixel.
struct ConvCase {
  ConvCase(const ConvShape& shape, CanonicalCsr filter, DType images, uint64_t seed = 0);

  // Holds an answer to the promise about products. It is row-major images, or for wgrad a vector
  // with an element for each entry of the filter.
  absl::Status Verify(ConvKind kind, View answer) const;

  // The window on x, written out. There is one group.
  Dense Unfolded() const;

  ConvShape shape;
  CanonicalCsr filter;
  Dense x;
  Dense dy;
};

}  // namespace sparsewire
