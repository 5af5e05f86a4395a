#include "kernels/cpu/windows/windows.h"

#include "core/parallel.h"
#include "kernels/cpu/windows/walk.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/windows/windows.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsewire::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;

template <typename T>
constexpr int kLanes = hn::MaxLanes(Tag<T>());

// Takes the vector at `first` from `taken`, but from `skipped` for the pixels that skip the tap.
template <typename X, typename V>
V Blend(const Tile<X>& tile, int first, V taken, V skipped) {
  const Tag<Sum<X>> tag;
  return hn::IfThenElse(hn::Eq(hn::Load(tag, &tile.skips().at[first]), hn::Zero(tag)), taken,
                        skipped);
}

template <typename A, typename X, typename T = Sum<X>>
void AddRun(const int32_t* columns, const A* values, const Run& run, Tile<X>& tile,
            Line<T>& total) {
  constexpr int kVectors = kTilePixels / kLanes<T>;
  const Tag<T> tag;
  hn::Vec<Tag<T>> sums[kVectors];
#pragma GCC unroll 32
  for (int i = 0; i < kVectors; ++i) sums[i] = hn::Load(tag, &total.at[i * kLanes<T>]);
  for (int64_t entry = run.begin; entry < run.end; ++entry) {
    const T* line = tile.Meeting(columns[entry]).at.data();
    const auto value = hn::Set(tag, Cast<T>(values[entry]));
#pragma GCC unroll 32
    for (int i = 0; i < kVectors; ++i) {
      sums[i] = hn::MulAdd(value, hn::Load(tag, line + i * kLanes<T>), sums[i]);
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < kVectors; ++i) {
    T* at = &total.at[i * kLanes<T>];
    hn::Store(Blend(tile, i * kLanes<T>, sums[i], hn::Load(tag, at)), tag, at);
  }
}

template <typename A, typename X>
void ConvolveTile(const ResidentCsr& a, const Window& x, Stripe stripe, int32_t first,
                  const Epilogue& epilogue, MutableView y) {
  const Positions positions = Positions::Of(a);
  const A* values = a.values.As<const A>().data();
  const auto pixels = static_cast<int>(std::min<int64_t>(kTilePixels, y.columns() - first));
  std::array<Line<Sum<X>>, kStripeRows> sums;  // NOLINT(*-member-init): most stripes have few rows.
  std::fill_n(sums.begin(), stripe.rows, Line<Sum<X>>{});
  Walk<X>(positions, x, stripe, first, pixels, [&](const Run& run, Tile<X>& tile) {
    AddRun(positions.columns, values, run, tile, sums[run.index]);
  });
  const int32_t channel = stripe.first_channel(x);
  for (int j = 0; j < pixels; ++j) {
    for (int32_t i = 0; i < stripe.rows; ++i) {
      StoreResult<X>(sums[i].at[j], epilogue, y, channel + i, first + j);
    }
  }
}

void ConvolveStripe(const ResidentCsr& a, const Window& x, Stripe stripe, int32_t first,
                    const Epilogue& epilogue, MutableView y) {
  VisitWindowTypes(a.dtype, x.images.dtype, [&]<typename A, typename X>(A, X) {
    ConvolveTile<A, X>(a, x, stripe, first, epilogue, y);
  });
}

template <typename T>
T Dot(const Line<T>& a, const Line<T>& b) {
  const Tag<T> tag;
  auto sum = hn::Zero(tag);
#pragma GCC unroll 32
  for (int i = 0; i < kTilePixels; i += kLanes<T>) {
    sum = hn::MulAdd(hn::Load(tag, &a.at[i]), hn::Load(tag, &b.at[i]), sum);
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

template <typename X, typename T = Sum<X>>
void SampleTile(const Positions& positions, View dy, const Window& x, Stripe stripe, int32_t first,
                int pixels, T* sums) {
  std::array<Line<T>, kStripeRows> slopes;  // NOLINT(*-member-init): most stripes have few rows.
  for (int j = 0; j < kTilePixels; ++j) {
    for (int32_t i = 0; i < stripe.rows; ++i) {
      slopes[i].at[j] = j < pixels ? Cast<T>(dy.At<X>(stripe.first_channel(x) + i, first + j)) : 0;
    }
  }
  Walk<X>(positions, x, stripe, first, pixels, [&](const Run& run, Tile<X>& tile) {
    const Tag<T> tag;
    Line<T> slope = slopes[run.index];
    for (int i = 0; i < kTilePixels; i += kLanes<T>) {
      hn::Store(Blend(tile, i, hn::Load(tag, &slope.at[i]), hn::Zero(tag)), tag, &slope.at[i]);
    }
    for (int64_t at = run.begin; at < run.end; ++at) {
      sums[at] += Dot(slope, tile.Meeting(positions.Column(run.row, at)));
    }
  });
}

// Adds the pixels from `begin` to `end` to a stripe's sums.
void SampleStripe(const Positions& positions, View dy, const Window& x, Stripe stripe,
                  int64_t begin, int64_t end, std::byte* sums) {
  VisitRealFloat(dy.dtype, [&]<typename X>(X) {
    for (int64_t first = begin; first < end; first += kTilePixels) {
      SampleTile<X>(positions, dy, x, stripe, static_cast<int32_t>(first),
                    static_cast<int>(std::min<int64_t>(kTilePixels, end - first)),
                    reinterpret_cast<Sum<X>*>(sums));
    }
  });
}

}  // namespace
}  // namespace sparsewire::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsewire::cpu {
namespace {

HWY_EXPORT(ConvolveStripe);
HWY_EXPORT(SampleStripe);

template <typename T>
void AddParts(View parts, MutableView sums) {
  ParallelFor(sums.rows(), 1 << 14, [&](int64_t begin, int64_t end) {
    for (int64_t part = 0; part < parts.rows(); ++part) {
      for (int64_t at = begin; at < end; ++at) sums.At<T>(at, 0) += parts.At<T>(part, at);
    }
  });
}

}  // namespace

void Convolve(const ResidentCsr& a, const Window& x, const Epilogue& epilogue, MutableView y) {
  const int64_t stripes = Stripe::CountIn(x);
  const int64_t tasks = DivideUp(y.columns(), kTilePixels) * stripes;
  const int64_t grain = DivideUp(tasks, int64_t{64} * ThreadCount());
  ParallelFor(tasks, grain, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      HWY_DYNAMIC_DISPATCH(ConvolveStripe)
      (a, x, Stripe(x, task % stripes), static_cast<int32_t>(task / stripes * kTilePixels),
       epilogue, y);
    }
  });
}

