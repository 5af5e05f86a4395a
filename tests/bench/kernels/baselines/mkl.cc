#include <mkl_service.h>
#include <mkl_spblas.h>

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/parallel.h"
#include "tests/bench/kernels/baselines/baseline.h"

namespace sparsewire::bench {
namespace {

constexpr matrix_descr kGeneral = {.type = SPARSE_MATRIX_TYPE_GENERAL};

// So many that the inspector spares no effort.
constexpr MKL_INT kExpectedCalls = 1'000'000;

template <typename T>
struct Routines {
  static constexpr auto kCreate = mkl_sparse_s_create_csr;
  static constexpr auto kTimesVector = mkl_sparse_s_mv;
  static constexpr auto kTimesMatrix = mkl_sparse_s_mm;
};

template <>
struct Routines<double> {
  static constexpr auto kCreate = mkl_sparse_d_create_csr;
  static constexpr auto kTimesVector = mkl_sparse_d_mv;
  static constexpr auto kTimesMatrix = mkl_sparse_d_mm;
};

void Check(Lane& lane, sparse_status_t status) {
  if (status == SPARSE_STATUS_SUCCESS) return;
  lane.Fail(absl::InternalError(absl::StrCat("MKL error ", status)));
}

sparse_operation_t OperationOf(const Problem& problem) {
  return problem.op == Op::kNone ? SPARSE_OPERATION_NON_TRANSPOSE : SPARSE_OPERATION_TRANSPOSE;
}

void Inspect(const Problem& problem, sparse_matrix_t a) {
  const sparse_operation_t operation = OperationOf(problem);
  const int64_t width = problem.x.columns();
  Check(problem.lane, width == 1
                          ? mkl_sparse_set_mv_hint(a, operation, kGeneral, kExpectedCalls)
                          : mkl_sparse_set_mm_hint(a, operation, kGeneral, SPARSE_LAYOUT_ROW_MAJOR,
                                                   width, kExpectedCalls));
  Check(problem.lane, mkl_sparse_set_memory_hint(a, SPARSE_MEMORY_AGGRESSIVE));
  Check(problem.lane, mkl_sparse_optimize(a));
}

template <typename T>
sparse_status_t Multiply(const Problem& problem, sparse_matrix_t a) {
  const T* x = &problem.x.At<T>(0, 0);
  T* y = &problem.y.At<T>(0, 0);
  const int64_t width = problem.x.columns();
  if (width == 1) return Routines<T>::kTimesVector(OperationOf(problem), 1, a, kGeneral, x, 0, y);
  return Routines<T>::kTimesMatrix(OperationOf(problem), 1, a, kGeneral, SPARSE_LAYOUT_ROW_MAJOR, x,
                                   width, problem.x.layout.row_stride, 0, y,
                                   problem.y.layout.row_stride);
}

template <typename T>
Product PrepareAs(bool inspect, const Problem& problem) {
  const ResidentCsr& a = problem.a;
  int32_t* offsets = a.offsets.As<int32_t>().data();
  sparse_matrix_t handle = nullptr;
  Check(problem.lane, Routines<T>::kCreate(
                          &handle, SPARSE_INDEX_BASE_ZERO, a.rows, a.columns, offsets, offsets + 1,
                          a.column_indices.As<int32_t>().data(), a.values.As<T>().data()));
  if (!problem.lane.ok()) return nullptr;
  const std::shared_ptr<sparse_matrix> matrix(handle, mkl_sparse_destroy);
  if (inspect) Inspect(problem, handle);
  return [problem, matrix] { Check(problem.lane, Multiply<T>(problem, matrix.get())); };
}

Product Prepare(bool inspect, const Problem& problem) {
  if (problem.a.dtype == DType::kF32) return PrepareAs<float>(inspect, problem);
  if (problem.a.dtype == DType::kF64) return PrepareAs<double>(inspect, problem);
  return nullptr;
}

}  // namespace

Library Mkl() {
  // It then shares Eigen's threads, which are asleep by the time that ours have warmed up.
  mkl_set_threading_layer(MKL_THREADING_GNU);
  mkl_set_dynamic(0);  // Or it would leave hyperthreads idle.
  mkl_set_num_threads(ThreadCount());
  MKLVersion version = {};
  mkl_get_version(&version);
  // On other makers' processors it loads its generic code, which the reader should know.
  const bool generic = !absl::StrContains(version.Processor, "AVX");
  return {absl::StrCat("MKL ", version.MajorVersion, ".", version.UpdateVersion,
                       generic ? " (generic code)" : ""),
          "cpu",
          {{"mkl_inspected", std::bind_front(Prepare, true)},
           {"mkl_csr", std::bind_front(Prepare, false)}}};
}

}  // namespace sparsewire::bench
