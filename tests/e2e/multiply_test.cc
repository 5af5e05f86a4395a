// Products, one call at a time.

#include <cmath>

#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;
using testing::IsNan;

const MultiplyOptions kTransposed = {.op = Op::kTranspose};

class Multiply : public ServerTest, public testing::WithParamInterface<DType> {
 protected:
  static DType dtype() { return GetParam(); }

  static Array Csr(int64_t rows, int64_t columns, const Vector& offsets, const Vector& indices,
                   const Vector& values, DType index = DType::kI32) {
    return CsrArray(rows, columns, Numbers(index, offsets), Numbers(index, indices),
                    Numbers(dtype(), values));
  }

  Matrix Put(const Array& a) const { return Must(client_.Put("a", a)); }

  // `a` gives this answer both by name and inline, which different kernels may serve.
  void ExpectProduct(const Array& a, const Vector& x, const testing::Matcher<Vector>& expected,
                     const MultiplyOptions& options = {}) const {
    EXPECT_THAT(Must(Times(Put(a), x, options)), expected) << "by name";
    const Answer y(Layout::RowMajor(a.shape[options.op == Op::kTranspose ? 1 : 0], 1), dtype());
    ASSERT_OK(client_.Multiply(a, Column(x, dtype()).view(), y.view(), options));
    EXPECT_THAT(y.numbers(), expected) << "inline";
  }

  void ExpectRefused(const Array& a, Reason reason, const char* text) const {
    const Answer y(Layout::RowMajor(a.shape[0], 1), dtype());
    EXPECT_THAT(client_.Put("bad", a), Fails(reason, text));
    EXPECT_THAT(client_.Multiply(a, Column(Vector(a.shape[1]), dtype()).view(), y.view()),
                Fails(reason, text));
    EXPECT_THAT(Must(client_.List("bad")), testing::IsEmpty());
    ExpectProduct(Diagonal({2}, dtype()), {3}, ElementsAre(6));
  }
};

INSTANTIATE_TEST_SUITE_P(, Multiply, testing::Values(DType::kF32, DType::kF64),
                         [](const auto& info) { return NameOf(info.param); });

TEST_P(Multiply, TakesUnsortedEntriesWithIndicesOfEitherWidth) {
  for (DType index : {DType::kI32, DType::kI64}) {
    for (const Array& a : {CooArray(3, 3, Numbers(index, {2, 0, 1, 0}),
                                    Numbers(index, {0, 1, 2, 0}), Numbers(dtype(), {5, 2, 3, 1})),
                           Csr(3, 3, {0, 2, 3, 4}, {1, 0, 2, 0}, {2, 1, 3, 5}, index)}) {
      ExpectProduct(a, {1, 10, 100}, ElementsAre(21, 300, 5));
      ExpectProduct(a, {1, 10, 100}, ElementsAre(501, 2, 30), kTransposed);
    }
  }
}

TEST_P(Multiply, AddsDuplicatesEvenWhenTheyOutnumberThePositions) {
  ExpectProduct(Csr(1, 2, {0, 3}, {1, 1, 1}, {1, 2, 4}), {9, 10}, ElementsAre(70));
  ExpectProduct(Coo(1, 2, {{0, 1, 1}, {0, 1, 2}, {0, 1, 4}}, dtype()), {9, 10}, ElementsAre(70));
}

TEST_P(Multiply, RefusesAMalformedStructureAndGoesOn) {
  ExpectRefused(Csr(2, 3, {0, 1, 2}, {0, 3}, {1, 2}), reason::kIndexOutOfRange,
                "column_indices[1] is 3");
  ExpectRefused(Csr(2, 3, {0, 1, 2}, {-1, 0}, {1, 2}), reason::kIndexOutOfRange,
                "column_indices[0] is -1");
  ExpectRefused(Csr(2, 3, {0, 3, 2}, {0, 1}, {1, 2}), reason::kInvalidOffsets, "offsets[2] is 2");
  ExpectRefused(Csr(2, 3, {1, 1, 2}, {0, 1}, {1, 2}), reason::kInvalidOffsets, "offsets[0] is 1");
  ExpectRefused(Csr(2, 3, {0, 1, 1}, {0, 1}, {1, 2}), reason::kInvalidOffsets, "offsets[2] is 1");
  ExpectRefused(Csr(2, 3, {0, 2}, {0, 1}, {1, 2}), reason::kWrongLength, "offsets has 2");
  ExpectRefused(Csr(2, 3, {0, 1, 2}, {0}, {1, 2}), reason::kWrongLength, "column_indices has 1");
  ExpectRefused(Coo(2, 3, {{2, 0, 1}}, dtype()), reason::kIndexOutOfRange, "row_indices[0] is 2");
}

