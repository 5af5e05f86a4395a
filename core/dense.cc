#include "core/dense.h"

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

constexpr int64_t kElementsPerTask = 1 << 16;

// Copies each item to `to`, moved on by `to_stride` elements from one item to the next.
Elements CopyItems(const Dense& dense, Layout to, int64_t to_stride) {
  const DType dtype = dense.dtype();
  const Buffer copy = Buffer::Allocate(dense.size() * SizeOf(dtype));
  if (dense.size() == 0) return {dtype, copy};
  // A task takes a run of rows, which may span items.
  const int64_t grain = DivideUp(kElementsPerTask, to.columns);
  ParallelFor(dense.array().items() * to.rows, grain, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t item = begin / to.rows;
      const int64_t first = begin % to.rows;
      const int64_t count = std::min(end - begin, to.rows - first);
      const MutableView place(copy.data() + item * to_stride * SizeOf(dtype), dtype, to);
      CopyElements(dense.view(item).Rows(first, count), place.Rows(first, count));
      begin += count;
    }
  });
  return {dtype, copy};
}

Array MatrixOf(const Layout& layout, Elements values) {
  return {.shape = {layout.rows, layout.columns},
          .strides = {layout.row_stride, layout.column_stride},
          .values = std::move(values)};
}

// The layout of `items` items, each below the last, if strides can express that.
std::optional<Layout> StackedLayout(Layout item, int64_t items, int64_t batch_stride) {
  if (items > 1 && item.rows == 1) item.row_stride = batch_stride;
  if (items > 1 && SaturatingProduct(item.rows, item.row_stride) != batch_stride) return {};
  item.rows *= items;
  return item;
}

}  // namespace

Layout LayoutOf(const Array& dense) {
  Layout layout = Layout::RowMajor(dense.rows(), dense.columns());
  if (!dense.strides.empty()) layout.row_stride = dense.strides[0];
  if (dense.strides.size() == 2) layout.column_stride = dense.strides[1];
  return layout;
}

int64_t BatchStrideOf(const Array& dense) {
  return dense.batch_stride.value_or(LayoutOf(dense).reach());
}

int64_t ReachOf(const Array& dense) {
  const int64_t item = LayoutOf(dense).reach();
  if (item == 0 || dense.items() == 0) return 0;
  return SaturatingSum(SaturatingProduct(dense.items() - 1, BatchStrideOf(dense)), item);
}

absl::StatusOr<Dense> Dense::From(Array unchecked) {
  if (unchecked.format != Format::kDense) {
    return Error(reason::kInvalidField, "format is ", NameOf(unchecked.format),
                 ", but must be dense");
  }
  RETURN_IF_ERROR(CheckOutline(unchecked));
  return Dense(std::move(unchecked));
}

View Dense::view(int64_t item) const {
  const int64_t start = item == 0 || size() == 0 ? 0 : item * BatchStrideOf(array_);
  return {array_.values.data() + start * SizeOf(dtype()), dtype(), LayoutOf(array_)};
}

Dense Dense::Packed() const {
  const Layout item = Layout::RowMajor(array_.rows(), array_.columns());
  // A part of a longer buffer would keep all of that alive.
  const bool packed = LayoutOf(array_).IsRowMajor() && !array_.values.borrowed() &&
                      array_.values.size() == size() &&
                      (array_.items() <= 1 || BatchStrideOf(array_) == item.size());
  return Dense({.shape = array_.shape,
                .values = packed ? array_.values : CopyItems(*this, item, item.size()),
                .batch = array_.batch});
}

Dense Dense::Stacked() const {
  const int64_t items = array_.items();
  if (const auto layout = StackedLayout(LayoutOf(array_), items, BatchStrideOf(array_))) {
    return Dense(MatrixOf(*layout, array_.values));
  }
  return Dense(
      {.shape = {items * array_.rows(), array_.columns()}, .values = Packed().array_.values});
}

Dense Dense::SideBySide() const {
  const int64_t items = array_.items();
  const Layout item = LayoutOf(array_);
  if (const auto layout = StackedLayout(item.Transposed(), items, BatchStrideOf(array_))) {
    return Dense(MatrixOf(layout->Transposed(), array_.values));
  }
  const Layout place = {item.rows, item.columns, items * item.columns, 1};
  return Dense({.shape = {item.rows, items * item.columns},
                .values = CopyItems(*this, place, item.columns)});
}

absl::StatusOr<Dense> Dense::Repeated(int64_t batch) const {
  Array repeated = array_;
  repeated.batch = batch;
  repeated.batch_stride = 0;
  return From(std::move(repeated));
}

Array DenseView(View view) {
  return MatrixOf(view.layout, Elements::Borrow(view.dtype, view.data, view.layout.reach()));
}

}  // namespace sparsewire
