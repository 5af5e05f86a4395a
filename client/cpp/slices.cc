#include "client/cpp/slices.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/cast.h"
#include "core/dense.h"

namespace sparsewire {
namespace {

// `dense` with its strides spelt out, so that they outlast a change of its extents, and with its
// values starting `skipped` elements later.
Array Advanced(const Array& dense, int64_t skipped) {
  Array rest = dense;
  const Layout layout = LayoutOf(dense);
  rest.strides = {layout.row_stride, layout.column_stride};
  rest.strides.resize(dense.shape.size());
  if (dense.batch) rest.batch_stride = BatchStrideOf(dense);
  if (ReachOf(dense) > 0) rest.values = dense.values.Slice(skipped, dense.values.size() - skipped);
  return rest;
}

Array SparseItems(const Array& sparse, Run items) {
  const int64_t block = sparse.block_size();
  const int64_t each = sparse.values.size() / block / sparse.items();
  const auto start = [&](int64_t item) {
    return sparse.batch_offsets.empty() ? item * each : sparse.batch_offsets.IndexAt(item);
  };
  const Run entries = {start(items.first), start(items.end()) - start(items.first)};
  const int64_t offsets = OffsetsPerItem(sparse);

  Array part = {.format = sparse.format,
                .shape = sparse.shape,
                .values = sparse.values.Slice(entries.first * block, entries.count * block),
                .offsets = sparse.offsets.Slice(items.first * offsets, items.count * offsets),
                .block_shape = sparse.block_shape,
                .padded = sparse.padded};
  for (auto indices : {&Array::row_indices, &Array::column_indices}) {
    if ((sparse.*indices).empty()) continue;
    part.*indices = (sparse.*indices).Slice(entries.first, entries.count);
  }
  if (!sparse.entries.empty()) {
    part.entries.assign(sparse.entries.begin() + items.first, sparse.entries.begin() + items.end());
  }
  if (!sparse.batch_offsets.empty()) {
    std::vector<int64_t> starts(items.count + 1);
    for (int64_t i = 0; i <= items.count; ++i) starts[i] = start(items.first + i) - entries.first;
    part.batch_offsets = Elements::Own(std::move(starts));
  }
  return part;
}

int64_t DistinctElements(const Array& dense) {
  return SaturatingProduct(WithoutRepeats(LayoutOf(dense)).size(), dense.held_items());
}

Array Packed(const Array& dense) {
  const DType dtype = dense.dtype();
  const int64_t width = SizeOf(dtype);
  const Layout from = WithoutRepeats(LayoutOf(dense));
  const Layout to = from.row_stride < from.column_stride
                        ? Layout::ColumnMajor(from.rows, from.columns)
                        : Layout::RowMajor(from.rows, from.columns);
  Buffer memory = Buffer::Allocate(DistinctElements(dense) * width);
  for (int64_t item = 0; item < dense.held_items(); ++item) {
    CopyElements({dense.values.data() + item * BatchStrideOf(dense) * width, dtype, from},
                 {memory.data() + item * to.size() * width, dtype, to});
  }
  Array packed = {.shape = dense.shape,
                  .strides = {from.row_stride == 0 ? 0 : to.row_stride,
                              from.column_stride == 0 ? 0 : to.column_stride},
                  .values = Elements(dtype, std::move(memory)),
                  .batch = dense.batch,
                  .row_labels = dense.row_labels,
                  .column_labels = dense.column_labels};
  packed.strides.resize(dense.shape.size());
  if (dense.batch_stride == 0) packed.batch_stride = 0;
  return packed;
}

}  // namespace

Array ItemsOf(const Array& array, Run items) {
  if (!array.batch || items.count == array.batch) return array;
  Array part = array.batch_stride == 0 ? array
               : array.format == Format::kDense
                   ? Advanced(array, items.first * BatchStrideOf(array))
                   : SparseItems(array, items);
  part.batch = items.count;
  return part;
}

Array ColumnsOf(const Array& dense, Run columns) {
  if (columns.count == dense.columns()) return dense;
  Array part = Advanced(dense, LayoutOf(dense).Offset(0, columns.first));
  part.shape[1] = columns.count;
  return part;
}

Array RowsOf(const Array& dense, Run rows) {
  Array part = Advanced(dense, LayoutOf(dense).Offset(rows.first, 0));
  part.shape[0] = rows.count;
  return part;
}

Array AsRow(Array vector) {
  if (vector.columns() != 1) return vector;
  vector.strides = {0, LayoutOf(vector).row_stride};
  vector.shape = {1, vector.rows()};
  std::swap(vector.row_labels, vector.column_labels);
  return vector;
}

Array WithoutLabels(Array array) {
  array.row_labels.reset();
  array.column_labels.reset();
  return array;
}

Array WithoutGaps(const Array& array) {
  if (array.format != Format::kDense) return array;
  if (ReachOf(array) > DistinctElements(array)) return Packed(array);
  Array trimmed = array;
  trimmed.values = array.values.Slice(0, ReachOf(array));
  return trimmed;
}

int64_t BytesToSend(const Array& array) {
  if (array.format != Format::kDense) return array.bytes();
  return std::min(ReachOf(array), DistinctElements(array)) * SizeOf(array.dtype()) +
         array.label_bytes();
}

Array Owned(const Array& array) {
  Array owned = WithoutGaps(array);
  for (Elements* part : {&owned.values, &owned.offsets, &owned.row_indices, &owned.column_indices,
                         &owned.batch_offsets, &owned.meta}) {
    if (part->borrowed()) *part = CopyOf(*part);
  }
  return owned;
}

Layout WithoutRepeats(Layout layout) {
  if (layout.row_stride == 0) layout.rows = std::min<int64_t>(layout.rows, 1);
  if (layout.column_stride == 0) layout.columns = std::min<int64_t>(layout.columns, 1);
  return layout;
}

}  // namespace sparsewire
