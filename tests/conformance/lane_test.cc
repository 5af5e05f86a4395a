#include "tests/conformance/harness.h"
#include "tests/conformance/shapes.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

class Verbs : public Conformance {
 protected:
  std::vector<double> Contents(DType type, const Buffer& buffer) {
    const View all(buffer.data(), type, Layout::RowMajor(buffer.size() / SizeOf(type), 1));
    return ToDoubles(Download(all).array().values);
  }
};

TEST_P(Verbs, MapCopiesBetweenAnyLayouts) {
  const std::vector<Layout> targets = {Layout::RowMajor(37, 5), Layout::ColumnMajor(37, 5),
                                       Layout{37, 5, 8, 1}, Layout{37, 5, 2, 80}};
  std::vector<Layout> sources = {Layout{37, 5, 0, 1}, Layout{37, 5, 1, 0}, Layout{37, 5, 0, 0}};
  sources.insert(sources.end(), targets.begin(), targets.end());
  for (const Layout& source : sources) {
    const Dense p = RandomDense(source, dtype(), 1);
    for (const Layout& target : targets) {
      const WorkspaceMatrix y = Poisoned(target);
      lane().Map(lane().Upload(p.view()).view, {}, y.view);
      EXPECT_EQ(ToRows(Download(y.view).view()), ToRows(p.view()));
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

TEST_P(Verbs, TransposeGivesTheCanonicalFormFromDirtyMemory) {
  for (const Shape& shape : Shapes()) {
    SCOPED_TRACE(shape.name);
    Poisoned(Layout::RowMajor(1 << 16, 1));
    const CanonicalCsr a = shape.Make(dtype());
    const Array expected = a.Transposed().array();
    const ResidentCsr resident = lane().Upload(a);
    const ResidentCsr transposed = lane().Transpose(resident);
    EXPECT_EQ(Contents(DType::kI32, transposed.offsets), ToDoubles(expected.offsets));
    EXPECT_EQ(Contents(DType::kI32, transposed.column_indices), ToDoubles(expected.column_indices));
    EXPECT_EQ(Contents(dtype(), transposed.values), ToDoubles(expected.values));
  }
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

INSTANTIATE_TEST_SUITE_P(Conformance, Verbs, ::testing::ValuesIn(EveryBackend()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace sparsewire
