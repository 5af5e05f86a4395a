#include "core/io/four_axes.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace sparsewire {
namespace {

// Transposes each of the row-major matrices that follow each other in `elements`.
Elements EachTransposed(const Elements& elements, MatrixShape each) {
  if (elements.empty() || each.rows == 1 || each.columns == 1) return elements;
  const DType dtype = elements.dtype();
  const Buffer result = Buffer::Allocate(elements.bytes());
  for (int64_t at = 0; at < elements.bytes(); at += each.size() * SizeOf(dtype)) {
    CopyElements({elements.data() + at, dtype, Layout::In(Order::kRowMajor, each)},
                 {result.data() + at, dtype, Layout::In(Order::kColumnMajor, each)});
  }
  return {dtype, result};
}

}  // namespace

absl::StatusOr<FoldedArray> Fold(Tensor tensor, FourAxes meaning) {
  const std::vector<int64_t>& shape = tensor.shape;
  const bool filter = meaning == FourAxes::kFilter;
  if (shape.size() < 4 || meaning == FourAxes::kRefused) {
    ASSIGN_OR_RETURN(Array array, DenseArrayOf(std::move(tensor)));
    return FoldedArray{std::move(array)};
  }
  if (shape.size() > 4) {
    return Error(reason::kInvalidFile, "the array has ", shape.size(), " extents, but ",
                 filter ? "a matrix has 2, a batch 3 and a filter 4" : "images have 4");
  }
  const int64_t folded = SaturatingProduct(shape[1], shape[2], filter ? shape[3] : 1);
  if (std::max(folded, std::ranges::max(shape)) > kMaxExtent) {
    return Error(reason::kTooLarge, "the array is ", ShapeText(shape),
                 ", but neither an extent nor ", filter ? "R S C" : "H W", " may be more than ",
                 kMaxExtent);
  }
  Array array = filter ? Array{.shape = {shape[0], folded}}
                       : Array{.shape = {folded, shape[3]}, .batch = shape[0]};
  array.values = std::move(tensor.elements);
  return FoldedArray{std::move(array), {{shape[0], shape[1], shape[2], shape[3]}}};
}

std::array<int64_t, 4> ExtentsWithChannelsLast(const std::vector<int64_t>& shape) {
  return {shape[0], shape[2], shape[3], shape[1]};
}

std::vector<int64_t> ShapeWithChannelsFirst(const std::array<int64_t, 4>& extents) {
  return {extents[0], extents[3], extents[1], extents[2]};
}

Tensor ChannelsLast(const Tensor& filter) {
  const auto [k, r, s, c] = ExtentsWithChannelsLast(filter.shape);
  return {{k, r, s, c}, EachTransposed(filter.elements, {c, SaturatingProduct(r, s)})};
}

Tensor ChannelsFirst(const Tensor& filter) {
  const std::vector<int64_t>& shape = filter.shape;
  return {ShapeWithChannelsFirst({shape[0], shape[1], shape[2], shape[3]}),
          EachTransposed(filter.elements, {SaturatingProduct(shape[1], shape[2]), shape[3]})};
}

}  // namespace sparsewire
