// The filters and images of convolutions, which have four axes in a file and are matrices here.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/tensor.h"

namespace sparsewire {

// What a reader takes a tensor of four axes for.
enum class FourAxes : uint8_t {
  kRefused,
  kFilter,  // [K, R, S, C], as the matrix [K, R S C].
  kImages,  // [N, H, W, C], as a batch of N items of [H W, C].
};

struct FoldedArray {
  Array array;
  std::optional<std::array<int64_t, 4>> extents;  // If it had four axes. The channels are last.
};

// Goes by the shape alone, so the elements may come later. With fewer axes, it is DenseArrayOf.
absl::StatusOr<FoldedArray> Fold(Tensor tensor, FourAxes meaning);

// From PyTorch's [K, C, R, S] to [K, R, S, C], and back.
std::array<int64_t, 4> ExtentsWithChannelsLast(const std::vector<int64_t>& shape);
std::vector<int64_t> ShapeWithChannelsFirst(const std::array<int64_t, 4>& extents);
Tensor ChannelsLast(const Tensor& filter);
Tensor ChannelsFirst(const Tensor& filter);

}  // namespace sparsewire
