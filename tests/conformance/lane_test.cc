#include <cmath>

#include "core/cast.h"
#include "core/product_check.h"
#include "core/product_types.h"
#include "kernels/warm_up.h"
#include "tests/conformance/harness.h"
#include "tests/conformance/shapes.h"
#include "tests/support/same_array.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

class Verbs : public Conformance {
 protected:
  Elements Contents(DType type, const Buffer& buffer) {
    return Download({buffer.data(), type, Layout::RowMajor(buffer.size() / SizeOf(type), 1)})
        .array()
        .values;
  }

  void DirtyThePool() { Poisoned(dtype(), Layout::RowMajor(1 << 16, 1)); }
};

TEST_P(Verbs, MapCopiesBetweenAnyLayouts) {
  const std::vector<Layout> targets = {Layout::RowMajor(37, 5), Layout::ColumnMajor(37, 5),
                                       Layout{37, 5, 8, 1}, Layout{37, 5, 2, 80}};
  std::vector<Layout> sources = {Layout{37, 5, 0, 1}, Layout{37, 5, 1, 0}, Layout{37, 5, 0, 0}};
  sources.insert(sources.end(), targets.begin(), targets.end());
  for (const Layout& source : sources) {
    const Dense p = RandomDense(source, dtype(), 1);
    for (const Layout& target : targets) {
      const WorkspaceMatrix y = Poisoned(dtype(), target);
      lane().Map(lane().Upload(p.view()).view, {}, y.view);
      EXPECT_THAT(Download(y.view).Packed().array(), IsSameArray(p.Packed().array()));
    }
  }
}

TEST_P(Verbs, MapAppliesTheEpilogueInPlace) {
  const Dense p = DenseOf({{1, 2}, {3, 4}}, dtype());
  const Dense c = DenseOf({{10, 20}, {30, 40}}, dtype());
  const WorkspaceMatrix y = lane().Upload(p.view());
  lane().Map(y.view, {2, -1, lane().Upload(c.view().Transposed()).view}, y.view);
  EXPECT_EQ(ToRows(Download(y.view).view()), Rows({{-8, -26}, {-14, -32}}));
}

TEST_P(Verbs, MapTakesSumsToEveryResultDTypeWithOneRounding) {
  const CanonicalCsr a = RandomCsr(
      9, 40, [](int64_t) { return 1; }, dtype(), 1);
  const Dense x = RandomDense(Layout::RowMajor(40, 1), dtype(), 2);
  const ResidentCsr resident = lane().Upload(a);
  const std::shared_ptr<const Plan> plan = backend().kernels()[0].build(lane(), resident);
  const WorkspaceMatrix p = Poisoned(SumDType(dtype()), Layout::RowMajor(9, 1));
  lane().Product(*plan, lane().Upload(x.view()).view, {}, p.view);
  for (DType result : kDTypes) {
    if (!IsResultDType(dtype(), result)) continue;
    const Dense c = RandomDense(p.view.layout, result, 3);
    const Scalar alpha = IsInteger(result) ? 3 : 0.3;
    const WorkspaceMatrix y = Poisoned(result, p.view.layout);
    lane().Map(p.view, {alpha, -2, lane().Upload(c.view()).view}, y.view);
    EXPECT_OK(
        ProductCheck(a, x.view(), {alpha, -2, c.view()}, result).Verify(Download(y.view).view()));
  }
}

TEST_P(Verbs, TransposeGivesTheCanonicalFormFromDirtyMemory) {
  for (const Shape& shape : Shapes()) {
    SCOPED_TRACE(shape.name);
    DirtyThePool();
    const CanonicalCsr a = shape.Make(dtype());
    const ResidentCsr resident = lane().Upload(a);
    const ResidentCsr t = lane().Transpose(resident, /*conjugate=*/false);
    EXPECT_THAT(CsrArray(t.rows, t.columns, Contents(DType::kI32, t.offsets),
                         Contents(DType::kI32, t.column_indices), Contents(dtype(), t.values)),
                IsSameArray(a.Transposed().array()));
  }
}