TEST_P(Multiply, DoesNotWrapAnIndexOfMoreThan32Bits) {
  ExpectRefused(Coo(1, 10, {{0, 4294967301, 1}}, dtype()), reason::kIndexOutOfRange, "4294967301");
}

TEST_P(Multiply, WritesEveryRowOfAMatrixWithNoEntriesThere) {
  const Dense c = Column({7, 7, 7}, dtype());
  for (int64_t columns : {0, 2}) {
    const Array a = Coo(3, columns, {}, dtype());
    ExpectProduct(a, Vector(columns, 1), ElementsAre(0, 0, 0));
    ExpectProduct(a, Vector(columns, 1), ElementsAre(14, 14, 14), {.beta = 2, .c = c.view()});
    ExpectProduct(a, {1, 2, 3}, Vector(columns, 0), kTransposed);
  }
  ExpectProduct(Csr(3, 1, {0, 0, 1, 1}, {0}, {5}), {2}, ElementsAre(0, 10, 0));
  ExpectProduct(Csr(0, 0, {0}, {}, {}), {}, ElementsAre());
}

TEST_P(Multiply, DoesNotReadCOrOldMemoryWhenBetaIsZero) {
  const Dense c = Column({NAN, INFINITY}, dtype());
  for (Op op : {Op::kNone, Op::kTranspose}) {
    ExpectProduct(Diagonal({1, 1}, dtype()), {NAN, NAN}, ElementsAre(IsNan(), IsNan()));
    ExpectProduct(Coo(2, 2, {{0, 0, 2}}, dtype()), {3, 1}, ElementsAre(6, 0),
                  {.op = op, .c = c.view()});
  }
}

TEST_P(Multiply, SpreadsNanOnlyThroughStoredEntries) {
  ExpectProduct(Diagonal({1, 2}, dtype()), {3, NAN}, ElementsAre(3, IsNan()));
  ExpectProduct(Coo(2, 2, {{0, 0, 1}, {0, 1, 0}, {1, 1, 2}}, dtype()), {3, NAN},
                ElementsAre(IsNan(), IsNan()));
}

TEST_P(Multiply, AddsToYInPlace) {
  const Answer y(Layout::RowMajor(2, 1), dtype());
  ASSERT_OK(Put(Diagonal({1, 2}, dtype()))
                .Multiply(Column({10, 100}, dtype()).view(), y.view(),
                          {.alpha = -0.5, .beta = 3, .c = y.view()}));
  EXPECT_THAT(y.numbers(), ElementsAre(16, -79));
}

TEST_P(Multiply, ReadsXAndCInEveryLayout) {
  const CanonicalCsr a = Ragged(150, 400, dtype());
  const Matrix stored = Put(a.array());
  const auto layouts = [](int64_t rows, int64_t width) {
    return std::vector<Layout>{Layout::RowMajor(rows, width), Layout::ColumnMajor(rows, width),
                               {rows, width, width + 3, 1},   {rows, width, 2, 2 * rows + 1},
                               {rows, width, 0, 1},           {rows, width, 1, 0},
                               {rows, width, 0, 0},           {rows, width, 1, 1}};
  };
  for (int64_t width : {0, 1, 3, 8, 33}) {
    for (Op op : {Op::kNone, Op::kTranspose}) {
      const std::vector<Layout> of_x = layouts(op == Op::kNone ? 400 : 150, width);
      const std::vector<Layout> of_c = layouts(op == Op::kNone ? 150 : 400, width);
      for (size_t i = 0; i < of_x.size(); ++i) {
        SCOPED_TRACE(absl::StrCat("width ", width, ", layout ", i));
        const Dense x = RandomDense(of_x[i], dtype(), i);
        const Dense c = RandomDense(of_c[(i + 1) % of_c.size()], dtype(), i + 1);
        EXPECT_OK(MultiplyAndCheck(stored, a, x.view(), {.op = op}));
        EXPECT_OK(MultiplyAndCheck(stored, a, x.view(), {op, 1.5, -2, c.view()}));
      }
    }
  }
}

