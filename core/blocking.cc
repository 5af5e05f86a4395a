#include "core/blocking.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/cast.h"
#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

constexpr int64_t kLinesPerTask = 256;

}  // namespace

Array FindBlocks(const CanonicalCsr& csr, const std::vector<int64_t>& block_shape) {
  const int64_t height = block_shape[0];
  const int64_t lines = csr.rows() / height;
  // The blocks of a line are worked out in the place of its entries, and then moved together.
  const Elements scratch = CopyOf(csr.array().column_indices);
  int32_t* const columns = scratch.buffer().As<int32_t>().data();
  std::vector<int32_t> offsets(lines + 1);
  ParallelFor(lines, kLinesPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      int32_t* const first = columns + csr.offsets()[line * height];
      int32_t* const last = columns + csr.offsets()[(line + 1) * height];
      for (int32_t& column : std::span(first, last)) column /= static_cast<int32_t>(block_shape[1]);
      std::sort(first, last);
      offsets[line + 1] = static_cast<int32_t>(std::unique(first, last) - first);
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<int32_t> block_columns(offsets.back());
  for (int64_t line = 0; line < lines; ++line) {
    std::copy_n(columns + csr.offsets()[line * height], offsets[line + 1] - offsets[line],
                block_columns.begin() + offsets[line]);
  }
  return {.format = Format::kBsr,
          .shape = csr.array().shape,
          .offsets = Elements::Own(std::move(offsets)),
          .column_indices = Elements::Own(std::move(block_columns)),
          .block_shape = block_shape};
}

absl::Status FillBlocks(const CanonicalCsr& csr, Array& blocks) {
  const int64_t count = SaturatingProduct(blocks.column_indices.size(), blocks.block_size());
  if (count > kMaxExtent) {
    return Error(reason::kTooLarge, "blocks of ", ShapeText(blocks.block_shape), " would hold ",
                 count, " values, but a matrix has at most ", kMaxExtent, " entries");
  }
  const int64_t height = blocks.block_shape[0];
  const int64_t width = blocks.block_shape[1];
  const int64_t size = SizeOf(csr.dtype());
  const Buffer values = Buffer::Allocate(count * size);
  std::memset(values.data(), 0, values.size());
  const std::span<const int32_t> block_columns = blocks.column_indices.As<int32_t>();
  ParallelFor(csr.rows(), kLinesPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      int64_t block = blocks.offsets.IndexAt(row / height);
      for (int64_t entry = csr.offsets()[row]; entry < csr.offsets()[row + 1]; ++entry) {
        const int64_t column = csr.column_indices()[entry];
        while (block_columns[block] != column / width) ++block;
        const int64_t at = (block * height + row % height) * width + column % width;
        std::memcpy(values.data() + at * size, csr.values().data() + entry * size, size);
      }
    }
  });
  blocks.values = {csr.dtype(), values};
  return absl::OkStatus();
}

}  // namespace sparsewire
