#include "server/ops/product/multiply.h"

#include <cmath>

#include "core/compress.h"
#include "core/convert.h"
#include "core/product_check.h"
#include "core/product_types.h"
#include "server/ops/product/panels.h"
#include "tests/server/ops/computing.h"
#include "tests/server/scheduler/held_lane.h"
#include "tests/support/epilogues.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

std::vector<std::pair<DType, int64_t>> WithEachValueDType(std::initializer_list<int64_t> sizes) {
  std::vector<std::pair<DType, int64_t>> pairs;
  for (const DType dtype : kDTypes) {
    for (const int64_t size : sizes) {
      if (IsValue(dtype)) pairs.emplace_back(dtype, size);
    }
  }
  return pairs;
}

class Multiplying : public Computing {
 protected:
  static MultiplyInputs ByA(const Dense& x) { return {.a = Reference{"a"}, .x = x.array()}; }

  // Starts afresh, with room for large operands to go whole instead of in panels.
  void EnlargeTheWorkspace() {
    constexpr Backend::Options kRoomy = {.workspace_bytes = 256 * kMiB};
    rig_.emplace(GetParam() == "cpu" ? OpenCpuBackend(kRoomy) : Must(OpenCudaBackend(kRoomy)));
  }

  // The f16 row, packed as 2:4, gives this one number both by name and inline.
  void ExpectTwoFourDot(const std::vector<double>& row, const Rows& x, double expected) {
    const Array packed =
        Must(Compress(Canonical(DenseOf({row}, DType::kF16)), {.format = Format::kTwoFour})).array;
    ASSERT_OK(Put(rig_->context, {"a"}, packed));
    const Dense nans = DenseOf(Rows(row.size(), std::vector<double>(64, NAN)), DType::kF16);
    for (const Operand& a : {Operand(Reference{"a"}), Operand(packed)}) {
      ASSERT_OK(Start({.a = a, .x = nans.array()}).get());  // Leaves NaN in pooled memory.
      EXPECT_EQ(Answer(Start({.a = a, .x = DenseOf(x, DType::kF16).array()}).get()),
                Rows({{expected}}));
    }
  }

  void ExpectOneRightBatch(const CanonicalCsr& a, const std::vector<MultiplyInputs>& requests) {
    const auto results = Together(requests);
    for (size_t i = 0; i < requests.size(); ++i) {
      const MultiplyInputs& request = requests[i];
      const OpResult result = Must(results[i]);
      const auto epilogue = Must(OperandOpener(rig_->catalog).Open(request.epilogue));
      const ProductCheck check(a, DenseIn(request.x).view(), Plain(epilogue), epilogue.dtype);
      EXPECT_OK(check.Verify(DenseIn(result.value).view())) << "for caller " << i;
      EXPECT_EQ(result.ride.batch_size, requests.size());
    }
  }

  static MultiplyInputs Deterministic(MultiplyInputs request) {
    request.deterministic = true;
    return request;
  }

  // The bytes of one column of a result.
  static std::string Bits(const absl::StatusOr<OpResult>& result, int64_t column = 0,
                          int64_t item = 0) {
    const Dense y = DenseIn(Must(result).value);
    const View from = y.view(item).Columns(column, 1);
    std::string bits(from.rows() * SizeOf(from.dtype), 0);
    CopyElements(from, {reinterpret_cast<std::byte*>(bits.data()), from.dtype,
                        Layout::RowMajor(from.rows(), 1)});
    return bits;
  }
};

TEST_P(Multiplying, GivesEachCallerOfABatchItsOwnLayoutAndEpilogue) {
  // Short operands are merged on the host, and long ones on the lane.
  for (const auto& [dtype, k] : WithEachValueDType({67, 5000})) {
    const CanonicalCsr a = RandomCsr(
        51, k, [](int64_t row) { return row; }, dtype, 1);
    Store(a);
    std::vector<MultiplyInputs> requests;
    for (const Layout& layout :
         {Layout::RowMajor(k, 1), Layout::RowMajor(k, 3), Layout::ColumnMajor(k, 2),
          Layout::RowMajor(k, 0), Layout{k, 1, 3, 1}, Layout{k, 4, 1, 0}, Layout{k, 2, 1, k + 3}}) {
      requests.push_back(ByA(RandomDense(layout, dtype, requests.size())));
    }
    ExpectOneRightBatch(a, requests);

    for (MultiplyInputs& request : requests) request.epilogue.alpha = 3;
    ExpectOneRightBatch(a, requests);

    requests[0].epilogue.alpha = -1;
    requests[1].epilogue.beta = 2;
    requests[1].epilogue.c =
        RandomDense(Layout::ColumnMajor(51, 3), UsualResultDType(dtype), 9).array();
    ExpectOneRightBatch(a, requests);

    for (const MultiplyInputs& request : requests) ExpectOneRightBatch(a, {request});
  }
}