TEST_P(Verbs, TransposeConjugatesOnlyComplexValues) {
  const Elements value = Elements::Own(std::vector<Scalar>{{1, IsComplex(dtype()) ? 2.0 : 0}});
  const Elements conjugate = Elements::Own(std::vector<Scalar>{{1, IsComplex(dtype()) ? -2.0 : 0}});
  Array coo = Coo(1, 2, {{0, 1, 0}});
  coo.values = Must(CastElements(value, dtype()));
  const CanonicalCsr a = Must(CanonicalCsr::From(coo));
  const ResidentCsr resident = lane().Upload(a);
  const ResidentCsr adjoint = lane().Transpose(resident, /*conjugate=*/true);
  EXPECT_EQ(BytesOf(Contents(dtype(), adjoint.values)),
            BytesOf(Must(CastElements(conjugate, dtype()))));
  EXPECT_EQ(BytesOf(a.values()), BytesOf(coo.values));
}

TEST_P(Verbs, RecodesAsTheHostDoes) {
  const Recoder& host = Recoder::Host();
  for (const Shape& shape : Shapes()) {
    if (shape.columns > 10'000) continue;
    SCOPED_TRACE(shape.name);
    DirtyThePool();
    const Array a = shape.Make(dtype()).array();
    const Elements dense = Must(lane().recoder().ToDense(a));
    EXPECT_TRUE(BytesOf(dense) == BytesOf(Must(host.ToDense(a))));
    const View view(dense.data(), dtype(), Layout::RowMajor(a.rows(), a.columns()));
    EXPECT_THAT(Must(lane().recoder().FromDense(view)), IsSameArray(DropZeros(a)));
    EXPECT_THAT(Must(lane().recoder().Transpose(a)), IsSameArray(Must(host.Transpose(a))));
  }
}

TEST_P(Verbs, FromDenseTakesNanAndSubnormalsButNotNegativeZero) {
  // The smallest positive number of any dtype has just its lowest bit set.
  const Elements numbers = Numbers(dtype(), {-0.0, IsInteger(dtype()) ? 1 : NAN, 0, 0});
  numbers.buffer().data()[3 * SizeOf(dtype())] = std::byte{1};
  const Array csr =
      Must(lane().recoder().FromDense({numbers.data(), dtype(), Layout::RowMajor(1, 4)}));
  EXPECT_THAT(ToDoubles(csr.column_indices), ::testing::ElementsAre(1, 3));
}

TEST_P(Verbs, WorkspaceCountsAgainstItsBudgetUntilItIsDropped) {
  const Buffer memory = lane().Allocate(1000);
  EXPECT_EQ(backend().budgets().workspace.used(), 1000);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.data()) % 16, 0);
}

TEST_P(Verbs, AnErrorIsHeldUntilWaitAndTheLaneThenWorksAgain) {
  const Dense p = DenseOf({{1, 2}}, dtype());
  EXPECT_EQ(lane().Allocate(backend().budgets().workspace.limit() + 1).size(), 0);
  const WorkspaceMatrix never = lane().Upload(p.view());
  lane().Map(never.view, {}, never.view);
  EXPECT_THAT(lane().Wait(), Fails(reason::kOutOfMemory, "more bytes of workspace"));
  EXPECT_EQ(ToRows(Download(lane().Upload(p.view()).view).view()), Rows({{1, 2}}));
}

TEST_P(Verbs, WarmUpChecksEachLaneAndKeepsNothingButAStagingBlock) {
  const std::array lanes = {Must(backend().NewLane()), Must(backend().NewLane())};
  EXPECT_OK(WarmUp(backend(), lanes));
  EXPECT_GT(backend().staging().held_bytes(), 0);
  lanes[1]->Fail(Error(reason::kDeviceFailure, "broken"));
  EXPECT_THAT(WarmUp(backend(), lanes), Fails(reason::kDeviceFailure, "cannot warm up"));
}

INSTANTIATE_TEST_SUITE_P(Conformance, Verbs, ::testing::ValuesIn(EveryBackend()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sparsewire
