#include "kernels/cpu/sweep.h"

#include <algorithm>

#include "core/parallel.h"
#include "kernels/iteration/passes.h"

namespace sparsewire::cpu {
namespace {

constexpr int64_t kLeastElementsOfAPart = 1 << 14;

// Each column goes through these by itself, so they should stay in the cache for the next.
constexpr int64_t kElementsOfAStretch = 1 << 10;

// The arguments are copies, so that no store to a vector makes the compiler read them again.
template <typename P, typename T>
SweepSums SweepColumn(const Sweep sweep, const Scalars scalars, int32_t column, int64_t begin,
                      int64_t end, SweepSums sums) {
  for (int64_t row = begin; row < end; ++row) {
    pass::Element<T> element = pass::Load<P, T>(sweep, row, column);
    P::Apply(element, scalars, sweep, sums);
    pass::Store<P>(sweep, element);
  }
  return sums;
}

template <typename P, typename T>
void Run(const Sweep& sweep) {
  const auto [rows, columns] = sweep.layout.shape();
  const int64_t part_rows =
      std::max(DivideUp(rows, kMostSweepParts), DivideUp(kLeastElementsOfAPart, columns));
  const int64_t stretch =
      columns == 1 ? part_rows : std::max<int64_t>(kElementsOfAStretch / columns, 32);
  ParallelFor(rows, part_rows, [&, columns = columns](int64_t begin, int64_t end) {
    SweepSums* sums = sweep.parts + begin / part_rows * columns;
    std::fill_n(sums, columns, SweepSums{});
    for (int64_t first = begin; first < end; first += stretch) {
      for (int32_t j = 0; j < columns; ++j) {
        if (!P::Takes(sweep.scalars[j])) continue;
        sums[j] = SweepColumn<P, T>(sweep, sweep.scalars[j], j, first,
                                    std::min(first + stretch, end), sums[j]);
      }
    }
  });
  for (int64_t j = 0; j < columns; ++j) {
    SweepSums total = {};
    for (int64_t part = 0; part < DivideUp(rows, part_rows); ++part) {
      for (int i = 0; i < P::kSums; ++i) total[i] += sweep.parts[part * columns + j][i];
    }
    if (P::Takes(sweep.scalars[j])) P::Finish(sweep.scalars[j], total, sweep);
  }
}

}  // namespace

void RunSweep(SweepPass pass, const Sweep& sweep) {
  pass::Visit(pass, sweep.dtype, [&]<typename P, typename T>(P, T) { Run<P, T>(sweep); });
}

}  // namespace sparsewire::cpu
