#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/cuda/primitives/primitives.h"
#include "kernels/cuda/vendor/prepared_product.h"
#include "tests/bench/kernels/baselines/baseline.h"
#include "tests/bench/kernels/baselines/sliced_ell.h"

namespace sparsewire::bench {
namespace {

using Method = PreparedProduct::Method;

// With more slots than this for each entry, sliced ELL cannot beat CSR.
constexpr int64_t kMostPadding = 3;

Product Prepare(const Problem& problem, SparseDescriptor a, const Method& method) {
  CudaLane& lane = CudaLane::Of(problem.lane);
  const auto prepared =
      std::make_shared<PreparedProduct>(lane, std::move(a), method, problem.x, problem.y);
  return [prepared, &lane, x = problem.x, y = problem.y] { prepared->Run(lane, x, y); };
}

Product PrepareCsr(Method method, const Problem& problem) {
  const bool for_vectors = std::holds_alternative<cusparseSpMVAlg_t>(method.algorithm);
  if (for_vectors != (problem.x.columns() == 1)) return nullptr;
  if (problem.op != Op::kNone) method.operation = CUSPARSE_OPERATION_TRANSPOSE;
  return Prepare(problem, DescribeCsr(CudaLane::Of(problem.lane), problem.a), method);
}

Product PrepareSlicedEll(int slice_rows, const Problem& problem) {
  if (problem.x.columns() != 1 || problem.op != Op::kNone) return nullptr;
  CudaLane& lane = CudaLane::Of(problem.lane);
  const ResidentCsr& a = problem.a;
  const auto starts = lane.AllocateArray<int64_t>(DivideUp(a.rows, slice_rows) + 1);
  lane.Launch(LaunchSizeSlices, a, slice_rows, starts.data());
  const int64_t slots = ExclusiveSum(lane, starts);
  if (slots > std::min(kMostPadding * a.entries, kMaxExtent)) return nullptr;

  const SlicedEll ell = {slice_rows, lane.AllocateArray<int32_t>(starts.size()).memory,
                         lane.AllocateArray<int32_t>(slots).memory,
                         lane.Allocate(slots * SizeOf(a.dtype), Lifetime::kScratch)};
  lane.Launch(LaunchFillSlices, a, starts.data(), ell);
  if (!lane.ok()) return nullptr;
  cusparseSpMatDescr_t descriptor = nullptr;
  lane.Fail(ToStatus(cusparseCreateSlicedEll(
      &descriptor, a.rows, a.columns, a.entries, slots, slice_rows, ell.offsets.data(),
      ell.column_indices.data(), ell.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
      CUSPARSE_INDEX_BASE_ZERO, CudaTypeOf(a.dtype))));
  // The slices are the partition of the work, so there is nothing to preprocess.
  const Method method = {.algorithm = CUSPARSE_SPMV_SELL_ALG1, .preprocess = false};
  return [ell, run = Prepare(problem, SparseDescriptor(descriptor), method)] { run(); };
}

}  // namespace

Library Cusparse() {
  const auto csr = [](const Method& method) { return std::bind_front(PrepareCsr, method); };
  const std::vector<Baseline> baselines = {
      {"cusparse_spmv_alg1", csr({CUSPARSE_SPMV_CSR_ALG1})},
      {"cusparse_spmv_alg2", csr({CUSPARSE_SPMV_CSR_ALG2})},
      // Nothing promises that preprocessing helps, or works, for a transposed product.
      {"cusparse_spmv_bare", csr({.algorithm = CUSPARSE_SPMV_ALG_DEFAULT, .preprocess = false})},
      {"cusparse_sell32", std::bind_front(PrepareSlicedEll, 32)},
      {"cusparse_sell128", std::bind_front(PrepareSlicedEll, 128)},
      {"cusparse_spmm_alg2", csr({CUSPARSE_SPMM_CSR_ALG2})},
      {"cusparse_spmm_alg3", csr({CUSPARSE_SPMM_CSR_ALG3})},
      {"cusparse_spmm_alg1", csr({CUSPARSE_SPMM_CSR_ALG1})},
  };
  return {absl::StrCat("cuSPARSE ", CUSPARSE_VER_MAJOR, ".", CUSPARSE_VER_MINOR, ".",
                       CUSPARSE_VER_PATCH),
          "cuda", baselines};
}

}  // namespace sparsewire::bench
