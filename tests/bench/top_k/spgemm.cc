#include "tests/bench/top_k/spgemm.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "kernels/cuda/vendor/prepared_product.h"
#include "tests/bench/kernels/stopwatch.h"

namespace sparsewire::bench {
namespace {

// Memory that is kept from one product to the next, so that only the first pays for it.
class Room {
 public:
  void* Of(Lane& lane, size_t bytes) {
    if (std::cmp_greater(bytes, memory_.size()))
      memory_ = lane.Allocate(static_cast<int64_t>(bytes), Lifetime::kScratch);
    return memory_.data();
  }

 private:
  Buffer memory_;
};

absl::Status Multiply(CudaLane& lane, const ResidentCsr& left, const ResidentCsr& right,
                      cusparseSpGEMMAlg_t algorithm, std::array<Room, 6>& rooms) {
  constexpr cusparseOperation_t kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  constexpr float kOne = 1;
  constexpr float kZero = 0;
  constexpr float kChunkFraction = 0.2F;
  const SparseDescriptor a = DescribeCsr(lane, left);
  const SparseDescriptor b = DescribeCsr(lane, right);
  void* offsets = rooms[0].Of(lane, 4 * (left.rows + 1));
  cusparseSpMatDescr_t product = nullptr;
  RETURN_IF_ERROR(ToStatus(cusparseCreateCsr(
      &product, left.rows, right.columns, 0, offsets, nullptr, nullptr, CUSPARSE_INDEX_32I,
      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F)));
  const SparseDescriptor c(product);
  cusparseSpGEMMDescr_t state = nullptr;
  RETURN_IF_ERROR(ToStatus(cusparseSpGEMM_createDescr(&state)));
  const Owned<cusparseSpGEMMDescr_t, cusparseSpGEMM_destroyDescr> owner(state);
  const auto call = [&](auto function, auto... last) {
    if (!lane.ok()) return lane.Wait();
    return ToStatus(function(lane.cusparse(), kPlain, kPlain, &kOne, a.get(), b.get(), &kZero,
                             product, CUDA_R_32F, algorithm, state, last...));
  };

  size_t bytes = 0;
  RETURN_IF_ERROR(call(cusparseSpGEMM_workEstimation, &bytes, nullptr));
  RETURN_IF_ERROR(call(cusparseSpGEMM_workEstimation, &bytes, rooms[1].Of(lane, bytes)));
  if (algorithm == CUSPARSE_SPGEMM_ALG1) {
    RETURN_IF_ERROR(call(cusparseSpGEMM_compute, &bytes, nullptr));
  } else {
    size_t own = 0;
    RETURN_IF_ERROR(call(cusparseSpGEMM_estimateMemory, kChunkFraction, &own, nullptr, nullptr));
    RETURN_IF_ERROR(
        call(cusparseSpGEMM_estimateMemory, kChunkFraction, &own, rooms[2].Of(lane, own), &bytes));
  }
  RETURN_IF_ERROR(call(cusparseSpGEMM_compute, &bytes, rooms[3].Of(lane, bytes)));
  int64_t extent = 0;
  int64_t entries = 0;
  RETURN_IF_ERROR(ToStatus(cusparseSpMatGetSize(product, &extent, &extent, &entries)));
  RETURN_IF_ERROR(ToStatus(cusparseCsrSetPointers(product, offsets, rooms[4].Of(lane, 4 * entries),
                                                  rooms[5].Of(lane, 4 * entries))));
  RETURN_IF_ERROR(call(cusparseSpGEMM_copy));
  return lane.Wait();
}

}  // namespace

absl::StatusOr<double> SecondsOfSpgemm(Lane& lane, const ResidentCsr& left,
                                       const ResidentCsr& right) {
  double least = INFINITY;
  absl::Status failure;
  for (const auto algorithm : {CUSPARSE_SPGEMM_ALG1, CUSPARSE_SPGEMM_ALG2, CUSPARSE_SPGEMM_ALG3}) {
    std::array<Room, 6> rooms;
    const absl::StatusOr<double> seconds = MedianSeconds(
        lane, {}, [&] { lane.Fail(Multiply(CudaLane::Of(lane), left, right, algorithm, rooms)); });
    least = std::min(least, seconds.value_or(INFINITY));
    failure.Update(seconds.status());
  }
  if (std::isinf(least)) return failure;
  return least;
}

}  // namespace sparsewire::bench
