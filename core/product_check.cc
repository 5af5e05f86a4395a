#include "core/product_check.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/cast.h"
#include "core/parallel.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

constexpr int64_t kRowGrain = 64;

struct Precision {
  double roundoff;
  double smallest_normal;
};

constexpr Precision PrecisionOf(DType dtype) {
  switch (dtype) {
    case DType::kF16:
      return {0x1p-11, 0x1p-14};
    case DType::kBF16:
      return {0x1p-8, 0x1p-126};
    case DType::kF32:
    case DType::kC64:
      return {0x1p-24, 0x1p-126};
    case DType::kF64:
    case DType::kC128:
      return {0x1p-53, 0x1p-1022};
    default:
      return {0, 0};
  }
}

template <typename T>
double Magnitude(T number) {
  const auto wide = Cast<Scalar>(number);
  return kIsComplex<T> ? std::hypot(wide.real, wide.imag) : std::abs(wide.real);
}

Scalar ElementAt(View view, int64_t row, int64_t column) {
  return VisitDType(view.dtype,
                    [&]<typename T>(T) { return Cast<Scalar>(view.At<T>(row, column)); });
}

template <typename Y>
bool Agrees(Y answer, Scalar expected, double tolerance) {
  const auto actual = Cast<Scalar>(answer);
  const double error =
      kIsComplex<Y> ? Magnitude(actual + -expected) : std::abs(actual.real - expected.real);
  if (std::isfinite(error)) return error <= tolerance;
  if constexpr (kIsComplex<Y>) {
    return !std::isfinite(Magnitude(answer)) && !std::isfinite(Magnitude(Cast<Y>(expected)));
  } else {
    if (std::isnan(expected.real)) return std::isnan(actual.real);
    // A result too large for Y rounds to an infinity.
    return !std::is_integral_v<Y> && actual.real == Cast<double>(Cast<Y>(expected));
  }
}

}  // namespace

ProductCheck::ProductCheck(const CanonicalCsr& a, View x, const Epilogue& epilogue,
                           std::optional<DType> result)
    : dtype_(result.value_or(UsualResultDType(x.dtype))),
      layout_(Layout::RowMajor(a.rows(), x.columns())),
      real_(layout_.size()),
      imag_(IsComplex(dtype_) ? layout_.size() : 0),
      tolerance_(layout_.size()) {
  VisitProductTypes(a.dtype(), x.dtype, [&]<typename A, typename X>(A, X) {
    ParallelFor(a.rows(), kRowGrain, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) WorkOutRow<A, X>(a, x, epilogue, row);
    });
  });
}

template <typename A, typename X>
void ProductCheck::WorkOutRow(const CanonicalCsr& a, View x, const Epilogue& epilogue,
                              int64_t row) {
  // Integer sums are exact, but are scaled in f64 on their way to a float type.
  using W = std::conditional_t<std::is_integral_v<A>, long double, Wide<A>>;
  const Precision sums =
      PrecisionOf(IsInteger(a.dtype()) && !IsInteger(dtype_) ? DType::kF64 : SumDType(a.dtype()));
  const Precision result = PrecisionOf(dtype_);
  const std::span<const A> values = a.values().As<A>();
  const int32_t begin = a.offsets()[row];
  const int32_t end = a.offsets()[row + 1];
  const double terms = end - begin + 2.0;
  for (int64_t column = 0; column < x.columns(); ++column) {
    W sum = {};
    double magnitude = 0;
    for (int32_t entry = begin; entry < end; ++entry) {
      const W term = Cast<W>(values[entry]) * Cast<W>(x.At<X>(a.column_indices()[entry], column));
      sum = sum + term;
      magnitude += Magnitude(term);
    }
    sum = Epilogue::Scale(epilogue.alpha, sum);
    magnitude *= Magnitude(epilogue.alpha);
    if (epilogue.reads_c()) {
      const W addend = Epilogue::Scale(epilogue.beta, Cast<W>(ElementAt(epilogue.c, row, column)));
      sum = sum + addend;
      magnitude += Magnitude(addend);
    }
    const int64_t at = layout_.Offset(row, column);
    real_[at] = Cast<Scalar>(sum).real;
    if constexpr (kIsComplex<W>) imag_[at] = Cast<Scalar>(sum).imag;
    tolerance_[at] = terms * (2 * sums.roundoff * magnitude + sums.smallest_normal) +
                     result.roundoff * std::max(Magnitude(sum), result.smallest_normal);
  }
}

template <typename Expected>
absl::Status ProductCheck::FirstMiss(View y, Expected expected) const {
  if (y.rows() != layout_.rows || y.columns() != layout_.columns) {
    return absl::DataLossError(absl::StrFormat("y is %d x %d, but should be %d x %d", y.rows(),
                                               y.columns(), layout_.rows, layout_.columns));
  }
  if (y.dtype != dtype_) {
    return absl::DataLossError(
        absl::StrFormat("y is %s, but should be %s", NameOf(y.dtype), NameOf(dtype_)));
  }
  const int64_t miss = VisitDType(dtype_, [&]<typename Y>(Y) {
    return FindFirst(layout_.size(), [&](int64_t at) {
      const int64_t row = layout_.columns == 1 ? at : at / layout_.columns;
      const int64_t column = at - row * layout_.columns;
      return !Agrees(y.At<Y>(row, column), expected(row, column), tolerance_[at]);
    });
  });
  if (miss == layout_.size()) return absl::OkStatus();
  const int64_t row = miss / layout_.columns;
  const int64_t column = miss % layout_.columns;
  return absl::DataLossError(absl::StrFormat("y[%d, %d] is %s, but should be %s +- %.3g", row,
                                             column, NumberText(ElementAt(y, row, column)),
                                             NumberText(expected(row, column)), tolerance_[miss]));
}

absl::Status ProductCheck::Verify(View y) const {
  return FirstMiss(y, [this](int64_t row, int64_t column) {
    const int64_t at = layout_.Offset(row, column);
    return Scalar(real_[at], imag_.empty() ? 0 : imag_[at]);
  });
}

absl::Status ProductCheck::Compare(View y, View reference) const {
  return FirstMiss(y,
                   [&](int64_t row, int64_t column) { return ElementAt(reference, row, column); });
}

}  // namespace sparsewire
