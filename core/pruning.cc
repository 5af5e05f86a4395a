#include "core/pruning.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "core/cast.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

// Never a negative NaN, and always the same one, so that magnitudes compare as their bits do.
template <typename T>
double MagnitudeOf(T value) {
  const auto number = Cast<Complex<double>>(value);
  const double magnitude =
      kIsComplex<T> ? std::hypot(number.real, number.imag) : std::abs(number.real);
  return std::isnan(magnitude) ? std::numeric_limits<double>::quiet_NaN() : magnitude;
}

uint64_t KeyOf(double magnitude) { return std::bit_cast<uint64_t>(magnitude); }

// What to divide magnitudes by, so that their squares neither overflow nor vanish.
template <typename T>
double UnitOf(std::span<const T> values) {
  if (kDTypeOf<T> != DType::kF64 && kDTypeOf<T> != DType::kC128) return 1;
  double unit = std::numeric_limits<double>::min();
  for (const T value : values) {
    if (const double magnitude = MagnitudeOf(value); std::isfinite(magnitude)) {
      unit = std::max(unit, magnitude);
    }
  }
  return unit;
}

// Zeroes what a row loses. One thread may use it for row after row.
class RowPruner {
 public:
  RowPruner(double threshold, int64_t top_n, double unit)
      : threshold_key_(KeyOf(std::abs(threshold))), top_n_(top_n), unit_(unit) {}

  template <typename T>
  Loss Prune(std::span<T> row) {
    Cut cut = CutOf(row);
    Loss loss;
    for (T& value : row) {
      const double magnitude = MagnitudeOf(value);
      if (magnitude == 0) continue;
      const double square = (magnitude / unit_) * (magnitude / unit_);
      if (KeyOf(magnitude) > cut.key || (KeyOf(magnitude) == cut.key && cut.ties-- > 0)) {
        loss += {.non_zeros = 1, .squares = square};
      } else {
        loss += {1, 1, square, square, magnitude};
        value = T{};
      }
    }
    return loss;
  }

 private:
  // A row keeps what is above the key, and the first `ties` values that equal it.
  struct Cut {
    uint64_t key = 0;
    int64_t ties = 0;
  };

  template <typename T>
  Cut CutOf(std::span<T> row) {
    if (std::ssize(row) <= top_n_) return {threshold_key_};
    keys_.clear();
    for (const T value : row) {
      if (const uint64_t key = KeyOf(MagnitudeOf(value)); key > threshold_key_)
        keys_.push_back(key);
    }
    if (std::ssize(keys_) <= top_n_) return {threshold_key_};
    const auto first_dropped = keys_.begin() + top_n_;
    std::ranges::nth_element(keys_, first_dropped, std::greater());
    return {*first_dropped, std::count(keys_.begin(), first_dropped, *first_dropped)};
  }

  const uint64_t threshold_key_;
  const int64_t top_n_;
  const double unit_;
  std::vector<uint64_t> keys_;
};

// `stacked` is row-major or CSR, has `rows` rows in all, and is the only one to hold its values.
template <typename T>
Loss PruneInPlace(const Array& stacked, int64_t rows, double threshold, int64_t top_n) {
  const std::span<T> values = stacked.values.buffer().As<T>();
  if (values.empty()) return {};
  const auto start = [&](int64_t row) {
    return stacked.format == Format::kCsr ? stacked.offsets.IndexAt(row) : row * stacked.columns();
  };
  const double unit = UnitOf<T>(values);
  // Each task has its own sums, so that their total does not depend on the number of threads.
  const int64_t grain = DivideUp(1 << 16, DivideUp(std::ssize(values), rows));
  std::vector<Loss> parts(DivideUp(rows, grain));
  ParallelFor(rows, grain, [&](int64_t begin, int64_t end) {
    RowPruner pruner(threshold, top_n, unit);
    for (int64_t row = begin; row < end; ++row) {
      parts[begin / grain] += pruner.Prune(values.subspan(start(row), start(row + 1) - start(row)));
    }
  });
  Loss loss;
  for (const Loss& part : parts) loss += part;
  return loss;
}

}  // namespace

Pruned Prune(const Canonical& source, std::optional<double> threshold,
             std::optional<int64_t> top_n) {
  const Outline& outline = source.outline();
  const bool dense = source.dense() != nullptr;
  Array stacked = dense ? source.parts() : source.ToCsr()->array();
  stacked.values = CopyOf(stacked.values);
  const Loss loss = VisitDType(outline.dtype, [&]<typename T>(T) {
    return PruneInPlace<T>(stacked, outline.items() * outline.rows(), threshold.value_or(0),
                           top_n.value_or(kMaxExtent));
  });
  if (dense) return {Canonical(*Dense::From(stacked)), loss};
  return {Canonical(outline, *CanonicalCsr::From(DropZeros(stacked))), loss};
}

}  // namespace sparsewire
