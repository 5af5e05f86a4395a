// What the conformance suite's small, random matrices do not reach in the CPU kernels.
#include <gtest/gtest.h>
#include <tbb/task_arena.h>

#include <cstring>
#include <limits>
#include <random>

#include "core/product_check.h"
#include "core/product_types.h"
#include "kernels/cpu/cpu_lane.h"
#include "kernels/cpu/diagonals/diagonals_kernel.h"
#include "kernels/cpu/diagonals/layout.h"
#include "kernels/cpu/portions.h"
#include "kernels/cpu/threaded_kernel.h"
#include "kernels/cpu/tiles/tiles_kernel.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

// Diagonals with holes, which run off both sides of the matrix, and some entries on none.
CanonicalCsr Banded(int64_t size, DType dtype) {
  std::mt19937_64 random(size);
  std::vector<Entry> entries;
  for (int64_t row = 0; row < size; ++row) {
    for (int64_t column : {row - 40, row - 1, row, row + 1, row + 2, row + 57}) {
      if (random() % 50 == 0) column = static_cast<int64_t>(random() % size);
      if (column < 0 || column >= size || random() % 10 == 0) continue;
      entries.push_back({row, column, static_cast<double>(random() % 41) - 20});
    }
  }
  return Must(CanonicalCsr::From(Coo(size, size, entries, dtype)));
}

// Two neighbouring rows, and the last, are longer than any portion.
CanonicalCsr WithLongRows(DType dtype) {
  return RandomCsr(
      40, 9000, [](int64_t row) { return row == 7 || row == 8 || row == 39 ? 8500 : row; }, dtype,
      1);
}

class CpuKernels : public ::testing::Test {
 protected:
  std::shared_ptr<const Plan> Build(const Kernel& kernel, const CanonicalCsr& a) {
    return kernel.build(lane_, lane_.Upload(a));
  }

  // The padding of x and of y starts as NaN.
  WorkspaceMatrix Multiply(const Plan& plan, int64_t rows, View x, const Epilogue& epilogue = {}) {
    const auto poisoned = [&](DType dtype, int64_t height) {
      WorkspaceMatrix matrix = lane_.Allocate(dtype, OperandLayout(dtype, height, x.columns()));
      std::ranges::fill(matrix.memory.As<uint8_t>(), 0xff);
      return matrix;
    };
    const WorkspaceMatrix operand = poisoned(x.dtype, x.rows());
    CopyElements(x, operand.view);
    WorkspaceMatrix y = poisoned(SumDType(x.dtype), rows);
    lane_.Product(plan, operand.view, epilogue, y.view);
    EXPECT_OK(lane_.Wait());
    return y;
  }

  // For the plan and for each of its variants.
  void ExpectRight(const Plan& plan, const CanonicalCsr& a, View x, const Epilogue& epilogue = {}) {
    SCOPED_TRACE(x.columns());
    const ProductCheck check(a, x, epilogue, SumDType(x.dtype));
    EXPECT_OK(check.Verify(Multiply(plan, a.rows(), x, epilogue).view));
    for (const auto& variant : plan.Variants(x.columns())) {
      EXPECT_OK(check.Verify(Multiply(*variant, a.rows(), x, epilogue).view));
    }
  }

  Budgets budgets_ = {ByteBudget(kGiB), ByteBudget(kGiB), ByteBudget()};
  CpuLane lane_{budgets_};
};

class CpuKernelsIn : public CpuKernels, public ::testing::WithParamInterface<DType> {
 protected:
  static Dense RandomX(const CanonicalCsr& a, int64_t width) {
    return RandomDense(Layout::RowMajor(a.columns(), width), GetParam(), width);
  }

