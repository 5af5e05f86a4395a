#include "kernels/cpu/threaded_kernel.h"

#include <algorithm>
#include <array>
#include <span>

#include "core/parallel.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

// Multiplications in one task: enough to hide the microsecond that it takes to hand one out.
constexpr int64_t kWorkPerTask = 1 << 16;

template <typename T>
struct Row {
  int64_t index;
  std::span<const int32_t> columns;
  const T* values;
};

template <typename A, typename X>
Sum<A> Dot(const Row<A>& row, const X* x) {
  // Separate sums let additions overlap.
  constexpr size_t kSums = 4;
  std::array<Sum<A>, kSums> sums = {};
  const auto add = [&](Sum<A>& sum, size_t entry) {
    sum = AddProduct(sum, row.values[entry], x[row.columns[entry]]);
  };
  size_t entry = 0;
  for (; entry + kSums <= row.columns.size(); entry += kSums) {
#pragma GCC unroll 4
    for (size_t k = 0; k < kSums; ++k) add(sums[k], entry + k);
  }
  for (; entry < row.columns.size(); ++entry) add(sums[0], entry);
  return Add(Add(sums[0], sums[1]), Add(sums[2], sums[3]));
}

// Computes the row's columns from `first` on in tiles of kBytes, whose sums stay in registers, and
// what is left in narrower ones. The operands' padding makes the last tile safe to read.
template <typename A, typename X, int64_t kBytes = 128>
void MultiplyInTiles(const Row<A>& row, int64_t first, View x, const Epilogue& epilogue,
                     MutableView y) {
  using S = Sum<A>;
  constexpr int64_t kTile = kBytes / sizeof(S);
  for (; first + kTile <= y.layout.row_stride; first += kTile) {
    std::array<S, kTile> sums = {};
    for (size_t entry = 0; entry < row.columns.size(); ++entry) {
      const auto value = Cast<S>(row.values[entry]);
      const X* tile = &x.At<X>(row.columns[entry], first);
#pragma GCC unroll 32
      for (int64_t k = 0; k < kTile; ++k) sums[k] = AddProduct(sums[k], value, tile[k]);
    }
    const std::array<S, kTile> done = sums;  // Indexing `sums` at run time would spill it.
    for (int64_t column = first; column < std::min(first + kTile, y.columns()); ++column) {
      y.At<S>(row.index, column) = epilogue.Apply<S>(done[column - first], row.index, column);
    }
  }
  if constexpr (kBytes > 16) MultiplyInTiles<A, X, kBytes / 2>(row, first, x, epilogue, y);
}

template <typename A, typename X>
void Multiply(const ResidentCsr& a, View x, const Epilogue& epilogue, MutableView y) {
  const auto offsets = a.offsets.As<const int32_t>();
  const auto columns = a.column_indices.As<const int32_t>();
  const auto values = a.values.As<const A>();
  // A row costs its entries and one more, so that empty rows are shared out too.
  const auto first_row_from = [&](int64_t cost) {
    return std::partition_point(
               offsets.begin(), offsets.end() - 1,
               [&](const int32_t& offset) { return offset + (&offset - offsets.data()) < cost; }) -
           offsets.begin();
  };
  const int64_t grain = DivideUp(kWorkPerTask, y.columns());
  ParallelFor(a.entries + a.rows, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = first_row_from(begin), last = first_row_from(end); i < last; ++i) {
      const Row<A> row = {i, columns.subspan(offsets[i], offsets[i + 1] - offsets[i]),
                          values.data() + offsets[i]};
      if (y.columns() == 1) {
        const Sum<A> sum = Dot(row, reinterpret_cast<const X*>(x.data));
        y.At<Sum<A>>(i, 0) = epilogue.Apply<Sum<A>>(sum, i, 0);
      } else {
        MultiplyInTiles<A, X>(row, 0, x, epilogue, y);
      }
    }
  });
}

class ThreadedPlan : public CsrPlan {
 public:
  using CsrPlan::CsrPlan;

 private:
  void Enqueue(Lane& /*lane*/, View x, const Epilogue& epilogue, MutableView y) const override {
    VisitProductTypes(csr().dtype, x.dtype,
                      [&]<typename A, typename X>(A, X) { Multiply<A, X>(csr(), x, epilogue, y); });
  }
};

}  // namespace

constinit const Kernel kThreadedKernel = {.name = "threaded_csr", .build = NewPlan<ThreadedPlan>};

}  // namespace sparsewire
