#include "core/recoder.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/parallel.h"
#include "core/row_grouping.h"

namespace sparsewire {
namespace {

int64_t RowsPerTask(int64_t row_length) { return DivideUp(1 << 16, row_length + 1); }

// Builds CSR from the non-zeros among what `for_each_in_row(row, take)` offers to take(column,
// value).
template <typename T>
absl::StatusOr<Array> CollectNonZeros(int64_t rows, int64_t columns, int64_t usual_length,
                                      const auto& for_each_in_row) {
  const Buffer offset_memory = Buffer::Allocate((rows + 1) * SizeOf(DType::kI32));
  const std::span<int32_t> offsets = offset_memory.As<int32_t>();
  offsets.back() = 0;
  ParallelFor(rows, RowsPerTask(usual_length), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      int32_t count = 0;
      for_each_in_row(row, [&](int64_t, T value) { count += IsZero(value) ? 0 : 1; });
      offsets[row] = count;
    }
  });
  int64_t entries = 0;
  for (int32_t& offset : offsets) entries += std::exchange(offset, static_cast<int32_t>(entries));
  RETURN_IF_ERROR(CheckNonZeroCount(entries));

  const Buffer indices = Buffer::Allocate(entries * SizeOf(DType::kI32));
  const Buffer values = Buffer::Allocate(entries * SizeOf(kDTypeOf<T>));
  ParallelFor(rows, RowsPerTask(usual_length), [&](int64_t begin, int64_t end) {
    int32_t* next_index = indices.As<int32_t>().data() + offsets[begin];
    T* next_value = values.As<T>().data() + offsets[begin];
    for (int64_t row = begin; row < end; ++row) {
      for_each_in_row(row, [&](int64_t column, T value) {
        if (IsZero(value)) return;
        *next_index++ = static_cast<int32_t>(column);
        *next_value++ = value;
      });
    }
  });
  return CsrArray(rows, columns, {DType::kI32, offset_memory}, {DType::kI32, indices},
                  {kDTypeOf<T>, values});
}

template <typename T>
void ForEachInRow(const Array& csr, int64_t row, const auto& take) {
  const std::span<const int32_t> offsets = csr.offsets.As<int32_t>();
  for (int32_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
    take(csr.column_indices.As<int32_t>()[entry], csr.values.As<T>()[entry]);
  }
}

}  // namespace

const Recoder& Recoder::Host() {
  static const Recoder host;
  return host;
}

absl::StatusOr<Array> Recoder::FromDense(View dense) const {
  return VisitValueType(dense.dtype, [&]<typename T>(T) {
    return CollectNonZeros<T>(dense.rows(), dense.columns(), dense.columns(),
                              [&](int64_t row, const auto& take) {
                                for (int64_t j = 0; j < dense.columns(); ++j)
                                  take(j, dense.At<T>(row, j));
                              });
  });
}

absl::StatusOr<Elements> Recoder::ToDense(const Array& csr) const {
  const int64_t width = csr.columns();
  const Buffer dense = Buffer::Allocate(csr.rows() * width * SizeOf(csr.dtype()));
  VisitValueType(csr.dtype(), [&]<typename T>(T) {
    ParallelFor(csr.rows(), RowsPerTask(width), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const std::span<T> line = dense.As<T>().subspan(row * width, width);
        std::ranges::fill(line, T{});
        ForEachInRow<T>(csr, row, [&](int64_t column, T value) { line[column] = value; });
      }
    });
  });
  return Elements(csr.dtype(), dense);
}

absl::StatusOr<Array> Recoder::Transpose(const Array& csr) const { return GroupByColumn(csr); }

absl::Status CheckNonZeroCount(int64_t count) {
  if (count <= kMaxExtent) return absl::OkStatus();
  return Error(reason::kTooLarge, "the array has ", count, " non-zeros, but a matrix has at most ",
               kMaxExtent, " entries");
}

Array DropZeros(const Array& csr) {
  return *VisitValueType(csr.dtype(), [&]<typename T>(T) {
    return CollectNonZeros<T>(
        csr.rows(), csr.columns(), csr.values.size() / (csr.rows() + 1),
        [&](int64_t row, const auto& take) { ForEachInRow<T>(csr, row, take); });
  });
}

}  // namespace sparsewire
