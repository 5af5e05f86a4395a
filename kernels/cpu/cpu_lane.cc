#include "kernels/cpu/cpu_lane.h"

#include <cstring>

#include "core/parallel.h"
#include "core/product_types.h"
#include "core/row_grouping.h"
#include "kernels/cpu/sweep.h"
#include "kernels/cpu/top_k.h"
#include "kernels/cpu/windows/windows.h"

namespace sparsewire {
namespace {

constexpr int64_t kElementsPerTask = 1 << 16;

ResidentCsr Share(const Array& csr) {
  return {csr.dtype(),        csr.shape[0],         csr.shape[1],
          csr.values.size(),  csr.offsets.buffer(), csr.column_indices.buffer(),
          csr.values.buffer()};
}

}  // namespace

ResidentCsr CpuLane::Upload(const CanonicalCsr& host) {
  ResidentCsr a = Share(host.array());
  a.offsets = a.offsets.Holding(Reserve(a.bytes(), Lifetime::kResident));
  return a;
}

ResidentCsr CpuLane::Transpose(const ResidentCsr& a, bool conjugate) {
  const int64_t bytes = a.bytes() + (a.columns - a.rows) * SizeOf(DType::kI32);
  ByteBudget::Reservation reservation = Reserve(bytes, Lifetime::kResident);
  if (!ok()) return {};
  ResidentCsr transposed =
      Share(GroupByColumn(CsrArray(a.rows, a.columns, {DType::kI32, a.offsets},
                                   {DType::kI32, a.column_indices}, {a.dtype, a.values})));
  if (conjugate) {
    VisitValueType(a.dtype, [&]<typename T>(T) {
      for (T& value : transposed.values.As<T>()) value = Conjugate(value);
    });
  }
  transposed.offsets = transposed.offsets.Holding(std::move(reservation));
  return transposed;
}

Buffer CpuLane::DoAllocate(int64_t bytes, Lifetime /*lifetime*/) { return Buffer::Allocate(bytes); }

void CpuLane::DoCopy(const void* from, void* to, int64_t bytes) { std::memcpy(to, from, bytes); }

void CpuLane::DoMap(View p, const Epilogue& epilogue, MutableView y) {
  VisitMapTypes(p.dtype, y.dtype, [&]<typename P, typename Y>(P, Y) {
    ParallelFor(y.rows(), DivideUp(kElementsPerTask, y.columns()), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t column = 0; column < y.columns(); ++column) {
          y.At<Y>(row, column) = epilogue.ResultAt<Y, P>(p, row, column);
        }
      }
    });
  });
}

void CpuLane::DoRun(SweepPass pass, const Sweep& sweep) { cpu::RunSweep(pass, sweep); }

void CpuLane::DoTopK(const ResidentCsr& a, const Queries& queries) { cpu::TopK(a, queries); }

void CpuLane::DoSample(const Positions& positions, View dy, const Window& x, MutableView sums) {
  cpu::Sample(*this, positions, dy, x, sums);
}

}  // namespace sparsewire