TEST_P(Multiply, WritesAStridedYAndNotItsGaps) {
  const Matrix a = Put(Diagonal({1, 10}, dtype()));
  const Dense x = DenseOf({{1, 2}, {3, 4}}, dtype());
  const Answer padded({2, 2, 3, 1}, dtype());
  const Answer by_columns(Layout::ColumnMajor(2, 2), dtype());
  ASSERT_OK(a.Multiply(x.view(), padded.view()));
  ASSERT_OK(a.Multiply(x.view(), by_columns.view()));
  EXPECT_THAT(padded.numbers(), ElementsAre(1, 2, 7, 30, 40));
  EXPECT_THAT(by_columns.numbers(), ElementsAre(1, 30, 2, 40));
}

TEST_P(Multiply, ReachesEveryColumnOfAnXWiderThanALaunchGrid) {
  constexpr int64_t kWidth = 1'048'577;
  const Matrix a = Put(Diagonal({2, 3}, dtype()));
  const Elements ones = Numbers(dtype(), Vector(2 * kWidth, 1));
  for (const Layout& layout : {Layout::RowMajor(2, kWidth), Layout::ColumnMajor(2, kWidth)}) {
    const Answer y(Layout::RowMajor(2, kWidth), dtype());
    ASSERT_OK(a.Multiply({ones.data(), dtype(), layout}, y.view()));
    EXPECT_TRUE(y.rows() == Rows({Vector(kWidth, 2), Vector(kWidth, 3)}));
  }
}

TEST_P(Multiply, IsRightBeforeWhileAndAfterItIsTuned) {
  const CanonicalCsr a = Ragged(5000, 4000, dtype());
  const Matrix stored = Put(a.array());
  for (Op op : {Op::kNone, Op::kTranspose}) {
    for (int64_t width : {1, 4, 16}) {
      const Dense x =
          RandomDense(Layout::RowMajor(op == Op::kNone ? 4000 : 5000, width), dtype(), 1);
      bool used = false;
      EXPECT_TRUE(Eventually([&] {
        const bool tuned = server().Metric("sparsewire_tunings") == 0 && std::exchange(used, true);
        EXPECT_OK(MultiplyAndCheck(stored, a, x.view(), {.op = op}));
        return tuned;
      }));
    }
  }
}

TEST_P(Multiply, SaysHowItWasServed) {
  const Array a = Diagonal({2}, dtype());
  const Matrix stored = Put(a);
  const Dense x = Column({1}, dtype());
  const Answer y(Layout::RowMajor(1, 1), dtype());
  const CallInfo info = Must(Must(client_.Open("a")).Multiply(x.view(), y.view()));
  EXPECT_EQ(info.version, stored.version());
  EXPECT_NE(info.kernel, "");
  EXPECT_EQ(info.batch_size, 1);
  EXPECT_EQ(Must(client_.Multiply(a, x.view(), y.view())).version, "");
}

TEST_P(Multiply, NamesTheOperandThatDoesNotFitAndLeavesYAlone) {
  const Matrix a = Put(Coo(2, 3, {{1, 2, 5}}, dtype()));
  const DType other = dtype() == DType::kF32 ? DType::kF64 : DType::kF32;
  const Dense x = Column({1, 2, 3}, dtype());
  const Answer y(Layout::RowMajor(2, 1), dtype());
  const auto with_c = [&](View c) { return a.Multiply(x.view(), y.view(), {.beta = 1, .c = c}); };
  EXPECT_THAT(a.Multiply(Column({1, 2}, dtype()).view(), y.view()),
              Fails(reason::kShapeMismatch, "x has 2 rows"));
  EXPECT_THAT(a.Multiply(x.view(), y.view(), kTransposed),
              Fails(reason::kShapeMismatch, "x has 3 rows"));
  EXPECT_THAT(a.Multiply(Column({1, 2, 3}, other).view(), Answer(y.view().layout, other).view()),
              Fails(reason::kDTypeMismatch, NameOf(other)));
  EXPECT_THAT(with_c(x.view()), Fails(reason::kShapeMismatch, "c "));
  EXPECT_THAT(with_c(Column({1, 2}, other).view()), Fails(reason::kDTypeMismatch, "c "));
  EXPECT_THAT(with_c({}), Fails(reason::kInvalidField, "epilogue.c"));
  EXPECT_THAT(Must(client_.Open("absent")).Multiply(x.view(), y.view()),
              Fails(reason::kNameNotFound, "absent"));
  EXPECT_THAT(y.numbers(), ElementsAre(7, 7));
  EXPECT_THAT(Must(Times(a, {1, 2, 3})), ElementsAre(0, 15));
}

}  // namespace
}  // namespace sparsewire
