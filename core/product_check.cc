#include "core/product_check.h"

#include <algorithm>
#include <cmath>
#include <numbers>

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

// An exact value, and how far from it a computed one may lie.
template <typename W>
struct Bounded {
  W value;
  double error;
};

using Real = Bounded<long double>;

// The formulas below are the textbook's, and share nothing with those that they check.

long double Logistic(long double z) { return 1 / (1 + std::exp(-z)); }

long double ExactActivation(Activation activation, long double z) {
  const long double root = std::sqrt(2 / std::numbers::pi_v<long double>);
  switch (activation) {
    case Activation::kRelu:
      return z >= 0 ? z : 0;
    case Activation::kReluSq:
      return z >= 0 ? z * z : 0;
    case Activation::kGelu:
      return z * (1 + std::erf(z / std::sqrt(2.0L))) / 2;
    case Activation::kGeluTanh:
      return z * (1 + std::tanh(root * (z + 0.044715L * z * z * z))) / 2;
    case Activation::kSilu:
      return z * Logistic(z);
    case Activation::kTanh:
      return std::tanh(z);
    default:
      return z;
  }
}

long double ExactGateFactor(Gate gate, long double g) {
  switch (gate) {
    case Gate::kGlu:
      return Logistic(g);
    case Gate::kSwiglu:
      return ExactActivation(Activation::kSilu, g);
    case Gate::kReglu:
      return ExactActivation(Activation::kRelu, g);
    case Gate::kGeglu:
      return ExactActivation(Activation::kGeluTanh, g);
    default:
      return g * Logistic(1.702L * g);
  }
}

// f(z), for an f whose slope is at most 1.2, and which takes a few roundings to evaluate.
Real Through(long double f, Real z, double roundoff) {
  if (!std::isfinite(z.value)) return {f, 0};
  return {f, 1.2 * z.error + 8 * roundoff * (Magnitude(z.value) + Magnitude(f))};
}

Real ProductOf(Real a, Real b, double roundoff) {
  const long double value = a.value * b.value;
  if (!std::isfinite(value)) return {value, 0};
  return {value, a.error * (Magnitude(b.value) + b.error) + b.error * Magnitude(a.value) +
                     2 * roundoff * Magnitude(value)};
}

Real Activated(Activation activation, Real z, double roundoff) {
  if (activation == Activation::kNone) return z;
  if (activation != Activation::kReluSq) {
    return Through(ExactActivation(activation, z.value), z, roundoff);
  }
  const Real relu = Activated(Activation::kRelu, z, roundoff);
  return {ExactActivation(activation, z.value), ProductOf(relu, relu, roundoff).error};
}

Real Gated(Gate gate, Real g, Real u, double roundoff) {
  if (gate == Gate::kSwigluOai) u.value += 1;
  return ProductOf(Through(ExactGateFactor(gate, g.value), g, roundoff), u, roundoff);
}

// An element of Z, which the epilogue computes in the dtype `working`.
template <typename A, typename X>
auto WorkOutAffine(const CanonicalCsr& a, View x, const Epilogue& epilogue, DType working,
                   int64_t row, int64_t column) {
  using W = std::conditional_t<std::is_integral_v<A>, long double, Wide<A>>;
  const std::span<const A> values = a.values().As<A>();
  const int32_t begin = a.offsets()[row];
  const int32_t end = a.offsets()[row + 1];
  W sum = {};
  double magnitude = 0;
  for (int32_t entry = begin; entry < end; ++entry) {
    const W term = Cast<W>(values[entry]) * Cast<W>(x.At<X>(a.column_indices()[entry], column));
    sum = sum + term;
    magnitude += Magnitude(term);
  }
  double terms = end - begin + 2.0;
  const auto element = [&](const void* vector, int64_t i) {
    terms += 2;
    return Cast<W>(ElementAt({static_cast<const std::byte*>(vector), working, {1, 1, 1, 0}}, i, 0));
  };
  const auto scale = [&](W factor) {
    sum = factor * sum;
    magnitude *= Magnitude(factor);
  };
  const auto add = [&](W addend) {
    sum = sum + addend;
    magnitude += Magnitude(addend);
  };
  sum = Epilogue::Scale(epilogue.alpha, sum);
  magnitude *= Magnitude(epilogue.alpha);
  if (epilogue.scale_per_row != nullptr) scale(element(epilogue.scale_per_row, row));
  if (epilogue.scale_per_column != nullptr) scale(element(epilogue.scale_per_column, column));
  if (epilogue.reads_c()) {
    add(Epilogue::Scale(epilogue.beta, Cast<W>(ElementAt(epilogue.c, row, column))));
  }
  if (epilogue.bias_per_row != nullptr) add(element(epilogue.bias_per_row, row));
  if (epilogue.bias_per_column != nullptr) add(element(epilogue.bias_per_column, column));
  const Precision precision = PrecisionOf(working);
  return Bounded<W>{sum, terms * (2 * precision.roundoff * magnitude + precision.smallest_normal)};
}

// An element of the result, before its rounding.
template <typename A, typename X>
Bounded<Scalar> WorkOut(const CanonicalCsr& a, View x, const Epilogue& epilogue, DType working,
                        int64_t row, int64_t column) {
  if constexpr (kIsComplex<A>) {
    const auto z = WorkOutAffine<A, X>(a, x, epilogue, working, row, column);
    return {Cast<Scalar>(z.value), z.error};
  } else {
    const auto z = [&](int64_t i) {
      const auto each = WorkOutAffine<A, X>(a, x, epilogue, working, i, column);
      return Real{each.value, each.error};
    };
    const double roundoff = PrecisionOf(working).roundoff;
    const Real y = !epilogue.has_gate() ? Activated(epilogue.activation, z(row), roundoff)
                   : epilogue.pairing == Pairing::kInterleaved
                       ? Gated(epilogue.gate, z(2 * row), z(2 * row + 1), roundoff)
                       : Gated(epilogue.gate, z(row), z(a.rows() / 2 + row), roundoff);
    return {Cast<Scalar>(y.value), y.error};
  }
}

}  // namespace

ProductCheck::ProductCheck(const CanonicalCsr& a, View x, const Epilogue& epilogue,
                           std::optional<DType> result)
    : dtype_(result.value_or(UsualResultDType(x.dtype))),
      layout_(Layout::RowMajor(a.rows() / epilogue.rows_per_result(), x.columns())),
      real_(layout_.size()),
      imag_(IsComplex(dtype_) ? layout_.size() : 0),
      tolerance_(layout_.size()) {
  VisitProductTypes(a.dtype(), x.dtype, [&]<typename A, typename X>(A, X) {
    ParallelFor(layout_.rows, kRowGrain, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) WorkOutRow<A, X>(a, x, epilogue, row);
    });
  });
}

template <typename A, typename X>
void ProductCheck::WorkOutRow(const CanonicalCsr& a, View x, const Epilogue& epilogue,
                              int64_t row) {
  const DType working = WorkingDType(a.dtype(), dtype_);
  const Precision result = PrecisionOf(dtype_);
  for (int64_t column = 0; column < x.columns(); ++column) {
    const auto [value, error] = WorkOut<A, X>(a, x, epilogue, working, row, column);
    const int64_t at = layout_.Offset(row, column);
    real_[at] = value.real;
    if constexpr (kIsComplex<A>) imag_[at] = value.imag;
    const double magnitude = kIsComplex<A> ? Magnitude(value) : std::abs(value.real);
    tolerance_[at] = error + result.roundoff * std::max(magnitude, result.smallest_normal);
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