void Sample(Lane& lane, const Positions& positions, View dy, const Window& x, MutableView sums) {
  const int64_t stripes = Stripe::CountIn(x);
  const int64_t wanted =
      x.split_hint > 0 ? x.split_hint : DivideUp(int64_t{2} * ThreadCount(), stripes);
  const int64_t splits = std::min(wanted, MostSampleSplits(dy, x, sums));
  // The first split adds to the sums themselves.
  const WorkspaceMatrix parts =
      lane.Allocate(sums.dtype, Layout::RowMajor(splits - 1, positions.count));
  if (!lane.ok()) return;
  std::ranges::fill(parts.memory.As<std::byte>(), std::byte{});
  std::fill_n(sums.data, positions.count * SizeOf(sums.dtype), std::byte{});
  ParallelFor(splits * stripes, 1, [&](int64_t task, int64_t) {
    const int64_t split = task / stripes;
    HWY_DYNAMIC_DISPATCH(SampleStripe)
    (positions, dy, x, Stripe(x, task % stripes), dy.columns() * split / splits,
     dy.columns() * (split + 1) / splits,
     split == 0 ? sums.data : parts.view.Rows(split - 1, 1).data);
  });
  sums.dtype == DType::kF64 ? AddParts<double>(parts.view, sums)
                            : AddParts<float>(parts.view, sums);
}

}  // namespace sparsewire::cpu
#endif