  // Alone on one thread, and repeated to several widths on all.
  void ExpectOneBitPattern(const CanonicalCsr& a, const Dense& column) {
    const WorkspaceMatrix alone = tbb::task_arena(1).execute(
        [&] { return Multiply(*Build(kThreadedKernel, a), a.rows(), column.view()); });
    const auto plan = Build(kThreadedKernel, a);
    const int64_t size = SizeOf(alone.view.dtype);
    for (int64_t width : {1, 2, 61, 257}) {
      const View repeated(column.view().data, GetParam(), {a.columns(), width, 1, 0});
      const WorkspaceMatrix y = Multiply(*plan, a.rows(), repeated);
      for (int64_t i = 0; i < a.rows(); ++i) {
        for (int64_t j = 0; j < width; ++j) {
          ASSERT_EQ(std::memcmp(y.view.data + y.view.layout.Offset(i, j) * size,
                                alone.view.data + i * size, size),
                    0)
              << "at (" << i << ", " << j << ") of " << width << " columns";
        }
      }
    }
  }
};

TEST_P(CpuKernelsIn, MultiplyABandedMatrixAtEveryWidthOfStrip) {
  const CanonicalCsr a = Banded(1500, GetParam());
  for (const Kernel* kernel : {&kThreadedKernel, &kDiagonalsKernel, &kTilesKernel}) {
    SCOPED_TRACE(kernel->name);
    const auto plan = Build(*kernel, a);
    for (int64_t width : {1, 2, 3, 4, 8, 16, 59}) ExpectRight(*plan, a, RandomX(a, width).view());
  }
}

TEST_P(CpuKernelsIn, KeepInfAndNanOutOfTheHolesInDiagonals) {
  if (IsInteger(GetParam())) GTEST_SKIP() << "integers have no NaN";
  const CanonicalCsr a = Banded(300, GetParam());
  const auto plan = Build(kDiagonalsKernel, a);
  for (int64_t width : {1, 2, 3, 4, 8, 16, 35}) {
    for (double poison :
         {std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()}) {
      Rows x = ToRows(RandomX(a, width).view());
      for (size_t row = 0; row < x.size(); row += 11) x[row].back() = poison;
      ExpectRight(*plan, a, DenseOf(x, GetParam()).view());
    }
  }
}

TEST_P(CpuKernelsIn, ApplyTheEpilogueOnceToARowThatThreadsShare) {
  const CanonicalCsr a = WithLongRows(GetParam());
  for (const Kernel* kernel : {&kThreadedKernel, &kTilesKernel}) {
    SCOPED_TRACE(kernel->name);
    const auto plan = Build(*kernel, a);
    for (int64_t width : {1, 6}) {
      const Dense c = RandomDense(Layout::RowMajor(a.rows(), width), SumDType(GetParam()), 3);
      ExpectRight(*plan, a, RandomX(a, width).view(), {-3, 2, c.view()});
    }
  }
}

TEST_P(CpuKernelsIn, GiveTheSameBitsInCsrAtAnyWidthAndThreadCount) {
  const CanonicalCsr a = WithLongRows(GetParam());
  ExpectOneBitPattern(a, RandomX(a, 1));
}

// Where two NaNs meet, the order of an instruction's operands decides which of them survives.
TEST_P(CpuKernelsIn, GiveTheSameNanInCsrAtAnyWidth) {
  if (IsInteger(GetParam())) GTEST_SKIP() << "integers have no NaN";
  const CanonicalCsr a = RandomCsr(
      200, 60, [](int64_t row) { return row % 20; }, GetParam(), 1);
  Rows x = ToRows(RandomX(a, 1).view());
  for (size_t row = 0; row < x.size(); row += 6) {
    x[row][0] = std::numeric_limits<double>::quiet_NaN();
    x[row + 1][0] = -std::numeric_limits<double>::quiet_NaN();
    x[row + 2][0] = std::numeric_limits<double>::infinity();
  }
  ExpectOneBitPattern(a, DenseOf(x, GetParam()));
}

