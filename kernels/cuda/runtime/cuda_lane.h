#pragma once

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/cuda/recode/device_recoder.h"
#include "kernels/cuda/runtime/cuda_status.h"
#include "kernels/cuda/runtime/device_allocator.h"
#include "kernels/cuda/runtime/handle_pool.h"
#include "kernels/cuda/runtime/stream.h"
#include "kernels/lane.h"

namespace sparsewire {

// An array of T in device memory.
template <typename T>
struct DeviceArray {
  Buffer memory;

  T* data() const { return reinterpret_cast<T*>(memory.data()); }
  int64_t size() const { return memory.size() / static_cast<int64_t>(sizeof(T)); }
};

// A stream, with a cuSPARSE handle that is bound to it.
class CudaLane : public Lane {
 public:
  CudaLane(Budgets& budgets, const DeviceAllocator& allocator, Stream stream,
           HandlePool::Lease cusparse);
  ~CudaLane() override;

  // A CUDA kernel is given only CUDA lanes.
  static CudaLane& Of(Lane& lane) { return static_cast<CudaLane&>(lane); }

  // Unless the lane has failed, calls `launch(arguments..., stream)` and holds its error.
  template <typename Launcher, typename... Arguments>
  void Launch(Launcher launch, const Arguments&... arguments) {
    if (ok()) Fail(ToStatus(launch(arguments..., stream_.get())));
  }

  template <typename T>
  DeviceArray<T> AllocateArray(int64_t count, Lifetime lifetime = Lifetime::kScratch) {
    return {Allocate(count * static_cast<int64_t>(sizeof(T)), lifetime)};
  }

  // Waits for the work so far, and copies to the host. Zeros if the lane has failed.
  void Read(const void* from, void* to, int64_t bytes);

  // y = epilogue(0), which is what rows without entries give. y has an OperandLayout.
  void StoreEmptySums(const Epilogue& epilogue, MutableView y);

  // Waits for the work so far, and goes on holding any error.
  void Synchronize();

  // Holds `object` until the next Wait.
  void Keep(std::shared_ptr<const void> object) { kept_.push_back(std::move(object)); }

  int64_t ResidentRoom() const { return resident_.limit() - resident_.used(); }

  // Different for every lane that the process ever makes.
  int64_t id() const { return id_; }
  cudaStream_t stream() const { return stream_.get(); }
  cusparseHandle_t cusparse() const { return cusparse_.get(); }

  using Lane::Upload;
  ResidentCsr Upload(const CanonicalCsr& host) override;
  ResidentCsr Transpose(const ResidentCsr& a, bool conjugate) override;
  const Recoder& recoder() const override { return recoder_; }

 private:
  Buffer DoAllocate(int64_t bytes, Lifetime lifetime) override;
  void DoCopy(const void* from, void* to, int64_t bytes) override;
  void DoMap(View p, const Epilogue& epilogue, MutableView y) override;
  void DoSample(const Positions& positions, View dy, const Window& x, MutableView sums) override;
  void DoRun(SweepPass pass, const Sweep& sweep) override;
  void DoTopK(const ResidentCsr& a, const Queries& queries) override;
  void DoWait() override;

  const int64_t id_;
  const ByteBudget& workspace_;
  const ByteBudget& resident_;
  const DeviceAllocator& allocator_;
  const Stream stream_;
  const HandlePool::Lease cusparse_;
  const DeviceRecoder recoder_{*this};
  std::vector<std::shared_ptr<const void>> kept_;
};

}  // namespace sparsewire
