#include "core/io/symmetry.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/parallel.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

constexpr int64_t kEntryGrain = 1 << 16;
constexpr int64_t kColumnGrain = 16;

template <typename T>
T MirrorImage(T value, Symmetry symmetry) {
  if (symmetry == Symmetry::kHermitian) return Conjugate(value);
  return symmetry == Symmetry::kSkew ? Cast<T>(-value) : value;
}

absl::Status CheckNoPositionIsInBothTriangles(const Triplets& stored, int64_t count) {
  const std::span<const int32_t> rows = stored.rows.As<int32_t>();
  const std::span<const int32_t> columns = stored.columns.As<int32_t>();
  const auto is_upper = [&](int64_t at) { return rows[at] < columns[at]; };
  const auto is_lower = [&](int64_t at) { return rows[at] > columns[at]; };
  if (FindFirst(count, is_upper) == count || FindFirst(count, is_lower) == count) {
    return absl::OkStatus();
  }

  std::vector<std::pair<int32_t, int32_t>> images;
  for (int64_t at = 0; at < count; ++at) {
    if (is_upper(at)) images.emplace_back(columns[at], rows[at]);
  }
  std::ranges::sort(images);
  const int64_t twice = FindFirst(count, [&](int64_t at) {
    return std::ranges::binary_search(images, std::pair(rows[at], columns[at]));
  });
  if (twice == count) return absl::OkStatus();
  const int64_t row = rows[twice] + 1;
  const int64_t column = columns[twice] + 1;
  return Error(reason::kInvalidFile, "the symmetry implies one triangle, but both (", row, ", ",
               column, ") and (", column, ", ", row,
               ") are given; if the file holds the whole matrix, declare it general");
}

template <typename T>
int64_t AppendMirrorImages(const Triplets& entries, int64_t count, Symmetry symmetry) {
  const std::span<int32_t> rows = entries.rows.As<int32_t>();
  const std::span<int32_t> columns = entries.columns.As<int32_t>();
  const std::span<T> values = entries.values.bytes().As<T>();

  // Where the images of each range of entries start.
  std::vector<int64_t> starts(DivideUp(count, kEntryGrain) + 1, count);
  ParallelFor(count, kEntryGrain, [&](int64_t begin, int64_t end) {
    int64_t images = 0;
    for (int64_t at = begin; at < end; ++at) images += rows[at] != columns[at];
    starts[begin / kEntryGrain + 1] = images;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  ParallelFor(count, kEntryGrain, [&](int64_t begin, int64_t end) {
    int64_t image = starts[begin / kEntryGrain];
    for (int64_t at = begin; at < end; ++at) {
      if (rows[at] == columns[at]) continue;
      rows[image] = columns[at];
      columns[image] = rows[at];
      values[image++] = MirrorImage(values[at], symmetry);
    }
  });
  return starts.back();
}

template <typename T>
void FillSquare(int64_t order, std::span<const T> stored, Symmetry symmetry, std::span<T> square) {
  const int64_t gap = symmetry == Symmetry::kSkew ? 1 : 0;
  ParallelFor(order, kColumnGrain, [&](int64_t begin, int64_t end) {
    for (int64_t column = begin; column < end; ++column) {
      // This column and those after it hold the triangle of a smaller matrix.
      int64_t at = std::ssize(stored) - StoredElements({order - column, order - column}, symmetry);
      square[column * order + column] = T{};
      for (int64_t row = column + gap; row < order; ++row, ++at) {
        square[row * order + column] = MirrorImage(stored[at], symmetry);
        square[column * order + row] = stored[at];
      }
    }
  });
}

}  // namespace

absl::StatusOr<int64_t> MirrorSparse(const Triplets& entries, int64_t count, Symmetry symmetry) {
  if (symmetry == Symmetry::kGeneral) return count;
  RETURN_IF_ERROR(CheckNoPositionIsInBothTriangles(entries, count));
  return VisitValueType(entries.values.dtype(), [&]<typename T>(T) {
    return AppendMirrorImages<T>(entries, count, symmetry);
  });
}

int64_t StoredElements(MatrixShape shape, Symmetry symmetry) {
  if (symmetry == Symmetry::kGeneral) return shape.size();
  return shape.rows * (symmetry == Symmetry::kSkew ? shape.rows - 1 : shape.rows + 1) / 2;
}

Elements MirrorDense(int64_t rows, const Elements& stored, Symmetry symmetry) {
  if (symmetry == Symmetry::kGeneral) return stored;
  const Buffer square = Buffer::Allocate(rows * rows * SizeOf(stored.dtype()));
  VisitValueType(stored.dtype(), [&]<typename T>(T) {
    FillSquare<T>(rows, stored.As<T>(), symmetry, square.As<T>());
  });
  return {stored.dtype(), square};
}

}  // namespace sparsewire
