// The epilogue in Multiply, Chain and Elementwise.
#include <cstring>

#include "core/convert.h"
#include "core/product_check.h"
#include "server/ops/product/batched_product.h"
#include "tests/server/ops/computing.h"
#include "tests/support/epilogues.h"

namespace sparsewire {
namespace {

using Stated = StatedEpilogue<Dense>;
using enum DType;

CanonicalCsr Weights(int64_t rows, int64_t columns, DType dtype) {
  return RandomCsr(
      rows, columns, [](int64_t row) { return 1 + row % 7; }, dtype, rows);
}

Dense Inputs(int64_t rows, int64_t width, DType dtype, std::optional<int64_t> batch = {}) {
  Array array =
      ModestDense(Layout::RowMajor(rows * batch.value_or(1), width), dtype, width).array();
  array.shape[0] = rows;
  array.batch = batch;
  return Must(Dense::From(array));
}

Array Vector(const std::vector<double>& numbers, DType dtype = kF64) {
  return {.shape = {std::ssize(numbers)}, .values = Numbers(dtype, numbers)};
}

// What a layer has: nothing that differs from column to column.
Stated PerRow(Stated stated) {
  stated.beta = 0;
  stated.c = stated.scale_per_column = stated.bias_per_column = std::nullopt;
  return stated;
}

class Finishing : public Computing {
 protected:
  struct Call {
    Dense x;
    Stated epilogue;
  };

  static MultiplyInputs ByA(const Call& call) {
    return {.a = Reference{"a"}, .x = call.x.array(), .epilogue = Inline<Operand>(call.epilogue)};
  }

  // `a` holds the matrix of each item, or the only one.
  static void ExpectRight(const std::vector<CanonicalCsr>& a, const Call& call,
                          const absl::StatusOr<OpResult>& result) {
    SCOPED_TRACE(TextOf(call.epilogue));
    const Dense y = DenseResult(result);
    const Layout layout = y.view().layout;
    EXPECT_TRUE(call.epilogue.order == Order::kRowMajor ? layout.IsRowMajor()
                                                        : layout.IsColumnMajor());
    for (int64_t item = 0; item < y.array().items(); ++item) {
      const ProductCheck check(a[item % a.size()], call.x.view(call.x.batch() ? item : 0),
                               Plain(call.epilogue, item), call.epilogue.dtype);
      EXPECT_OK(check.Verify(y.view(item))) << "in item " << item;
    }
  }

