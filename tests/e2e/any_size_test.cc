// Calls that one message cannot hold.

#include <algorithm>
#include <tuple>

#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::Each;
using testing::IsEmpty;

constexpr DType kF64 = DType::kF64;

// A message holds about 8000 f64.
class AnySize : public testing::Test {
 protected:
  static void SetUpTestSuite() { small_server.emplace(Flags{{"--max-message-bytes", "65536"}}); }
  static void TearDownTestSuite() { small_server.reset(); }

  void TearDown() override { EXPECT_THAT(Must(client_.List("tmp-")), IsEmpty()); }

  Matrix Put(const Array& array, const char* name = "a") {
    ++own_puts_;
    return Must(client_.Put(name, array));
  }

  static double Puts() {
    return small_server->Metric(R"(sparsewire_calls_total{rpc="Put",status="OK"})").value_or(0);
  }
  double TemporaryPuts() const { return Puts() - own_puts_; }

  CallInfo ExpectRight(const std::vector<CanonicalCsr>& a, const Product& product) const {
    const Result result = Must(client_.Multiply(product));
    EXPECT_OK(CheckProduct(a, product, result.array));
    return result.info;
  }

  static inline std::optional<Server> small_server;
  const Client client_ = small_server->Connect();
  double own_puts_ = Puts();
};

TEST_F(AnySize, SplitsAWideXAndItsCInEveryLayout) {
  const CanonicalCsr a = Ragged(100, 310, kF64);
  const Matrix stored = Put(a.array());
  for (const auto& [op, inner, outer] :
       {std::tuple{Op::kNone, 310, 100}, {Op::kTranspose, 100, 310}}) {
    const Dense c = RandomDense(Layout::ColumnMajor(outer, 203), kF64, 2);
    for (const Layout& layout : {Layout::RowMajor(inner, 203),
                                 Layout::ColumnMajor(inner, 203),
                                 {inner, 203, 500, 2},
                                 {inner, 203, 1, 0},
                                 {inner, 203, 0, 1}}) {
      const Dense x = RandomDense(layout, kF64, 1);
      EXPECT_EQ(Must(MultiplyAndCheck(stored, a, x.view(), {op, 2, -1, c.view()})).version,
                stored.version());
      EXPECT_EQ(ExpectRight({a}, {Must(client_.Open("a")), x.array(), op}).version,
                stored.version());
      EXPECT_EQ(ExpectRight({a}, {a.array(), x.array(), op, {1, 1, c.array()}}).version, "");
    }
  }
  EXPECT_EQ(TemporaryPuts(), 0);
}

TEST_F(AnySize, GivesADeterministicProductTheSameBitsHoweverItIsSplit) {
  const Server roomy;
  const Client whole = roomy.Connect();
  const Array a = Ragged(300, 310, DType::kF32).array();
  const Array items = BatchOf(RandomItems(40, 40, 300, DType::kF32));
  for (Product product : {Product{a, RandomArray({310, 203}, {}, DType::kF32)},
                          Product{a, RandomArray({300, 3}, 70, DType::kF32), Op::kTranspose},
                          Product{items, RandomArray({300, 4}, 40, DType::kF32)},
                          Product{Shared(a, 5), RandomArray({310, 20}, {}, DType::kF32)}}) {
    product.epilogue.alpha = 0.3;
    product.deterministic = true;
    const std::string expected = Dump(Must(whole.Multiply(product)).array);
    EXPECT_TRUE(Dump(Must(client_.Multiply(product)).array) == expected) << "inline";
    product.a = Put(std::get<Array>(product.a));
    EXPECT_TRUE(Dump(Must(client_.Multiply(product)).array) == expected) << "by name";
    EXPECT_THAT(Must(std::get<Matrix>(product.a).Describe()).plans,
                testing::Contains(testing::Field(&PlanInfo::deterministic, true)));
  }
}

