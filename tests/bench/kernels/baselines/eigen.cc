#include <Eigen/SparseCore>

#include "absl/strings/str_cat.h"
#include "core/parallel.h"
#include "tests/bench/kernels/baselines/baseline.h"

namespace sparsewire::bench {
namespace {

template <typename T, int kWidth>
void Multiply(const Problem& problem) {
  using Dense =
      Eigen::Matrix<T, Eigen::Dynamic, kWidth, kWidth == 1 ? Eigen::ColMajor : Eigen::RowMajor>;
  const auto& [lane, csr, op, x, y] = problem;
  const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, int32_t>> a(
      csr.rows, csr.columns, csr.entries, csr.offsets.As<int32_t>().data(),
      csr.column_indices.As<int32_t>().data(), csr.values.template As<T>().data());
  // The padding of the rows is multiplied too, which lets Eigen see contiguous matrices.
  const int64_t width = x.layout.row_stride;
  Eigen::Map<Dense>(&y.template At<T>(0, 0), y.rows(), width).noalias() =
      a * Eigen::Map<const Dense>(&x.template At<T>(0, 0), x.rows(), width);
}

// Eigen unrolls a width that is known when it is compiled.
template <typename T>
Product PrepareAs(const Problem& problem) {
  switch (problem.x.layout.row_stride) {
    case 1:
      return std::bind_front(Multiply<T, 1>, problem);
    case 4:
      return std::bind_front(Multiply<T, 4>, problem);
    case 8:
      return std::bind_front(Multiply<T, 8>, problem);
    case 16:
      return std::bind_front(Multiply<T, 16>, problem);
    default:
      return std::bind_front(Multiply<T, Eigen::Dynamic>, problem);
  }
}

Product Prepare(const Problem& problem) {
  if (problem.op != Op::kNone) return nullptr;  // Eigen would do it on one thread.
  if (problem.a.dtype == DType::kF32) return PrepareAs<float>(problem);
  if (problem.a.dtype == DType::kF64) return PrepareAs<double>(problem);
  return nullptr;
}

}  // namespace

Library EigenLibrary() {
  Eigen::setNbThreads(ThreadCount());
  return {absl::StrCat("Eigen ", EIGEN_WORLD_VERSION, ".", EIGEN_MAJOR_VERSION),
          "cpu",
          {{"eigen", Prepare}}};
}

}  // namespace sparsewire::bench