  void ExpectOneRightBatch(const CanonicalCsr& a, const std::vector<Call>& calls) {
    std::vector<MultiplyInputs> requests(calls.size());
    std::ranges::transform(calls, requests.begin(), ByA);
    const auto results = Together(requests);
    for (size_t i = 0; i < calls.size(); ++i) {
      ExpectRight({a}, calls[i], results[i]);
      EXPECT_EQ(Must(results[i]).ride.batch_size, calls.size());
    }
  }
};

TEST_P(Finishing, GivesEachCallerItsOwnEpilogueWhetherOrNotTheBatchSharesIt) {
  for (const auto& [dtype, result] : {std::pair(kF32, kF32),
                                      {kF64, kF64},
                                      {kF16, kF16},
                                      {kBF16, kF32},
                                      {kC64, kC64},
                                      {kI8, kI32},
                                      {kI8, kF16}}) {
    const CanonicalCsr a = Weights(26, 19, dtype);
    Store(a);
    std::vector<Call> all;
    for (Stated each : WithEachEnding(FullEpilogue(26, 3, SumDType(dtype), result))) {
      each.order = all.size() % 2 == 0 ? Order::kRowMajor : Order::kColumnMajor;
      all.push_back({Inputs(19, 3, dtype), each});
      ExpectOneRightBatch(a, {all.back()});
      const Stated layer = PerRow(each);
      const Stated other = PerRow(FullEpilogue(26, 3, SumDType(dtype), result, 50));
      std::vector<Call> calls = {{Inputs(19, 1, dtype), layer}, {Inputs(19, 4, dtype), layer}};
      ExpectOneRightBatch(a, calls);
      calls[1].epilogue.bias_per_row = other.bias_per_row;
      ExpectOneRightBatch(a, calls);
    }
    ExpectOneRightBatch(a, all);
  }
}

TEST_P(Finishing, AppliesVectorsAndGatesToEachItemOfABatchInEitherOrder) {
  const CanonicalCsr stacked = Weights(3 * 6, 5, kF64);
  const Array batch = Must(Convert(Canonical({.shape = {6, 5}, .batch = 3}, stacked), {}));
  const Dense dense =
      Must(Dense::From(Must(Convert(Must(Canonical::From(batch)), {Format::kDense}))));
  std::vector<CanonicalCsr> items;
  for (int i = 0; i < 3; ++i) items.push_back(Must(CanonicalCsr::From(DenseView(dense.view(i)))));
  for (Stated each : WithEachEnding(FullEpilogue(6, 2, kF64, kF64))) {
    for (const Order order : {Order::kRowMajor, Order::kColumnMajor}) {
      each.order = order;
      if (order == Order::kColumnMajor) each.c = Inputs(6, 2, kF64, 3);
      for (const auto& [a_batch, x_batch] : {std::pair(true, false), {true, true}, {false, true}}) {
        const Call call = {Inputs(5, 2, kF64, x_batch ? std::optional(3) : std::nullopt), each};
        MultiplyInputs request = ByA(call);
        request.a = a_batch ? batch : items[0].array();
        ExpectRight(a_batch ? items : std::vector{items[0]}, call, Start(request).get());
      }
    }
  }
}

TEST_P(Finishing, GivesEachPanelItsOwnColumnsOfTheVectors) {
  const CanonicalCsr a = Weights(300, 200, kF64);
  Store(a);
  Call call = {Inputs(200, 701, kF64), FullEpilogue(300, 701, kF64, kF64)};
  call.epilogue.gate = Gate::kGeglu;
  call.epilogue.order = Order::kColumnMajor;
  ExpectOneRightBatch(a, {call});
}

TEST_P(Finishing, GivesADeterministicCallTheSameBitsInAnyBatch) {
  Store(Weights(40, 30, kF32));
  for (const Stated& each : WithEachEnding(PerRow(FullEpilogue(40, 1, kF32, kF32)))) {
    MultiplyInputs request = ByA({Inputs(30, 1, kF32), each});
    request.deterministic = true;
    const Rows alone = Answer(Start(request).get());
    for (const auto& result : Together({request, request, request}))
      EXPECT_EQ(Answer(result), alone);
  }
}

TEST_P(Finishing, TakesVectorsByNameInAnyDTypeAndWithAnyStride) {
  Store(Sparse({{1, 0}, {0, -1}}, kF32));
  Store(DenseOf({{10, 20}}, kF16), "b");
  Array twos = Vector({2}, kI64);
  twos.shape = {2};
  twos.strides = {0};
  const MultiplyInputs request = {
      .a = Reference{"a"},
      .x = Vector({1, 2}, kF32),
      .epilogue = {.scale_per_row = twos, .bias_per_row = Reference{"b"}}};
  for (const auto& result : Together({request, request})) {
    EXPECT_EQ(Answer(result), Rows({{12}, {16}}));
    EXPECT_EQ(Must(result).ride.batch_size, 2);
  }
}

TEST_P(Finishing, RefusesWhatMakesNoSense) {
  const auto with = [&](DType dtype, StatedEpilogue<Operand> epilogue) {
    return Start({.a = Sparse({{1}, {2}, {3}}, dtype).array(),
                  .x = Vector({1}, dtype),
                  .epilogue = std::move(epilogue)})
        .get();
  };
  EXPECT_THAT(with(kF32, {.activation = Activation::kRelu, .gate = Gate::kGlu}),
              Fails(reason::kInvalidField, "only one may be set"));
  EXPECT_THAT(with(kC64, {.activation = Activation::kTanh}),
              Fails(reason::kDTypeMismatch, "tanh, which takes real numbers"));
  EXPECT_THAT(with(kF32, {.gate = Gate::kSwiglu}),
              Fails(reason::kShapeMismatch, "takes rows in pairs, but there are 3"));
  EXPECT_THAT(with(kI8, {.activation = Activation::kGelu}),
              Fails(reason::kDTypeMismatch, "set epilogue.dtype to a float type"));
  EXPECT_THAT(with(kI8, {.bias_per_row = Vector({1, 0.5, 2})}),
              Fails(reason::kDTypeMismatch, "bias_per_row[1] is 0.5, which i32 cannot hold"));
  EXPECT_THAT(with(kF32, {.scale_per_row = Vector({1, 2})}),
              Fails(reason::kShapeMismatch, "scale_per_row has 2 elements, but needs 3"));
  EXPECT_THAT(with(kF32, {.bias_per_column = Vector({1, 2, 3})}),
              Fails(reason::kShapeMismatch, "needs 1, one for each column"));
  EXPECT_THAT(with(kF32, {.bias_per_row = Inputs(3, 2, kF32).array()}),
              Fails(reason::kShapeMismatch, "is 3 x 2, but must be one vector"));
}

// Sees what a batch asks its kernel to fuse, and fuses nothing more than any plan must.
class AskedPlan : public Plan {
 public:
  int64_t bytes() const override { return 0; }
  bool Fuses(View x, const Epilogue& epilogue, View y) const override {
    asked.emplace_back(epilogue.gate, y.dtype);
    return Plan::Fuses(x, epilogue, y);
  }

