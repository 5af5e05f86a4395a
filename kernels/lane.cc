#include "kernels/lane.h"

#include "core/error.h"
#include "core/product_types.h"
#include "kernels/faults.h"

namespace sparsewire {

bool Plan::Fuses(View x, const Epilogue& epilogue, View y) const {
  return !epilogue.has_gate() && y.dtype == SumDType(x.dtype) &&
         y.layout == OperandLayout(y.dtype, y.rows(), y.columns());
}

ByteBudget::Reservation Lane::Reserve(int64_t bytes, Lifetime lifetime) {
  const bool workspace = lifetime == Lifetime::kWorkspace;
  ByteBudget& budget = workspace ? budgets_.workspace : budgets_.resident;
  if (auto reservation = budget.Reserve(bytes)) return *std::move(reservation);
  Fail(!workspace && bytes > budget.limit()
           ? NeverFits(bytes, budget.limit())
           : Shortage{workspace, bytes, budget.used(), budget.limit()}.ToStatus());
  return {};
}

Buffer Lane::Allocate(int64_t bytes, Lifetime lifetime) {
  ByteBudget::Reservation reservation = Reserve(bytes, lifetime);
  if (!ok() || bytes == 0) return {};
  const Buffer memory = DoAllocate(bytes, lifetime);
  return ok() ? memory.Holding(std::move(reservation)) : Buffer();
}

WorkspaceMatrix Lane::Allocate(DType dtype, const Layout& layout) {
  // The last row of an operand has its padding too.
  const Buffer memory = Allocate(RoundUp(layout.reach() * SizeOf(dtype), 16));
  return {memory, {memory.data(), dtype, layout}};
}

void Lane::Copy(const void* from, void* to, int64_t bytes) {
  if (ok() && bytes > 0) DoCopy(from, to, bytes);
}

WorkspaceMatrix Lane::Upload(View host) {
  WorkspaceMatrix copy = Allocate(host.dtype, host.layout);
  Copy(host.data, copy.view.data, host.layout.reach() * SizeOf(host.dtype));
  return copy;
}

void Lane::Map(View p, const Epilogue& epilogue, MutableView y) {
  if (ok() && y.layout.size() > 0) DoMap(p, epilogue, y);
}

void Lane::Product(const Plan& plan, View x, const Epilogue& epilogue, MutableView y) {
  if (!ok() || y.layout.size() == 0) return;
  if (plan.Fuses(x, epilogue, y)) return plan.Enqueue(*this, x, epilogue, y);
  const DType dtype = SumDType(x.dtype);
  const WorkspaceMatrix sums =
      Allocate(dtype, OperandLayout(dtype, y.rows() * epilogue.rows_per_result(), y.columns()));
  if (ok()) plan.Enqueue(*this, x, {}, sums.view);
  Map(sums.view, epilogue, y);
}

void Lane::Product(const Plan& plan, const Window& x, const Epilogue& epilogue, MutableView y) {
  if (ok() && y.layout.size() > 0) plan.Convolve(*this, x, epilogue, y);
}

void Lane::Sample(const Positions& positions, View dy, const Window& x, MutableView sums) {
  if (ok() && positions.count > 0) DoSample(positions, dy, x, sums);
}

void Lane::Run(SweepPass pass, const Sweep& sweep) {
  if (ok()) DoRun(pass, sweep);
}

void Lane::TopK(const ResidentCsr& a, const Queries& queries) {
  if (ok() && queries.count > 0) DoTopK(a, queries);
}

absl::Status Lane::Wait() {
  DoWait();
  absl::Status first = std::exchange(error_, absl::OkStatus());
  if (first.ok() || IsDeviceLost(first)) return first;
  // An earlier error, or a library's vaguer word for it, may hide the loss of the device. Only a
  // lost device fails a wait for nothing, so another tells.
  DoWait();
  absl::Status second = std::exchange(error_, absl::OkStatus());
  return second.ok() ? first : Error(reason::kDeviceLost, second.message());
}

}  // namespace sparsewire
