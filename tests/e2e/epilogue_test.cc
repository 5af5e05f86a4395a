// The epilogue, Elementwise and Chain through the C++ SDK, on a server with small messages.
#include "core/product_check.h"
#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/epilogues.h"

namespace sparsewire {
namespace {

using enum DType;
using testing::ElementsAre;

class Epilogues : public testing::Test {
 protected:
  static void SetUpTestSuite() { small_server.emplace(Flags{{"--max-message-bytes", "65536"}}); }
  static void TearDownTestSuite() { small_server.reset(); }

  void TearDown() override { EXPECT_THAT(Must(client_.List("tmp-")), testing::IsEmpty()); }

  static Dense Y(const absl::StatusOr<Result>& result) {
    return Must(Dense::From(Must(result).array));
  }

  static inline std::optional<Server> small_server;
  const Client client_ = small_server->Connect();
  const CanonicalCsr a_ = Ragged(60, 310, kF64);
  const Matrix stored_ = Must(client_.Put("a", a_.array()));
};

TEST_F(Epilogues, ReachTheServerWholeOrInTiles) {
  for (const int64_t width : {3, 70}) {
    const Dense x = RandomDense(Layout::RowMajor(310, width), kF64, 1);
    for (StatedEpilogue<Dense> each : WithEachEnding(FullEpilogue(60, width, kF64, kF64))) {
      SCOPED_TRACE(TextOf(each));
      each.order = Order::kColumnMajor;
      const ProductCheck check(a_, x.view(), Plain(each));
      const Dense y = Y(client_.Multiply({stored_, x.array(), Op::kNone, Inline<Operand>(each)}));
      EXPECT_TRUE(y.view().layout.IsColumnMajor());
      EXPECT_OK(check.Verify(y.view()));

      const Answer answer(y.view().layout, kF64);
      ASSERT_OK(stored_.Multiply(
          x.view(), answer.view(),
          {Op::kNone, each.alpha, each.beta, each.c->view(), each.scale_per_row->view(),
           each.scale_per_column->view(), each.bias_per_row->view(), each.bias_per_column->view(),
           each.activation, each.gate, each.pairing}));
      EXPECT_OK(check.Verify(answer.view()));
    }
  }
}

TEST_F(Epilogues, TakeVectorsByNameWithAWideX) {
  const Dense x = RandomDense(Layout::RowMajor(310, 70), kF64, 1);
  const StatedEpilogue<Dense> full = FullEpilogue(60, 70, kF64, kF64);
  const ProductCheck check(a_, x.view(), Plain(full));
  Product product = {stored_, x.array(), Op::kNone, Inline<Operand>(full)};
  product.epilogue.bias_per_row = Must(client_.Put("rows", full.bias_per_row->array()));
  EXPECT_OK(check.Verify(Y(client_.Multiply(product)).view()));
  product.epilogue.bias_per_column = Must(client_.Put("columns", full.bias_per_column->array()));
  EXPECT_OK(check.Verify(Y(client_.Multiply(product)).view()));
  product.epilogue.bias_per_column = RandomArray({69}, {}, kF64);
  EXPECT_THAT(client_.Multiply(product), Fails(reason::kShapeMismatch, "bias_per_column"));
}

TEST_F(Epilogues, EndEachStepOfAChainOfAnySize) {
  const Matrix bias = Must(client_.Put("bias", RandomArray({60}, {}, kF64)));
  const StatedEpilogue<Operand> hidden = {.bias_per_row = bias, .activation = Activation::kTanh};
  for (const int64_t width : {2, 70}) {
    const Array x = RandomArray({310, width}, {}, kF64);
    const Array middle = Y(client_.Multiply({stored_, x, Op::kNone, hidden, true})).array();
    const Rows expected =
        ToRows(Y(client_.Multiply({stored_, middle, Op::kTranspose, {}, true})).view());
    const ProductChain chain = {
        {{stored_, Op::kNone, hidden}, {stored_, Op::kTranspose, {.order = Order::kColumnMajor}}},
        x,
        true};
    const Result result = Must(client_.Chain(chain));
    EXPECT_EQ(result.info.version, stored_.version() + "," + stored_.version());
    EXPECT_TRUE(Y(result).view().layout.IsColumnMajor());
    EXPECT_TRUE(ToRows(Y(result).view()) == expected);
    const Array kept = Must(Must(client_.ChainInto("y", chain)).Get());
    EXPECT_TRUE(ToRows(Must(Dense::From(kept)).view()) == expected);
  }
  EXPECT_THAT(client_.Chain({{}, bias}), Fails(reason::kInvalidField, "there are 0 steps"));
  EXPECT_THAT(client_.Chain({{257, {stored_}}, bias}), Fails(reason::kInvalidField, "1 to 256"));
}

TEST_F(Epilogues, WorkOnTheirOwnAtAnySize) {
  const Matrix m = Must(client_.Put("m", DenseOf({{1, -2}, {-3, 4}}).array()));
  const Mapping symmetric = {m, true, {.beta = 1, .c = m, .activation = Activation::kRelu}};
  EXPECT_THAT(ToDoubles(Y(client_.Elementwise(symmetric)).array().values), ElementsAre(2, 0, 0, 8));
  EXPECT_THAT(ToDoubles(Must(Must(client_.ElementwiseInto("m", symmetric)).Get()).values),
              ElementsAre(2, 0, 0, 8));

  const Result large =
      Must(client_.Elementwise({Column(Vector(9000, 3), kF64).array(), false, {.alpha = 2}}));
  EXPECT_EQ(ToDoubles(large.array.values), Vector(9000, 6));
  EXPECT_EQ(large.info.version, "");
}

}  // namespace
}  // namespace sparsewire
