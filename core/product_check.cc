#include "core/product_check.h"

#include <cmath>
#include <cstdlib>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

constexpr int64_t kRowGrain = 64;

template <typename T>
bool Agrees(T actual, double expected, double tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  // A result too large for T rounds to an infinity.
  if (std::isinf(actual) || std::isinf(expected)) return actual == static_cast<T>(expected);
  return std::abs(actual - expected) <= tolerance;
}

template <typename T>
void WorkOutRows(const CanonicalCsr& a, View x, const Epilogue& epilogue, int64_t begin,
                 int64_t end, double* exact, double* tolerance) {
  constexpr double kRoundoff = std::numeric_limits<T>::epsilon() / 2;
  const std::span<const T> values = a.values().As<T>();
  const std::span<const int32_t> offsets = a.offsets();
  const std::span<const int32_t> columns = a.column_indices();
  const Wide<T> alpha = static_cast<T>(epilogue.alpha);
  const Wide<T> beta = static_cast<T>(epilogue.beta);
  for (int64_t row = begin; row < end; ++row) {
    const double terms = offsets[row + 1] - offsets[row] + 2.0;
    for (int64_t column = 0; column < x.columns(); ++column) {
      Wide<T> sum = 0;
      Wide<T> magnitude = 0;
      for (int32_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
        const Wide<T> term = Wide<T>(values[entry]) * x.At<T>(columns[entry], column);
        sum += term;
        magnitude += std::abs(term);
      }
      const Wide<T> addend = epilogue.reads_c() ? beta * epilogue.c.At<T>(row, column) : 0;
      sum = alpha * sum + addend;
      magnitude = std::abs(alpha) * magnitude + std::abs(addend);
      const int64_t at = row * x.columns() + column;
      exact[at] = static_cast<double>(sum);
      tolerance[at] = static_cast<double>(kRoundoff * (2 * terms * magnitude + std::abs(sum)) +
                                          terms * std::numeric_limits<T>::min());
    }
  }
}

template <typename Expected>
absl::Status FirstMiss(View y, DType dtype, const Layout& layout,
                       const std::vector<double>& tolerance, Expected expected) {
  if (y.rows() != layout.rows || y.columns() != layout.columns) {
    return absl::DataLossError(absl::StrFormat("y is %d x %d, but should be %d x %d", y.rows(),
                                               y.columns(), layout.rows, layout.columns));
  }
  if (y.dtype != dtype) {
    return absl::DataLossError(
        absl::StrFormat("y is %s, but should be %s", NameOf(y.dtype), NameOf(dtype)));
  }
  return VisitValueType(dtype, [&]<typename T>(T) {
    const int64_t miss = FindFirst(layout.size(), [&](int64_t at) {
      const int64_t row = layout.columns == 1 ? at : at / layout.columns;
      const int64_t column = at - row * layout.columns;
      return !Agrees(y.At<T>(row, column), expected(T{}, row, column), tolerance[at]);
    });
    if (miss == layout.size()) return absl::OkStatus();
    const auto [row, column] = std::div(miss, layout.columns);
    return absl::DataLossError(absl::StrFormat("y[%d, %d] is %.17g, but should be %.17g +- %.3g",
                                               row, column, y.At<T>(row, column),
                                               expected(T{}, row, column), tolerance[miss]));
  });
}

}  // namespace

ProductCheck::ProductCheck(const CanonicalCsr& a, View x, const Epilogue& epilogue)
    : dtype_(a.dtype()),
      layout_(Layout::RowMajor(a.rows(), x.columns())),
      exact_(layout_.size()),
      tolerance_(layout_.size()) {
  VisitValueType(a.dtype(), [&]<typename T>(T) {
    ParallelFor(a.rows(), kRowGrain, [&](int64_t begin, int64_t end) {
      WorkOutRows<T>(a, x, epilogue, begin, end, exact_.data(), tolerance_.data());
    });
  });
}

absl::Status ProductCheck::Verify(View y) const {
  return FirstMiss(y, dtype_, layout_, tolerance_, [this](auto, int64_t row, int64_t column) {
    return exact_[layout_.Offset(row, column)];
  });
}

absl::Status ProductCheck::Compare(View y, View reference) const {
  return FirstMiss(y, dtype_, layout_, tolerance_, [&]<typename T>(T, int64_t row, int64_t column) {
    return reference.At<T>(row, column);
  });
}

}  // namespace sparsewire