TEST_P(Multiplying, GivesBatchMatesEachTheirOwnResultDType) {
  const CanonicalCsr a = RandomCsr(
      20, 30, [](int64_t row) { return row; }, DType::kI8, 1);
  Store(a);
  std::vector<MultiplyInputs> requests;
  for (DType result : {DType::kI32, DType::kF16, DType::kBF16, DType::kF32, DType::kF64}) {
    requests.push_back(ByA(RandomDense(Layout::RowMajor(30, 2), DType::kI8, requests.size())));
    requests.back().epilogue.dtype = result;
    requests.back().epilogue.alpha = IsInteger(result) ? 2 : 0.01;
  }
  ExpectOneRightBatch(a, requests);
}

// Item b of `dense` as one of a batch, or the array itself.
View ItemOf(const Dense& dense, int64_t b) { return dense.view(dense.batch() ? b : 0); }

TEST_P(Multiplying, MultipliesItemByItemInEveryBatchModeAndOp) {
  static constexpr int64_t kItems = 3;
  const CanonicalCsr stacked = RandomCsr(
      kItems * 4, 5, [](int64_t row) { return row % 5; }, DType::kF64, 1);
  const Array batch = Must(Convert(Canonical({.shape = {4, 5}, .batch = kItems}, stacked), {}));
  const Dense items =
      Must(Dense::From(Must(Convert(Must(Canonical::From(batch)), {Format::kDense}))));
  const Array first = Must(CanonicalCsr::From(DenseView(items.view(0)))).array();
  Array shared = first;
  shared.batch = kItems;
  shared.batch_stride = 0;
  const auto random = [](int64_t rows, int64_t columns, bool batched) {
    Array array =
        RandomDense(Layout::RowMajor(kItems * rows + 1, columns), DType::kF64, rows).array();
    array.shape[0] = rows;
    if (batched) array.batch = kItems;
    return Must(Dense::From(array));
  };

  for (int choice = 0; choice < 4 * 32; ++choice) {
    SCOPED_TRACE(choice);
    const auto bit = [choice](int place) { return (choice >> place & 1) == 1; };
    const Array a = std::array{first, batch, shared, items.array()}[choice / 32];
    const bool transpose = bit(0);
    const Dense x = random(transpose ? 4 : 5, bit(1) ? 1 : 2, bit(2));
    const bool batched = a.batch || x.batch();
    const Dense c = random(transpose ? 5 : 4, x.array().columns(), batched && bit(3));
    ASSERT_OK(Put(rig_->context, {"a"}, a));
    const Dense y = DenseIn(Must(Start({.a = bit(4) ? Operand(a) : Operand(Reference{"a"}),
                                        .op = transpose ? Op::kTranspose : Op::kNone,
                                        .x = x.array(),
                                        .epilogue = {.beta = 2, .c = c.array()}})
                                     .get())
                                .value);
    ASSERT_EQ(y.batch().has_value(), batched);
    for (int64_t b = 0; b < y.array().items(); ++b) {
      const View item = items.view(a.held_items() == kItems ? b : 0);
      const CanonicalCsr matrix =
          Must(CanonicalCsr::From(DenseView(transpose ? item.Transposed() : item)));
      EXPECT_OK(ProductCheck(matrix, ItemOf(x, b), {1, 2, ItemOf(c, b)}).Verify(y.view(b)));
    }
  }
}

TEST_P(Multiplying, TakesXByNameAndStoresTheResultUnderThatName) {
  Store(Sparse({{1, 2}, {0, 3}}));
  ASSERT_OK(Put(rig_->context, {"x"}, DenseOf({{1}, {1}}).array()));
  const MultiplyInputs step = {.a = Reference{"a"}, .x = Reference{"x"}};
  ASSERT_OK(Start(step, {.store_as = Destination{"x"}}).get());
  ASSERT_OK(Start(step, {.store_as = Destination{"x"}}).get());
  EXPECT_EQ(ToRows(Must(rig_->catalog.Open({"x"}))->array().dense()->view()), Rows({{9}, {9}}));
  EXPECT_THAT(Start({.a = Reference{"a"}, .x = Reference{"a"}}).get(),
              Fails(reason::kInvalidField, "x is \"a\", which is sparse"));
}