  mutable std::vector<std::pair<Gate, DType>> asked;

 private:
  void Enqueue(Lane& /*lane*/, View /*x*/, const Epilogue& /*epilogue*/,
               MutableView y) const override {
    std::memset(y.data, 0, y.layout.reach() * SizeOf(y.dtype));
  }
};

TEST(BatchedProduct, OffersItsKernelTheWholeEpilogueOnlyIfTheBiasesAreEqual) {
  const std::unique_ptr<Backend> backend = OpenCpuBackend();
  const std::unique_ptr<Lane> lane = Must(backend->NewLane());
  const Dense x = Inputs(3, 1, kF16);
  std::vector<Float16> y(1);
  const auto asked = [&](std::vector<float> first, std::vector<float> second) {
    std::vector<Share> shares;
    for (const float* bias : {first.data(), second.data()}) {
      shares.push_back(
          {x.view(), {{{.bias_per_row = bias, .gate = Gate::kSwiglu}, 2, kF32, kF16}}, y});
    }
    const AskedPlan plan;
    EnqueueBatchedProduct(*lane, std::array<const Plan*, 1>{&plan}, shares);
    EXPECT_OK(lane->Wait());
    return plan.asked.at(0);
  };
  EXPECT_EQ(asked({1, 2}, {1, 2}), std::pair(Gate::kSwiglu, kF16));
  EXPECT_EQ(asked({1, 2}, {1, 3}), std::pair(Gate::kNone, kF32));
}

class Chaining : public Finishing {
 protected:
  // 12 rows -> 40 -> a gate -> 20 -> 9, by the transpose.
  void StoreLayers(DType dtype) {
    Store(Weights(40, 12, dtype), "up");
    Store(Weights(20, 9, dtype), "down");
  }

  static ChainInputs Block(const Dense& x, const Stated& up, const Stated& down) {
    return {.steps = {{{"up"}, Op::kNone, Inline<Operand>(up)},
                      {{"down"}, Op::kTranspose, Inline<Operand>(down)}},
            .x = x.array(),
            .deterministic = true};
  }

  static ChainInputs Block(const Dense& x, Pairing pairing = Pairing::kInterleaved) {
    Stated up = FullEpilogue(40, x.view().columns(), kF32, x.dtype());
    up.gate = Gate::kSwiglu;
    up.pairing = pairing;
    return Block(x, up, FullEpilogue(9, x.view().columns(), kF32, x.dtype()));
  }

