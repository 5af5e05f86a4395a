#pragma once

#include "kernels/lane.h"

namespace sparsewire {

// Does each piece of work at once, on the caller's thread and the shared pool.
class CpuLane : public Lane {
 public:
  explicit CpuLane(Budgets& budgets) : Lane(budgets) {}

  using Lane::Upload;
  ResidentCsr Upload(const CanonicalCsr& host) override;
  ResidentCsr Transpose(const ResidentCsr& a, bool conjugate) override;
  const Recoder& recoder() const override { return Recoder::Host(); }

 private:
  Buffer DoAllocate(int64_t bytes, Lifetime lifetime) override;
  void DoCopy(const void* from, void* to, int64_t bytes) override;
  void DoMap(View p, const Epilogue& epilogue, MutableView y) override;
  void DoSample(const Positions& positions, View dy, const Window& x, MutableView sums) override;
  void DoRun(SweepPass pass, const Sweep& sweep) override;
  void DoTopK(const ResidentCsr& a, const Queries& queries) override;
  void DoWait() override {}
};

}  // namespace sparsewire