TEST_F(AnySize, FinishesASplitAsynchronousCallInPlaceBeforeItsLastHandleIsGone) {
  Put(Diagonal(Vector(100, 2)));
  Vector x(100 * 500);
  Vector y(x.size());
  Vector expected(x.size());
  for (int i = 0; i < std::ssize(x); ++i)
    std::tie(x[i], y[i], expected[i]) = std::tuple(i, -3 * i, -i);
  absl::Status status = absl::UnknownError("not done");
  {
    const MutableView y_view(y.data(), Layout::RowMajor(100, 500));
    const Matrix a = Must(small_server->Connect().Open("a"));
    a.MultiplyAsync({x.data(), y_view.layout}, y_view, {.beta = 1, .c = y_view},
                    [&](const absl::StatusOr<CallInfo>& info) { status = info.status(); });
    std::ranges::fill(x, 0);
  }
  EXPECT_OK(status);
  EXPECT_TRUE(y == expected);
}

TEST_F(AnySize, SplitsABatchByItemsInEveryModeAndFormat) {
  std::vector<CanonicalCsr> items = RandomItems(150, 40, 30, kF64);
  items[70] = RandomCsr(
      40, 30, [](int64_t) { return 30; }, kF64, 1);
  const Array x = RandomArray({30, 4}, {}, kF64);
  const Array xs = RandomArray({30, 4}, 150, kF64);
  const Array c = RandomArray({40, 4}, {}, kF64);
  const Array cs = RandomArray({40, 4}, 150, kF64);
  ExpectRight({items[0]}, {Put(items[0].array()), xs, Op::kNone, {2, 1, cs}});
  ExpectRight({items[0]}, {Shared(items[0].array(), 150), Shared(x, 150)});
  const Array padded = Must(Convert(Must(Canonical::From(BatchOf(items))), {.capacity = 1200}));
  ExpectRight(items, {padded, RandomArray({30}, 150, kF64)});
  for (Format format : kFormats) {
    SCOPED_TRACE(NameOf(format));
    const Array a = InFormat(BatchOf(items), format);
    ExpectRight(items, {a, x, Op::kNone, {2, 1, cs}});
    ExpectRight(items, {a, xs, Op::kNone, {2, 1, c}});
    ExpectRight(items, {a, cs, Op::kTranspose});
  }
  EXPECT_EQ(TemporaryPuts(), 0);
}

TEST_F(AnySize, SplitsByColumnsAnItemThatIsTooWideOrABatchThatIsNamed) {
  const std::vector<CanonicalCsr> items = RandomItems(3, 40, 30, kF64);
  for (const Operand& a : {Operand(BatchOf(items)), Operand(Put(BatchOf(items)))}) {
    ExpectRight(
        items,
        {a, RandomArray({30, 500}, 3, kF64), Op::kNone, {1, 1, RandomArray({40, 500}, 3, kF64)}});
  }
  EXPECT_EQ(TemporaryPuts(), 0);
}

TEST_F(AnySize, GoesByNameWhenOneColumnIsTooLong) {
  const CanonicalCsr a = Ragged(9000, 1000, kF64);
  const Matrix stored = Put(a.array());
  const Array c = RandomArray({9000, 2}, {}, kF64);
  const Dense x = RandomDense(Layout::ColumnMajor(1000, 2), kF64, 1);
  EXPECT_EQ(Must(MultiplyAndCheck(stored, a, x.view())).version, stored.version());
  EXPECT_OK(MultiplyAndCheck(stored, a, Must(Dense::From(c)).view(), {.op = Op::kTranspose}));
  ExpectRight({a}, {stored, x.array(), Op::kNone, {1, 1, c}});
  ExpectRight({a}, {stored, RandomArray({1000}, 2, kF64)});
  EXPECT_EQ(ExpectRight({a}, {a.array(), RandomArray({9000}, {}, kF64), Op::kAdjoint}).version, "");

  const Product product = {stored, x.array()};
  const Result of_named = Must(client_.Multiply({stored, Put(x.array(), "x")}));
  EXPECT_OK(CheckProduct({a}, product, of_named.array));
  EXPECT_OK(CheckProduct({a}, product,
                         Must(Must(client_.MultiplyInto("y", {a.array(), x.array()})).Get())));
}

