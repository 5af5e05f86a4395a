#include "kernels/cpu/diagonals/diagonals_kernel.h"

#include "kernels/cpu/diagonals/layout.h"
#include "kernels/cpu/keep.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/diagonals/diagonals_kernel.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/operands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sparsewire::cpu::HWY_NAMESPACE {
namespace {

using diagonals::Band;
using diagonals::kSliceRows;

template <typename A>
struct Slice {
  explicit Slice(const Band& band)
      : columns(band.columns.As<const int32_t>().data()),
        values(band.values.As<const A>().data()) {}

  void Skip(int64_t diagonals) {
    first_row += kSliceRows;
    columns += diagonals;
    values += diagonals * kSliceRows;
  }

  int64_t first_row = 0;
  const int32_t* columns;
  const A* values;
};

// The next two functions set the sums of all slices, and take the zeros that fill a diagonal for
// entries. One that meets an Inf or a NaN of x makes a NaN. To look for that afterwards is much
// cheaper than to apply the masks, so they total each column, and return whether all is well.

template <typename Operands, int kTotals>
HWY_INLINE bool HasNoNan(const Strip<typename Operands::S, kTotals>& total, const Operands& strip) {
  typename Operands::S totals[kTotals];
  total.Store(totals);
  for (int i = 0; i < kTotals; ++i) {
    // NOLINTNEXTLINE(misc-redundant-expression): this finds a NaN in a complex number too.
    if (i % Operands::kWidth < strip.columns && totals[i] != totals[i]) return false;
  }
  return true;
}

// A strip for each row.
template <typename Operands>
HWY_INLINE bool MultiplyByRows(const Band& band, const Operands& strip) {
  using Sums = typename Operands::Sums;
  constexpr int kAtOnce = kStripsAtOnce<typename Operands::S, Operands::kWidth>;
  Sums total = Sums::Zeros();
  Slice<typename Operands::A> slice(band);
  for (const int64_t count : band.counts.As<const int32_t>()) {
    for (int first = 0; first < kSliceRows; first += kAtOnce) {
      Sums sums[kAtOnce];
      SetToZero(sums);
      for (int64_t diagonal = 0; diagonal < count; ++diagonal) {
        const auto* values = slice.values + diagonal * kSliceRows + first;
        const auto* x = strip.XRow(slice.columns[diagonal] + first);
        ReadAhead(values);
        SPARSEWIRE_UNROLL
        for (int k = 0; k < kAtOnce; ++k) sums[k].AddMultiple(values[k], x + k * strip.x_stride);
      }
      SPARSEWIRE_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        sums[k].Store(strip.SumsRow(slice.first_row + first + k));
        if (k > 0) sums[0] += sums[k];
      }
      total += sums[0];
    }
    slice.Skip(count);
  }
  return HasNoNan(total, strip);
}

// One strip for all rows of a slice. They must have no gaps between them, in x or in the sums.
template <typename Operands>
HWY_INLINE bool MultiplyBySlices(const Band& band, const Operands& strip) {
  using Sums = Strip<typename Operands::S, kSliceRows * Operands::kWidth>;
  Sums total = Sums::Zeros();
  Slice<typename Operands::A> slice(band);
  for (const int64_t count : band.counts.As<const int32_t>()) {
    Sums sums = Sums::Zeros();
    for (int64_t diagonal = 0; diagonal < count; ++diagonal) {
      const auto* values = slice.values + diagonal * kSliceRows;
      ReadAhead(values);
      sums.template AddProducts<Operands::kWidth>(values, strip.XRow(slice.columns[diagonal]));
    }
    sums.Store(strip.SumsRow(slice.first_row));
    total += sums;
    slice.Skip(count);
  }
  return HasNoNan(total, strip);
}

template <typename Operands>
HWY_INLINE bool MultiplyUnmasked(const Band& band, const Operands& strip) {
  using S = typename Operands::S;
  if constexpr (Operands::kVector) {
    return MultiplyBySlices(band, strip);
  } else {
    if constexpr (kHasVectors<S> && Operands::kWidth * sizeof(S) < HWY_MAX_BYTES) {
      const bool gapless = std::max(strip.x_stride, strip.sums_stride) == Operands::kWidth;
      if (gapless) return MultiplyBySlices(band, strip);
    }
    return MultiplyByRows(band, strip);
  }
}

template <typename Operands>
HWY_INLINE void AddMasked(const Band& band, const Operands& strip) {
  const auto* masks = band.masks.As<const diagonals::Mask>().data();
  Slice<typename Operands::A> slice(band);
  for (const int64_t count : band.counts.As<const int32_t>()) {
    for (int64_t diagonal = 0; diagonal < count; ++diagonal) {
      for (unsigned mask = *masks++; mask != 0; mask &= mask - 1) {
        const int k = std::countr_zero(mask);
        strip.AddEntry(slice.first_row + k, slice.columns[diagonal] + k,
                       slice.values[diagonal * kSliceRows + k]);
      }
    }
    slice.Skip(count);
  }
}

template <typename Operands>
HWY_NOINLINE void MultiplyBand(const Band& band, int64_t rows, const Operands strip) {
  if (MultiplyUnmasked(band, strip)) {
    strip.ZeroRows(rows - rows % kSliceRows, rows);
  } else {
    strip.ZeroRows(0, rows);
    AddMasked(band, strip);
  }
  const auto* value = band.values.As<const typename Operands::A>().data() +
                      band.columns.As<const int32_t>().size() * kSliceRows;
  for (const diagonals::Stray stray : band.strays.As<const diagonals::Stray>()) {
    strip.AddEntry(stray.row, stray.column, *value++);
  }
}

void MultiplyDiagonals(DType dtype, const Band& band, View x, MutableView sums) {
  VisitStrips(dtype, x, sums, [&](auto strip) { MultiplyBand(band, sums.rows(), strip); });
}

}  // namespace
}  // namespace sparsewire::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsewire {
namespace cpu {
namespace {

HWY_EXPORT(MultiplyDiagonals);

class DiagonalsPlan : public PortionedPlan {
 public:
  DiagonalsPlan(DType dtype, std::vector<Portion> portions, std::vector<diagonals::Band> bands)
      : PortionedPlan(std::move(portions)), dtype_(dtype), bands_(std::move(bands)) {}

  int64_t bytes() const override { return BytesOf(bands_); }

 private:
  void Multiply(int64_t portion, View x, MutableView sums) const override {
    SPARSEWIRE_DISPATCH(MultiplyDiagonals, dtype_)(dtype_, bands_[portion], x, sums);
  }

  const DType dtype_;
  const std::vector<diagonals::Band> bands_;
};

std::shared_ptr<const Plan> BuildDiagonals(Lane& lane, const ResidentCsr& a) {
  // Past an eighth of the entries, strays cost what the diagonals save. Few cost nothing to try.
  const int64_t most_strays = std::max<int64_t>(a.entries / 8, 1 << 16);
  std::vector<Portion> portions = diagonals::DivideIntoBands(a);
  auto bands = diagonals::LayOut(lane, a, portions, most_strays);
  if (!bands) return nullptr;
  return std::make_shared<DiagonalsPlan>(a.dtype, std::move(portions), *std::move(bands));
}

}  // namespace
}  // namespace cpu

constinit const Kernel kDiagonalsKernel = {
    .name = "diagonals", .instant = false, .build = cpu::BuildDiagonals};

}  // namespace sparsewire
#endif
