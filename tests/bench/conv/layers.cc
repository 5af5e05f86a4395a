#include "tests/bench/conv/layers.h"

#include "absl/strings/str_cat.h"
#include "core/conv_geometry.h"

namespace sparsewire::bench {

std::string Layer::name() const {
  return absl::StrCat(size, "x", size, "-", channels, "-", filters, taps == 3 ? "-3x3" : "",
                      stride == 2 ? "-s2" : "");
}

ConvShape Layer::Shape(int64_t images) const {
  return *CheckConvShape({images, size, size, channels}, {filters, taps * taps * channels},
                         {.stride = {stride, stride}, .same_padding = true});
}

std::vector<Layer> ResNet50Layers() {
  std::vector<Layer> layers = {{56, 64, 64}};
  for (int64_t size = 56, width = 64; size >= 7; size /= 2, width *= 2) {
    // The first block of a stage halves the images, and so does its shortcut.
    if (size < 56) {
      layers.insert(layers.end(), {{2 * size, 2 * width, width},
                                   {2 * size, width, width, 3, 2},
                                   {2 * size, 2 * width, 4 * width, 1, 2}});
    }
    layers.insert(layers.end(),
                  {{size, 4 * width, width}, {size, width, width, 3}, {size, width, 4 * width}});
  }
  return layers;
}

}  // namespace sparsewire::bench