TEST_P(Multiplying, RefusesDTypesAndScalarsThatDoNotGoTogether) {
  Store(Sparse({{1}}, DType::kI8));
  MultiplyInputs request = ByA(DenseOf({{1}}, DType::kF32));
  EXPECT_THAT(Start(request).get(), Fails(reason::kDTypeMismatch, "so x must be i8"));
  request = ByA(DenseOf({{1}}, DType::kI8));
  request.epilogue.alpha = 0.5;
  EXPECT_THAT(Start(request).get(),
              Fails(reason::kDTypeMismatch, "alpha is 0.5, but the result is i32"));
  request.epilogue.alpha = {1, 1};
  request.epilogue.dtype = DType::kF32;
  EXPECT_THAT(Start(request).get(), Fails(reason::kDTypeMismatch, "alpha is 1+1i"));
  request.epilogue.dtype = DType::kI8;
  EXPECT_THAT(Start(request).get(),
              Fails(reason::kDTypeMismatch, "f32 or f64 or f16 or bf16 or i32"));
}

TEST_P(Multiplying, TakesAnXLargerThanTheWorkspaceInPanels) {
  const CanonicalCsr a = RandomCsr(
      300, 700, [](int64_t row) { return row % 5; }, DType::kF64, 1);
  Store(a);
  MultiplyInputs request = ByA(RandomDense(Layout::RowMajor(700, 1001), DType::kF64, 1));
  ExpectOneRightBatch(a, {request});
  request.epilogue.beta = 2;
  request.epilogue.c = RandomDense(Layout::ColumnMajor(300, 1001), DType::kF64, 2).array();
  ExpectOneRightBatch(a, {request});
}

TEST(FirstPanel, IsNeverWiderThanALaneTakesHoweverLargeTheWorkspace) {
  for (const int64_t rows : {0, 1}) {
    for (const int64_t width : {kWidestProduct, kWidestProduct + 1, kMaxExtent}) {
      const MutableView operand(nullptr, DType::kF32, Layout::RowMajor(rows, width));
      const Panel panel = FirstPanel({operand, {}, operand}, kSaturated);
      EXPECT_EQ(panel.whole, width == kWidestProduct);
      EXPECT_LE(panel.share.x.columns(), kWidestProduct);
      EXPECT_GT(panel.share.x.columns(), kWidestProduct / 2);
      EXPECT_EQ(panel.share.y.columns(), panel.share.x.columns());
    }
  }
}

TEST(WithinWorkOfAStep, CountsResultsAsWellAsEntries) {
  const MutableView operand(nullptr, DType::kF32, Layout::RowMajor(1 << 20, 64));
  const auto width = [&](int stages, int64_t entries) {
    const Share share = {operand, std::vector<Stage>(stages, {.rows = 1 << 20}), operand};
    return WithinWorkOfAStep(share, FirstPanel(share, kSaturated), entries).share.x.columns();
  };
  EXPECT_EQ(width(1, 1 << 29), 64);
  EXPECT_THAT(width(1, kMaxExtent), testing::AnyOf(8, 16));
  EXPECT_THAT(width(256, 0), testing::AnyOf(4, 8));
}

// Callers this wide never share a batch, so only the items of one call are joined to such a width.
TEST_P(Multiplying, JoinsItemsIntoAnXWiderThanALaunchGrid) {
  constexpr int64_t kItems = 17;
  constexpr int64_t kWidth = 61'681;
  static_assert(kItems * kWidth == 65536 * 16 + 1);
  EnlargeTheWorkspace();
  const CanonicalCsr a = Sparse({{2, 0}, {0, 3}}, DType::kF32);
  StoreUntuned(a);
  Array items = RandomDense(Layout::RowMajor(kItems * 2, kWidth), DType::kF32, 1).array();
  items.shape[0] = 2;
  items.batch = kItems;
  const Dense x = Must(Dense::From(items));
  Admission generous({.bytes = 256 * kMiB});
  const Dense y = DenseResult(Start(ByA(x), {}, std::make_shared<PatientCaller>(generous)).get());
  ASSERT_EQ(y.batch(), kItems);
  for (int64_t b = 0; b < kItems; ++b) {
    EXPECT_OK(ProductCheck(a, x.view(b), {}, DType::kF32).Verify(y.view(b))) << "for item " << b;
  }
}

