// Builds plans with the kernel under test, and compares their products with the reference's.
#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <vector>

#include "core/product_check.h"
#include "core/product_types.h"
#include "kernels/backends.h"
#include "kernels/reference/reference_kernel.h"
#include "tests/conformance/harness.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInf = std::numeric_limits<double>::infinity();

inline Dense ReferenceProduct(const CanonicalCsr& a, View x, const Epilogue& epilogue) {
  const std::unique_ptr<Backend> host = OpenCpuBackend();
  const std::unique_ptr<Lane> lane = Must(host->NewLane());
  const DType sums = SumDType(a.dtype());
  const Buffer y = Buffer::Allocate(a.rows() * x.columns() * SizeOf(sums));
  lane->Product(*kReferenceKernel.build(*lane, lane->Upload(a)), x, epilogue,
                {y.data(), sums, Layout::RowMajor(a.rows(), x.columns())});
  return Must(Dense::From({.shape = {a.rows(), x.columns()}, .values = {sums, y}}));
}

class Product : public Conformance {
 protected:
  static DType sums() { return SumDType(dtype()); }

  const Kernel& kernel() {
    return *std::ranges::find(backend().kernels(), GetParam().kernel, &Kernel::name);
  }

  // Those of `widths` that the kernel fits.
  std::vector<int64_t> Fitting(std::vector<int64_t> widths) {
    std::erase_if(widths, [&](int64_t width) { return !kernel().Fits(width); });
    return widths;
  }

  std::shared_ptr<const Plan> Build(const CanonicalCsr& a) {
    const ResidentCsr resident = lane().Upload(a);
    std::shared_ptr<const Plan> plan = kernel().build(lane(), resident);
    EXPECT_OK(lane().Wait());
    return plan;
  }

  WorkspaceMatrix Operand(View host) {
    WorkspaceMatrix operand =
        Poisoned(host.dtype, OperandLayout(host.dtype, host.rows(), host.columns()));
    lane().Map(lane().Upload(host).view, {}, operand.view);
    return operand;
  }

  // y starts as NaN, so an element that is read or left unwritten shows.
  Dense Multiply(const Plan& plan, int64_t rows, View x, Epilogue epilogue = {}) {
    const WorkspaceMatrix y = Poisoned(sums(), OperandLayout(sums(), rows, x.columns()));
    const WorkspaceMatrix c = lane().Upload(epilogue.c);
    epilogue.c = c.view;
    lane().Product(plan, Operand(x).view, epilogue, y.view);
    return Download(y.view);
  }

  void ExpectAsTheReference(const Plan& plan, const CanonicalCsr& a, View x,
                            const Epilogue& epilogue = {}) {
    const Dense y = Multiply(plan, a.rows(), x, epilogue);
    const ProductCheck check(a, x, epilogue, sums());
    EXPECT_OK(check.Compare(y.view(), ReferenceProduct(a, x, epilogue).view()))
        << "at width " << x.columns();
    EXPECT_OK(check.Verify(y.view())) << "at width " << x.columns();
  }

  static Dense RandomX(const CanonicalCsr& a, int64_t width) {
    return RandomDense(Layout::RowMajor(a.columns(), width), x_dtype(), width);
  }

  // Expects each column of a x to be `y`, when each column of x is `x`.
  void ExpectAtEachWidth(const CanonicalCsr& a, const std::vector<double>& x,
                         const std::vector<double>& y) {
    const Elements column = Numbers(x_dtype(), x);
    const std::shared_ptr<const Plan> plan = Build(a);
    for (int64_t width : Fitting({1, 5})) {
      const View broadcast(column.data(), x_dtype(), {column.size(), width, 1, 0});
      for (const auto& got : ToRows(Multiply(*plan, a.rows(), broadcast).view().Transposed())) {
        EXPECT_THAT(got, ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), y));
      }
    }
  }
};

}  // namespace sparsewire