TEST_F(AnySize, SendsALargeInlineMatrixOnceAndSplitsX) {
  const CanonicalCsr a = Ragged(1000, 1000, kF64);
  EXPECT_EQ(ExpectRight({a}, {a.array(), RandomArray({1000, 30}, {}, kF64)}).version, "");
  EXPECT_EQ(TemporaryPuts(), 1);
}

TEST_F(AnySize, ConvertsByName) {
  const Array large = Ragged(2000, 310, kF64).array();
  const Array small = Ragged(100, 310, kF64).array();
  const Result columns = Must(client_.Convert(large, {.format = Format::kCsc}));
  EXPECT_TRUE(Dump(columns.array) == Dump(InFormat(large, Format::kCsc)));
  EXPECT_EQ(columns.info.version, "");
  for (const Operand& source : {Operand(small), Operand(Put(small))}) {
    EXPECT_TRUE(Dump(Must(client_.Convert(source, {.format = Format::kDense})).array) ==
                Dump(InFormat(small, Format::kDense)));
  }
  EXPECT_EQ(Must(client_.ConvertInto("b", columns.array, {})).version(), Put(large).version());
}

TEST_F(AnySize, LeavesNoNameBehindAndYAloneWhenItFails) {
  const Array a = Ragged(9000, 1000, kF64).array();
  Vector y(9001, 7);
  EXPECT_THAT(client_.Multiply(a, Vector(1000), y), Fails(reason::kShapeMismatch, "y is 9001 x 1"));
  EXPECT_THAT(client_.Multiply(a, Vector(9000), y),
              Fails(reason::kShapeMismatch, "x has 9000 rows"));
  EXPECT_THAT(y, Each(7));
  EXPECT_THAT(client_.Convert(a, {.dtype = DType::kI8}), Fails(reason::kDTypeMismatch, "i8"));
  EXPECT_THAT(client_.ConvertInto("absent", a, {}, {.if_generation = 5}).status(),
              testing::Not(IsOk()));
}

TEST_F(AnySize, RefusesOperandsThatCannotBeCutAlikeOrAResultThatNothingCouldHold) {
  const Matrix a = Put(Diagonal(Vector(100, 2)));
  const Array x = RandomArray({100, 500}, {}, kF64);
  EXPECT_THAT(client_.Multiply({a, x, Op::kNone, {1, 1, RandomArray({100, 499}, {}, kF64)}}),
              Fails(reason::kShapeMismatch, "c is 100 x 499"));
  EXPECT_THAT(client_.Multiply({BatchOf(RandomItems(3, 100, 100, kF64)), Shared(x, 4)}),
              Fails(reason::kShapeMismatch, "x is 4 of"));
  EXPECT_THAT(client_.Multiply(
                  {Coo(kMaxExtent, 1, {}), RandomDense({1, kMaxExtent, 0, 0}, kF64, 1).array()}),
              Fails(reason::kOutOfMemory, "the result is 2147483647 x 2147483647"));
}

TEST(AnySizeOnASmallBackEnd, IsOneCallWhenOnlyTheWorkspaceIsTooSmall) {
  const Server server(Flags{{"--workspace-bytes", "1048576"}});
  const CanonicalCsr a = Ragged(310, 310, kF64);
  const Dense x = RandomDense(Layout::ColumnMajor(310, 1001), kF64, 1);
  EXPECT_OK(MultiplyAndCheck(Must(server.Connect().Put("a", a.array())), a, x.view()));
  EXPECT_EQ(server.Metric(R"(sparsewire_calls_total{rpc="Multiply",status="OK"})"), 1);
}

}  // namespace
}  // namespace sparsewire