TEST_P(Multiplying, TakesATwoFourMatrixSmallerThanAnyTile) {
  ExpectTwoFourDot({1, 0, 2, 0}, {{1}, {10}, {100}, {1000}}, 201);
  ExpectTwoFourDot({1, 0, 2, 0, 0, 3}, {{1}, {10}, {100}, {1000}, {7}, {20}}, 261);
}

TEST_P(Multiplying, LosesNoValueOfATwoFourGroupToANegativeZero) {
  ExpectTwoFourDot({-0.0, -0.0, 7, 8}, Rows(4, {1}), 15);
  ExpectTwoFourDot({0, 0, 0, 9, 0, 0, 0, 0}, Rows(8, {1}), 9);
}

TEST_P(Multiplying, TakesCallsOnMatricesThatHaveNotReachedTheBackEndYet) {
  std::vector<Pending> pending;
  {
    const HeldLane held(rig_->scheduler);
    for (int version = 1; version <= 16; ++version) {
      Store(Sparse({{1.0 * version, 0}, {0, 1.0 * version}}));
      pending.push_back(Start(ByA(DenseOf({{1}, {1}}))));
    }
  }
  for (double version = 0; Pending & each : pending) {
    EXPECT_EQ(Answer(each.get()), Rows(2, {++version}));
  }
}