  // The result of the same steps as separate calls.
  Dense StepByStep(const ChainInputs& chain) {
    Operand x = chain.x;
    for (const ChainInputs::Step& step : chain.steps) {
      x = DenseResult(Start({step.matrix, step.op, x, step.epilogue, true}).get()).array();
    }
    return DenseIn(x);
  }
};

TEST_P(Chaining, GivesTheBitsOfItsStepsAloneInABatchAndInPanels) {
  for (const DType dtype : {kF32, kF16, kBF16}) {
    StoreLayers(dtype);
    const std::vector chains = {Block(Inputs(12, 1, dtype)), Block(Inputs(12, 0, dtype)),
                                Block(Inputs(12, 5, dtype), Pairing::kConcatenated),
                                Block(Inputs(12, 4001, dtype))};
    const auto results = Together(chains);
    EXPECT_EQ(Must(results[0]).ride.batch_size, 3);
    for (size_t i = 0; i < chains.size(); ++i) {
      EXPECT_TRUE(Answer(results[i]) == ToRows(StepByStep(chains[i]).view())) << "chain " << i;
    }
    const ChainInputs items = Block(Inputs(12, 2, dtype, 3));
    EXPECT_EQ(ToDoubles(DenseResult(Start(items).get()).array().values),
              ToDoubles(StepByStep(items).array().values));
  }
}

TEST_P(Chaining, StopsBetweenPanelsWhenItsCallerLeaves) {
  struct LeavesOnceStarted : PatientCaller {
    bool has_left() const override { return std::exchange(started, true); }
    mutable bool started = false;
  };
  StoreLayers(kF32);
  EXPECT_THAT(Start(Block(Inputs(12, 4001, kF32)), {}, std::make_shared<LeavesOnceStarted>()).get(),
              Fails(reason::kAbandoned, "the caller left"));
}

TEST_P(Chaining, BatchesOnlyCallersWithTheSameStepsAndNamesWhatServedEach) {
  Store(Sparse({{1, 0}, {0, -1}, {2, 0}, {0, 3}}, kF16), "up");
  Store(Sparse({{1, 10}}, kF16), "down");
  Store(Sparse({{1, 100}}, kF16), "other");
  const auto block = [](double x, const char* down, std::optional<DType> hidden = {}) {
    const StatedEpilogue<Operand> gated = {
        .bias_per_row = Vector({0, 5, 0, 0}), .gate = Gate::kReglu, .dtype = hidden};
    return ChainInputs{{{{"up"}, Op::kNone, gated}, {{down}}}, Vector({x, 1}, kF16)};
  };
  const auto results = Together<ChainInputs>(
      {block(1, "down"), block(2, "down"), block(1, "other"), block(1, "down", kF32)});
  for (size_t i = 0; const auto& [y, batch] : {std::pair(64.0, 2), {128, 2}, {604, 1}, {64, 1}}) {
    EXPECT_EQ(Answer(results[i]), Rows({{y}}));
    EXPECT_EQ(Must(results[i++]).ride.batch_size, batch);
  }
  const auto version = [&](const char* name) {
    return Must(rig_->catalog.Open({name}))->version();
  };
  EXPECT_EQ(Must(results[2]).version, version("up") + "," + version("other"));
  EXPECT_THAT(Must(results[2]).kernel, ::testing::MatchesRegex("[^,]+,[^,]+"));
}

TEST_P(Chaining, PassesThroughAStepWithNoRows) {
  Store(Must(CanonicalCsr::From(Coo(0, 2, {}))));
  const ChainInputs chain = {{{{"a"}}, {{"a"}, Op::kTranspose, {.bias_per_row = Vector({4, 5})}}},
                             Vector({1, 2})};
  EXPECT_EQ(Answer(Start(chain).get()), Rows({{4}, {5}}));
}

TEST_P(Chaining, NamesTheStepAtFault) {
  StoreLayers(kF32);
  Store(Weights(3, 40, kF64), "wide");
  const auto then = [&](ChainInputs::Step second) {
    return Start(ChainInputs{{{{"up"}}, std::move(second)}, Inputs(12, 1, kF32).array()}).get();
  };
  EXPECT_THAT(then({{"down"}}),
              Fails(reason::kShapeMismatch, "steps[1]: x, the result of steps[0], has 40 rows"));
  EXPECT_THAT(then({{"wide"}}), Fails(reason::kDTypeMismatch, "steps[1]: x, the result of"));
  EXPECT_THAT(then({{"absent"}}), Fails(reason::kNameNotFound, "steps[1]: "));
  EXPECT_THAT(then({{"up"}, Op::kTranspose, {.bias_per_row = Vector(std::vector(12, 1e300))}}),
              Fails(reason::kDTypeMismatch, "steps[1]: epilogue.bias_per_row[0] is 1e+300"));
}

class Mapped : public Finishing {};

TEST_P(Mapped, AppliesEveryEpilogueToStridedBroadcastBatchedAndLargeArrays) {
  std::vector<Entry> ones;
  for (int64_t i = 0; i < 8; ++i) ones.push_back({i, i, 1});
  const CanonicalCsr identity = Must(CanonicalCsr::From(Coo(8, 8, ones, kF32)));
  const auto expect_right = [&](const Call& call) {
    const ElementwiseInputs request = {call.x.array(), false, Inline<Operand>(call.epilogue)};
    ExpectRight({identity}, call, Start(request).get());
  };
  for (const Dense& x : {RandomDense({8, 3, 1, 11}, kF32, 1), RandomDense({8, 3, 0, 1}, kF32, 2),
                         Inputs(8, 3, kF32, 4)}) {
    for (const Stated& each : WithEachEnding(FullEpilogue(8, 3, kF32, kBF16)))
      expect_right({x, each});
  }
  expect_right({Inputs(8, 20'001, kF32), FullEpilogue(8, 20'001, kF32, kF32)});
}

TEST_P(Mapped, ReplacesANameWithItsSumWithItsOwnTranspose) {
  Store(DenseOf({{1, 2}, {3, 4}}));
  const ElementwiseInputs sum = {Reference{"a"}, true, {.beta = 1, .c = Reference{"a"}}};
  ASSERT_OK(Start(sum, {.store_as = Destination{"a"}}).get());
  EXPECT_EQ(Answer(Start(ElementwiseInputs{Reference{"a"}}).get()), Rows({{2, 5}, {5, 8}}));
}

TEST_P(Mapped, WidensBytesAndRefusesDTypesThatItCannotMake) {
  const auto result = Start(ElementwiseInputs{Vector({100, -100}, kI8), false, {.alpha = 3}}).get();
  EXPECT_EQ(DenseResult(result).dtype(), kI32);
  EXPECT_EQ(Answer(result), Rows({{300}, {-300}}));
  EXPECT_THAT(Start(ElementwiseInputs{Vector({1}, kI64)}).get(),
              Fails(reason::kDTypeMismatch, "x is i64"));
  EXPECT_THAT(Start(ElementwiseInputs{Vector({1}), false, {.dtype = kF16}}).get(),
              Fails(reason::kDTypeMismatch, "x is f64, so the result is f64"));
}

constexpr auto kNamedAfterBackend = [](const auto& test) { return test.param; };
INSTANTIATE_TEST_SUITE_P(Backends, Finishing, ::testing::Values("cpu", "cuda"), kNamedAfterBackend);
INSTANTIATE_TEST_SUITE_P(Backends, Chaining, ::testing::Values("cpu", "cuda"), kNamedAfterBackend);
INSTANTIATE_TEST_SUITE_P(Backends, Mapped, ::testing::Values("cpu", "cuda"), kNamedAfterBackend);

}  // namespace
}  // namespace sparsewire