INSTANTIATE_TEST_SUITE_P(EachDType, CpuKernelsIn,
                         ::testing::Values(DType::kF32, DType::kF64, DType::kF16, DType::kBF16,
                                           DType::kC64, DType::kC128, DType::kI8),
                         [](const auto& info) { return NameOf(info.param); });

TEST_F(CpuKernels, CutOnlyTheRowsThatAreLongerThanAPortion) {
  const std::vector<int64_t> lengths = {4, 6, 1, 25, 0, 0, 0, 0, 10};
  const CanonicalCsr a = RandomCsr(
      9, 30, [&](int64_t row) { return lengths[row]; }, DType::kF32, 1);
  using ::testing::FieldsAre;
  EXPECT_THAT(cpu::DivideByEntries(lane_.Upload(a), 3, 10),
              ::testing::ElementsAre(FieldsAre(0, 2, 0, 10), FieldsAre(2, 1, 10, 11),
                                     FieldsAre(3, 1, 11, 21), FieldsAre(3, 1, 21, 31),
                                     FieldsAre(3, 1, 31, 36), FieldsAre(4, 3, 36, 36),
                                     FieldsAre(7, 2, 36, 46)));
}

TEST_F(CpuKernels, TileAScatteredMatrixInFewerBytesButFindNoDiagonalsInIt) {
  const CanonicalCsr a = RandomCsr(
      2000, 150'000, [](int64_t row) { return row % 90; }, DType::kF32, 2);
  EXPECT_EQ(Build(kDiagonalsKernel, a), nullptr);
  const auto plan = Build(kTilesKernel, a);
  EXPECT_LT(plan->bytes(), 7 * a.entries());
  EXPECT_EQ(plan->bytes(), budgets_.resident.used());
  for (int64_t width : {1, 4}) {
    ExpectRight(*plan, a, RandomDense(Layout::RowMajor(a.columns(), width), a.dtype(), 4).view());
  }
}

TEST_F(CpuKernels, GiveUpOnDiagonalsAtTheFirstStrayTooMany) {
  // A slice with one full diagonal and a stray in each row, and a last row by itself.
  std::vector<Entry> entries = {{16, 0, 1}};
  for (int64_t row = 0; row < 16; ++row) {
    entries.push_back({row, row, 1});
    entries.push_back({row, 20 + 3 * row, 1});
  }
  const ResidentCsr a = lane_.Upload(Must(CanonicalCsr::From(Coo(17, 99, entries, DType::kF32))));
  const std::vector<cpu::Portion> bands = cpu::diagonals::DivideIntoBands(a);
  for (int64_t most_strays : {0, 5, 16, 17}) {
    EXPECT_EQ(cpu::diagonals::LayOut(lane_, a, bands, most_strays).has_value(), most_strays == 17);
  }
}

TEST_F(CpuKernels, StoreABandedMatrixInFewerBytesAsDiagonals) {
  const CanonicalCsr a = Banded(3000, DType::kF32);
  const auto plan = Build(kDiagonalsKernel, a);
  EXPECT_LT(plan->bytes(), 6 * a.entries());
  EXPECT_EQ(plan->bytes(), budgets_.resident.used());
}

TEST_F(CpuKernels, FailTheLaneAndKeepNothingWhenALayoutDoesNotFit) {
  const ResidentCsr a = lane_.Upload(Banded(3000, DType::kF32));
  for (const Kernel* kernel : {&kDiagonalsKernel, &kTilesKernel}) {
    const int64_t needed = kernel->build(lane_, a)->bytes();
    for (int64_t room : {int64_t{1}, needed / 2, needed - 1}) {
      Budgets small = {ByteBudget(kGiB), ByteBudget(room), ByteBudget()};
      CpuLane lane(small);
      kernel->build(lane, a);
      EXPECT_FALSE(lane.Wait().ok()) << kernel->name << " in " << room << " bytes";
      EXPECT_EQ(small.resident.used(), 0);
    }
  }
}

}  // namespace
}  // namespace sparsewire
