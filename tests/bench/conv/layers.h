#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/conv_shape.h"

namespace sparsewire::bench {

// A square filter with `same` padding, on square images.
struct Layer {
  int64_t size;
  int64_t channels;
  int64_t filters;
  int64_t taps = 1;
  int64_t stride = 1;

  // Such as "56x56-64-256", "56x56-64-64-3x3" and "56x56-128-128-3x3-s2".
  std::string name() const;
  ConvShape Shape(int64_t images) const;
};

// Each distinct 1 x 1 and 3 x 3 layer of ResNet-50 v1.5, on images of 224 x 224.
std::vector<Layer> ResNet50Layers();

}  // namespace sparsewire::bench
