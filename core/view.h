// Strided views of dense matrices. Free of Abseil, so that CUDA files can include it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/dtype.h"
#include "core/shapes.h"
#include "core/sizes.h"

namespace sparsewire {

// Maps (row, column) to an offset in elements. Row-major, column-major, a leading dimension, a
// transposed view and a stride-0 broadcast are all this one case. Strides are never negative.
struct Layout {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 0;

  static constexpr Layout RowMajor(int64_t rows, int64_t columns) {
    return {rows, columns, columns, 1};
  }
  static constexpr Layout ColumnMajor(int64_t rows, int64_t columns) {
    return {rows, columns, 1, rows};
  }
  static constexpr Layout In(Order order, MatrixShape shape) {
    const int64_t leading = shape.LeadingDimension(order);
    return order == Order::kRowMajor ? Layout{shape.rows, shape.columns, leading, 1}
                                     : Layout{shape.rows, shape.columns, 1, leading};
  }

  constexpr MatrixShape shape() const { return {rows, columns}; }

  constexpr int64_t Offset(int64_t row, int64_t column) const {
    return row * row_stride + column * column_stride;
  }
  constexpr Layout Transposed() const { return {columns, rows, column_stride, row_stride}; }

  constexpr int64_t size() const { return shape().size(); }

  // How many elements of memory the layout reaches over, gaps included.
  constexpr int64_t reach() const {
    if (size() == 0) return 0;
    return SaturatingSum(SaturatingProduct(rows - 1, row_stride),
                         SaturatingProduct(columns - 1, column_stride), 1);
  }

  // Whether the elements lie row after row with no gaps. A contiguous vector is in both orders.
  constexpr bool IsRowMajor() const {
    return (columns <= 1 || column_stride == 1) && (rows <= 1 || row_stride == columns);
  }
  constexpr bool IsColumnMajor() const { return Transposed().IsRowMajor(); }

  friend constexpr bool operator==(const Layout&, const Layout&) = default;
};

// Such as Eigen's types, which have data() and size() but need not be one contiguous column.
template <typename T>
concept HasStrides = requires(T matrix) {
  matrix.outerStride();
};

// A dense matrix in memory that something else owns. A vector is a matrix of one column.
template <typename Byte>
struct BasicView {
  template <typename T>
  using Pointee = std::conditional_t<std::is_const_v<Byte>, const T, T>;

  Byte* data = nullptr;
  DType dtype = DType::kF32;
  Layout layout;

  constexpr BasicView() = default;
  constexpr BasicView(Byte* data, DType dtype, Layout layout)
      : data(data), dtype(dtype), layout(layout) {}

  template <Element T>
  BasicView(T* elements, Layout layout)
      : BasicView(reinterpret_cast<Byte*>(elements), kDTypeOf<T>, layout) {}

  // A std::vector, an array or a span, seen as a vector.
  template <typename Range>
  requires requires(Range range) {
    static_cast<Pointee<void>*>(range.data());
  } &&(!HasStrides<Range>)
      // NOLINTNEXTLINE(google-explicit-constructor,bugprone-forwarding-reference-overload)
      BasicView(Range&& range)
      : BasicView(range.data(), Layout::RowMajor(static_cast<int64_t>(range.size()), 1)) {
  }

  // A mutable view is also a constant one.
  template <std::same_as<std::byte> Mutable>
  constexpr BasicView(const BasicView<Mutable>& view)  // NOLINT(google-explicit-constructor)
      : BasicView(view.data, view.dtype, view.layout) {}

  // Of the elements alone, without any gaps.
  constexpr int64_t bytes() const { return layout.size() * SizeOf(dtype); }
  constexpr int64_t rows() const { return layout.rows; }
  constexpr int64_t columns() const { return layout.columns; }

  // T must be the type of `dtype`.
  template <typename T>
  constexpr Pointee<T>& At(int64_t row, int64_t column) const {
    return reinterpret_cast<Pointee<T>*>(data)[layout.Offset(row, column)];
  }

  constexpr BasicView Transposed() const { return {data, dtype, layout.Transposed()}; }

  constexpr BasicView Rows(int64_t first, int64_t count) const {
    return Transposed().Columns(first, count).Transposed();
  }

  constexpr BasicView Columns(int64_t first, int64_t count) const {
    const Layout part = {layout.rows, count, layout.row_stride, layout.column_stride};
    if (part.size() == 0) return {data, dtype, part};
    return {data + layout.Offset(0, first) * SizeOf(dtype), dtype, part};
  }
};

using View = BasicView<const std::byte>;
using MutableView = BasicView<std::byte>;

// Whether one memcpy moves each element of `from` to its place in `to`.
constexpr bool AreAlikeAndContiguous(const Layout& from, const Layout& to) {
  return (from.IsRowMajor() && to.IsRowMajor()) || (from.IsColumnMajor() && to.IsColumnMajor());
}

// Copies between views of one shape and dtype in host memory.
void CopyElements(View from, MutableView to);

}  // namespace sparsewire