TEST_P(Multiplying, LeavesNothingOfOneBatchInTheNext) {
  const CanonicalCsr a = Sparse({{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}, DType::kF32);
  Store(a);
  for (int seed = 0; int size : {7, 1, 7, 3}) {
    std::vector<MultiplyInputs> requests;
    while (size-- > 0) {
      requests.push_back(ByA(RandomDense(Layout::RowMajor(3, 1), DType::kF32, ++seed)));
    }
    ExpectOneRightBatch(a, requests);
  }
}

TEST_P(Multiplying, KeepsABadOrNanCallerFromItsBatchMates) {
  Store(Sparse({{1, 2}, {0, 3}}));
  const auto results = Together({ByA(DenseOf({{1}, {1}})), ByA(DenseOf({{1}, {1}, {1}})),
                                 ByA(DenseOf({{NAN}, {NAN}})), ByA(DenseOf({{2}, {2}}))});
  EXPECT_EQ(Answer(results[0]), Rows({{3}, {3}}));
  EXPECT_THAT(results[1],
              Fails(reason::kShapeMismatch, "x has 3 rows, but \"a\" is 2 x 2, so x needs 2"));
  EXPECT_TRUE(std::isnan(Answer(results[2])[0][0]));
  EXPECT_EQ(Answer(results[3]), Rows({{6}, {6}}));
}

TEST_P(Multiplying, DoesNotBatchAMatrixWithItsTranspose) {
  Store(Sparse({{1, 2}, {0, 3}}));
  MultiplyInputs transposed = ByA(DenseOf({{1}, {1}}));
  transposed.op = Op::kTranspose;
  const auto results = Together({ByA(DenseOf({{1}, {1}})), transposed});
  EXPECT_EQ(Answer(results[0]), Rows({{3}, {3}}));
  EXPECT_EQ(Answer(results[1]), Rows({{1}, {5}}));
}

TEST_P(Multiplying, FinishesAQueuedCallOnItsVersionAfterTheNameIsDeleted) {
  Store(Sparse({{1, 2}, {0, 3}}));
  Pending queued;
  {
    const HeldLane held(rig_->scheduler);
    queued = Start(ByA(DenseOf({{1}, {1}})));
    ASSERT_OK(rig_->catalog.Delete("a", std::nullopt));
  }
  EXPECT_EQ(Answer(queued.get()), Rows({{3}, {3}}));
  EXPECT_THAT(Start(ByA(DenseOf({{1}, {1}}))).get(), Fails(reason::kNameNotFound, "\"a\""));
}

TEST_P(Multiplying, GivesADeterministicCallTheSameBitsHoweverItIsServed) {
  for (DType dtype :
       {DType::kF32, DType::kF64, DType::kF16, DType::kBF16, DType::kC64, DType::kC128}) {
    for (Op op : {Op::kNone, Op::kAdjoint}) {
      SCOPED_TRACE(absl::StrCat(NameOf(dtype), " op ", static_cast<int>(op)));
      constexpr int64_t kSide = 700;
      const CanonicalCsr a = RandomCsr(
          kSide, kSide, [](int64_t row) { return row % 50 == 0 ? kSide : row % 40; }, dtype, 1);
      Store(a);
      // So wide that it goes in panels.
      const Dense x = RandomDense(Layout::ColumnMajor(kSide, 200), dtype, 2);
      const Dense c = RandomDense(Layout::ColumnMajor(kSide, 200), dtype, 3);
      const auto call = [&](int64_t width) {
        return Deterministic(
            {.a = Reference{"a"},
             .op = op,
             .x = DenseView(x.view().Columns(0, width)),
             .epilogue = {.alpha = 0.3, .beta = 0.7, .c = DenseView(c.view().Columns(0, width))}});
      };
      const std::string alone = Bits(Start(call(1)).get());
      for (const int64_t width : {2, 3, 8, 33, 200})
        EXPECT_TRUE(Bits(Start(call(width)).get()) == alone) << "at width " << width;

      MultiplyInputs unscaled = call(5);
      unscaled.epilogue.alpha = 1;
      const auto batch = Together(
          {unscaled, call(1), ByA(Must(Dense::From(DenseView(x.view().Columns(0, 1))))), call(2)});
      EXPECT_EQ(Must(batch[1]).ride.batch_size, 3);
      EXPECT_TRUE(Bits(batch[1]) == alone && Bits(batch[3]) == alone) << "in a batch";

      MultiplyInputs inlined = call(1);
      inlined.a = a.array();
      EXPECT_TRUE(Bits(Start(inlined).get()) == alone) << "inline";

      MultiplyInputs items = call(1);
      std::get<Array>(items.x).batch = 3;
      std::get<Array>(items.x).batch_stride = 0;
      EXPECT_TRUE(Bits(Start(items).get(), 0, 2) == alone) << "as an item";
    }
  }
}

TEST_P(Multiplying, GivesOneDeterministicSumOfARowThatCancels) {
  constexpr int64_t kLength = 99'999;
  EnlargeTheWorkspace();
  std::vector<Entry> entries;
  for (int64_t i = 0; i < kLength; ++i)
    entries.push_back({0, i, std::array{1e8, 1.0, -1e8}[i % 3]});
  const CanonicalCsr row = Must(CanonicalCsr::From(Coo(1, kLength, entries, DType::kF32)));
  MultiplyInputs call = Deterministic(ByA(DenseOf(Rows(kLength, {1}), DType::kF32)));
  for (const Op op : {Op::kNone, Op::kTranspose}) {
    SCOPED_TRACE(absl::StrCat("op ", static_cast<int>(op)));
    Store(op == Op::kNone ? row : row.Transposed());
    call.op = op;
    const std::string first = Bits(Start(call).get());
    for (size_t callers = 1; callers <= 13; ++callers) {
      EXPECT_EQ(Bits(Start(call).get()), first);
      for (const auto& result : Together({callers, call})) {
        EXPECT_EQ(Bits(result), first);
        EXPECT_EQ(Must(result).ride.batch_size, callers);
      }
    }
  }
}

TEST_P(Multiplying, ChargesItsCallerForTheResultAndLetsGoOfTheCaller) {
  Store(Sparse({{1}}));
  auto caller = std::make_shared<PatientCaller>(rig_->admission);
  ASSERT_OK(Start(ByA(DenseOf({{1}})), {}, caller).get());
  const HeldLane after_the_job_has_gone(rig_->scheduler);
  EXPECT_GT(rig_->admission.bytes(), Admission::kBytesOfAnyCall);
  caller.reset();
  EXPECT_EQ(rig_->admission.bytes(), 0);
}

TEST_P(Multiplying, ChargesABroadcastOrAnEmptyInlineMatrixWhatItWouldTake) {
  Store(Sparse({{1}}));
  EXPECT_THAT(Start(ByA(RandomDense({1, 10'000'000, 0, 0}, DType::kF64, 1))).get(),
              Fails(reason::kTooLarge, "max_admitted_bytes"));
  const Dense no_columns = RandomDense(Layout::RowMajor(1, 0), DType::kF64, 1);
  EXPECT_THAT(Start({.a = Coo(kMaxExtent, 1, {}), .x = no_columns.array()}).get(),
              Fails(reason::kTooLarge, "max_admitted_bytes"));
}

INSTANTIATE_TEST_SUITE_P(Backends, Multiplying, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
