#include "kernels/cpu/tiles/tiles_kernel.h"

#include "kernels/cpu/keep.h"
#include "kernels/cpu/tiles/layout.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tiles/tiles_kernel.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/operands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sparsewire::cpu::HWY_NAMESPACE {
namespace {

using tiles::kPiecesPerSlice;

// A place in a panel's arrays.
template <typename A>
struct Cursor {
  const uint16_t* rows;
  const uint16_t* columns;
  const A* values;

  void SkipPieces(int64_t pieces, int64_t length) {
    rows += pieces;
    columns += pieces * length;
    values += pieces * length;
  }

  HWY_INLINE void NextStep() {
    columns += kPiecesPerSlice;
    values += kPiecesPerSlice;
    ReadAhead(columns);
    ReadAhead(values);
  }
};

// Adds a strip for each of kPieces neighbouring pieces of a slice. Some may be of one row.
template <int kPieces, typename Operands>
HWY_INLINE void AddPieces(Cursor<typename Operands::A> at, int length, const Operands& tile) {
  using Sums = typename Operands::Sums;
  Sums sums[kPieces];
  SetToZero(sums);
  for (int step = 0; step < length; ++step, at.NextStep()) {
    SPARSEWIRE_UNROLL
    for (int k = 0; k < kPieces; ++k) sums[k].AddMultiple(at.values[k], tile.XRow(at.columns[k]));
  }
  SPARSEWIRE_UNROLL
  for (int k = 0; k < kPieces; ++k) {
    sums[k] += Sums::Load(tile.SumsRow(at.rows[k]));
    sums[k].Store(tile.SumsRow(at.rows[k]));
  }
}

// For a vector, one strip holds the sums of a whole slice.
template <bool kGather, typename Operands>
HWY_INLINE void AddSliceTimesVector(Cursor<typename Operands::A> at, int length,
                                    const Operands& tile) {
  using S = typename Operands::S;
  auto sums = Strip<S, kPiecesPerSlice>::Zeros();
  for (int step = 0; step < length; ++step, at.NextStep()) {
    if constexpr (kGather) {
      sums.AddGathered(at.values, tile.x, at.columns);
    } else {
      sums.AddPicked(at.values, tile.x, at.columns);
    }
  }
  S each[kPiecesPerSlice];
  sums.Store(each);
  SPARSEWIRE_UNROLL
  for (int k = 0; k < kPiecesPerSlice; ++k) {
    tile.sums[at.rows[k]] = Add(tile.sums[at.rows[k]], each[k]);
  }
}

template <bool kGather, typename Operands>
HWY_NOINLINE void MultiplyPanel(const tiles::Panel& panel, int64_t rows, const Operands strip) {
  using A = typename Operands::A;
  constexpr int kAtOnce = kStripsAtOnce<Sum<A>, Operands::kWidth>;
  strip.ZeroRows(0, rows);
  Cursor<A> at = {panel.rows.As<const uint16_t>().data(), panel.columns.As<const uint16_t>().data(),
                  panel.values.As<const A>().data()};
  for (const tiles::Run run : panel.runs.As<const tiles::Run>()) {
    Operands tile = strip;
    tile.x = strip.XRow(run.first_column);
    int left = run.pieces;
    for (; left >= kPiecesPerSlice; left -= kPiecesPerSlice) {
      if constexpr (Operands::kVector) {
        AddSliceTimesVector<kGather>(at, run.length, tile);
      } else {
        for (int k = 0; k < kPiecesPerSlice; k += kAtOnce) {
          AddPieces<kAtOnce>({at.rows + k, at.columns + k, at.values + k}, run.length, tile);
        }
      }
      at.SkipPieces(kPiecesPerSlice, run.length);
    }
    for (; left > 0; --left, at.SkipPieces(1, 1)) tile.AddEntry(*at.rows, *at.columns, *at.values);
  }
}

void MultiplyTiles(DType dtype, const tiles::Panel& panel, bool gather, View x, MutableView sums) {
  VisitStrips(dtype, x, sums, [&]<typename Operands>(const Operands& strip) {
    if constexpr (Operands::kVector && kHasVectors<typename Operands::A>) {
      if (gather) return MultiplyPanel<true>(panel, sums.rows(), strip);
    }
    MultiplyPanel<false>(panel, sums.rows(), strip);
  });
}

}  // namespace
}  // namespace sparsewire::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsewire {
namespace cpu {
namespace {

HWY_EXPORT(MultiplyTiles);

using Panels = std::shared_ptr<const std::vector<tiles::Panel>>;

class TilesPlan : public PortionedPlan {
 public:
  TilesPlan(DType dtype, std::vector<Portion> portions, Panels panels, bool gather)
      : PortionedPlan(std::move(portions)),
        dtype_(dtype),
        panels_(std::move(panels)),
        gather_(gather) {}

  int64_t bytes() const override { return BytesOf(*panels_); }

  // Whether a gather instruction beats eight plain loads depends on the processor.
  std::vector<std::shared_ptr<const Plan>> Variants(int64_t width) const override {
    if (width != 1 || (dtype_ != DType::kF32 && dtype_ != DType::kF64)) return {};
    return {std::make_shared<TilesPlan>(dtype_, portions(), panels_, !gather_)};
  }

 private:
  void Multiply(int64_t portion, View x, MutableView sums) const override {
    SPARSEWIRE_DISPATCH(MultiplyTiles, dtype_)(dtype_, (*panels_)[portion], gather_, x, sums);
  }

  const DType dtype_;
  const Panels panels_;
  const bool gather_;
};

std::shared_ptr<const Plan> BuildTiles(Lane& lane, const ResidentCsr& a) {
  std::vector<Portion> portions = tiles::DivideIntoPanels(a);
  auto panels = std::make_shared<std::vector<tiles::Panel>>(tiles::LayOut(lane, a, portions));
  return std::make_shared<TilesPlan>(a.dtype, std::move(portions), std::move(panels), false);
}

}  // namespace
}  // namespace cpu

constinit const Kernel kTilesKernel = {.name = "tiles", .instant = false, .build = cpu::BuildTiles};

}  // namespace sparsewire
#endif
