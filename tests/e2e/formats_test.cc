// Every dtype, format and kind of batch, in products, conversions and the catalog.

#include <cmath>
#include <complex>
#include <numeric>

#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using namespace std::complex_literals;
using enum DType;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::array kOps = {Op::kNone, Op::kTranspose, Op::kAdjoint};
constexpr std::array kValueDTypes = {kF32, kF64, kF16, kBF16, kC64, kC128, kI8};

class Arrays : public ServerTest {
 protected:
  Matrix Put(const Array& array, const char* name = "a") const {
    return Must(client_.Put(name, array));
  }

  // Inline and by name, which different kernels may serve.
  std::vector<Operand> BothWays(const Array& a) const { return {a, Put(a)}; }

  Array Multiplied(const Product& product) const { return Must(client_.Multiply(product)).array; }

  Array Converted(const Operand& source, const Conversion& conversion) const {
    return Must(client_.Convert(source, conversion)).array;
  }

  void ExpectRight(const std::vector<CanonicalCsr>& a, const Product& product) const {
    EXPECT_OK(CheckProduct(a, product, Multiplied(product)));
  }

  static Array Vec(const Vector& numbers, DType dtype = kF64) {
    return Column(numbers, dtype).array();
  }
};

using DTypes = Arrays;

TEST_F(DTypes, MultiplyAsTheirTableSays) {
  const std::vector<std::array<DType, 3>> table = {
      {kF32, kF32, kF32},   {kF64, kF64, kF64},  {kC64, kC64, kC64}, {kC128, kC128, kC128},
      {kF16, kF16, kF16},   {kF16, kF16, kF32},  {kF16, kF32, kF32}, {kBF16, kBF16, kBF16},
      {kBF16, kBF16, kF32}, {kBF16, kF32, kF32}, {kI8, kI8, kI32},   {kI8, kI8, kF32},
      {kI8, kI8, kF64},     {kI8, kI8, kF16},    {kI8, kI8, kBF16}};
  for (const auto& [of_a, of_x, of_y] : table) {
    SCOPED_TRACE(absl::StrCat(NameOf(of_a), " ", NameOf(of_x), " ", NameOf(of_y)));
    const CanonicalCsr a = Ragged(120, 310, of_a);
    const std::complex<double> alpha = IsComplex(of_y) ? 0.5 - 2i : of_y == kI32 ? 3 : 0x1p-7;
    const std::complex<double> beta = IsComplex(of_y) ? 1i : -2;
    for (const Operand& operand : BothWays(a.array())) {
      for (Op op : kOps) {
        const auto [inner, outer] = op == Op::kNone ? std::pair(310, 120) : std::pair(120, 310);
        ExpectRight({a}, {operand, RandomArray({inner}, {}, of_x), op});
        ExpectRight({a}, {operand,
                          RandomArray({inner, 5}, {}, of_x),
                          op,
                          {.alpha = alpha,
                           .beta = beta,
                           .c = RandomArray({outer, 5}, {}, of_y),
                           .dtype = of_y}});
      }
    }
  }
}

TEST_F(DTypes, OfTheResultFollowY) {
  const Matrix a = Put(Diagonal({100}, kI8));
  const std::vector<int8_t> x = {100};
  std::vector<int32_t> whole(1);
  std::vector<float> scaled(1);
  ASSERT_OK(a.Multiply(x, whole));
  ASSERT_OK(a.Multiply(x, scaled, {.alpha = 0.25}));
  EXPECT_THAT(whole, ElementsAre(10000));
  EXPECT_THAT(scaled, ElementsAre(2500));
}

TEST_F(DTypes, ThatDoNotGoTogetherAreRefused) {
  const auto product = [&](DType a, DType x, std::optional<DType> y, std::complex<double> alpha) {
    return client_.Multiply(
        {.a = Diagonal({1}, a), .x = Vec({1}, x), .epilogue = {.alpha = alpha, .dtype = y}});
  };
  EXPECT_THAT(product(kF32, kF16, {}, 1), Fails(reason::kDTypeMismatch, "f16"));
  EXPECT_THAT(product(kF16, kBF16, {}, 1), Fails(reason::kDTypeMismatch, "bf16"));
  EXPECT_THAT(product(kF32, kC64, {}, 1), Fails(reason::kDTypeMismatch, "c64"));
  EXPECT_THAT(product(kF32, kF32, kF64, 1), Fails(reason::kDTypeMismatch, "f64"));
  EXPECT_THAT(product(kI8, kI8, kI8, 1), Fails(reason::kDTypeMismatch, "i8"));
  EXPECT_THAT(product(kI32, kI32, {}, 1), Fails(reason::kDTypeMismatch, "i32"));
  for (const absl::Status& status :
       {product(kF32, kF32, {}, 1i).status(), product(kI8, kI8, {}, 0.5).status()}) {
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr("alpha"));
  }
}

TEST_F(DTypes, Of16BitsAreSummedIn32) {
  for (const auto& [dtype, row, sum] : {std::tuple{kF16, Vector(4096, 1), 4096.0},
                                        {kF16, {60000, 60000, -60000}, 60000},
                                        {kBF16, Vector(512, 1), 512}}) {
    const CanonicalCsr a = Sparse({row}, dtype);
    for (Op op : {Op::kNone, Op::kTranspose}) {
      for (const Operand& operand : BothWays((op == Op::kNone ? a : a.Transposed()).array())) {
        for (int width : {1, 3}) {
          const Array ones = DenseOf(Rows(row.size(), Vector(width, 1)), dtype).array();
          EXPECT_EQ(ToDoubles(Multiplied({operand, ones, op}).values), Vector(width, sum));
        }
      }
    }
  }
}

using Formats = Arrays;

TEST_F(Formats, AllConjugateForTheAdjointAndNotForTheTranspose) {
  using Complexes = std::vector<std::complex<double>>;
  const Array dense = {.shape = {2, 2}, .values = Elements::Own(Complexes{1. + 2i, 3i, 0, 4})};
  const Complexes x = {1, 1i};
  const Complexes expected[] = {{-2. + 2i, 4i}, {1. + 2i, 7i}, {1. - 2i, 1i}};
  for (Format format : kFormats) {
    for (DType index : {kI32, kI64}) {
      const Array a = InFormat(dense, format, index);
      for (Op op : kOps) {
        Complexes sent(2);
        Complexes stored(2);
        ASSERT_OK(client_.Multiply(a, x, sent, {.op = op}));
        ASSERT_OK(Put(a).Multiply(x, stored, {.op = op}));
        EXPECT_THAT((std::array{sent, stored}), Each(expected[static_cast<int>(op)]))
            << NameOf(format);
      }
    }
  }
}

TEST_F(Formats, SpreadNanThroughABlockButNotThroughTheZerosOfADenseMatrix) {
  const Array dense = DenseOf({{1, 0}, {0, 2}}).array();
  const auto times_nan = [&](const Operand& a) {
    return ToDoubles(Multiplied({a, Vec({3, NAN})}).values);
  };
  for (const Operand& a : BothWays(dense)) {
    EXPECT_THAT(times_nan(a), ElementsAre(3, testing::IsNan()));
  }
  EXPECT_THAT(times_nan(Converted(dense, {.format = Format::kBsr, .block_shape = {2, 2}})),
              Each(testing::IsNan()));
}

TEST_F(Formats, ConvertInEveryDirectionAsTheHostDoes) {
  for (DType dtype : kValueDTypes) {
    for (const Array& array :
         {Ragged(30, 44, dtype).array(), BatchOf(RandomItems(3, 6, 9, dtype))}) {
      for (Format from : kFormats) {
        const Array source = InFormat(array, from, kI64);
        const Matrix stored = Put(source);
        for (Format to : kFormats) {
          SCOPED_TRACE(absl::StrCat(NameOf(dtype), " ", NameOf(from), " to ", NameOf(to)));
          Conversion conversion = {.format = to};
          if (to == Format::kBsr) conversion.block_shape = {1, 1};
          const std::string expected = Dump(InFormat(source, to));
          EXPECT_EQ(Dump(Converted(source, conversion)), expected);
          EXPECT_EQ(Dump(Converted(stored, conversion)), expected);
          EXPECT_EQ(Dump(Must(stored.Get({.conversion = conversion}))), expected);
        }
      }
    }
  }
}

TEST_F(Formats, ListBlocksInOrder) {
  const Array blocks =
      Converted(Coo(2, 4, {{0, 3, 1}, {1, 0, 2}}),
                {.format = Format::kBsr, .index_dtype = kI64, .block_shape = {2, 2}});
  EXPECT_THAT(blocks.offsets.As<int64_t>(), ElementsAre(0, 2));
  EXPECT_THAT(blocks.column_indices.As<int64_t>(), ElementsAre(0, 1));
  EXPECT_THAT(ToDoubles(blocks.values), ElementsAre(0, 0, 2, 0, 0, 1, 0, 0));
}

TEST_F(Formats, GiveAnEmptyResultValidOffsets) {
  const Conversion to_csc = {.format = Format::kCsc};
  for (const auto& [rows, columns] : {std::pair(0, 3), {0, 0}, {2, 3}}) {
    Converted(Ragged(9, 3, kF64).array(), to_csc);  // Leaves other offsets in pooled memory.
    EXPECT_EQ(ToDoubles(Converted(InFormat(Coo(rows, columns, {}), Format::kCsr), to_csc).offsets),
              Vector(columns + 1, 0));
  }
}

TEST_F(Formats, NeverTakePaddingForAnEntry) {
  const Array dense = DenseOf({{0, 5}, {0, 6}}).array();
  for (Format format : {Format::kCoo, Format::kCsr, Format::kCsc}) {
    const Array padded = Converted(dense, {.format = format, .capacity = 4});
    EXPECT_THAT(ToDoubles(padded.values), ElementsAre(5, 6, 0, 0));
    EXPECT_THAT(padded.entries, ElementsAre(2));
    for (const Operand& a : BothWays(padded)) {
      EXPECT_THAT(ToDoubles(Multiplied({a, Vec({INFINITY, 1})}).values), ElementsAre(5, 6));
    }
    const absl::Status refusal = client_.Convert(dense, {.format = format, .capacity = 1}).status();
    EXPECT_EQ(refusal.code(), absl::StatusCode::kInvalidArgument);
    EXPECT_THAT(std::string(refusal.message()), testing::HasSubstr("2 entries"));
  }
}

TEST_F(Formats, CastAndDropZerosOnlyOnRequest) {
  const Array a = Coo(1, 3, {{0, 0, 0}, {0, 1, 1e-30}, {0, 2, 0.1}});
  EXPECT_THAT(ToDoubles(Converted(a, {}).values), ElementsAre(0, 1e-30, 0.1));
  EXPECT_THAT(ToDoubles(Converted(a, {.drop_zeros = true}).values), ElementsAre(1e-30, 0.1));
  EXPECT_THAT(ToDoubles(Converted(a, {.dtype = kF16, .drop_zeros = true}).values),
              ElementsAre(0.0999755859375));
}

TEST_F(Formats, NameWhatIsWrongWithAConversion) {
  const Matrix a = Put(Coo(2, 3, {{0, 0, 1e9}}));
  const auto expect_refused = [&](const Conversion& conversion, Reason reason, const char* text) {
    EXPECT_THAT(client_.Convert(a, conversion), Fails(reason, text));
    EXPECT_THAT(client_.ConvertInto("b", a, conversion), Fails(reason, text));
    EXPECT_THAT(a.Get({.conversion = conversion}), Fails(reason, text));
  };
  expect_refused({.format = Format::kBsr}, reason::kInvalidShape, "block_shape");
  expect_refused({.format = Format::kBsr, .block_shape = {2, 2}}, reason::kInvalidShape, "divide");
  expect_refused({.dtype = kF16}, reason::kDTypeMismatch, "f16 cannot hold");
  EXPECT_THAT(client_.Convert(Coo(1, 1, {{0, 1, 1}}), {}), Fails(reason::kIndexOutOfRange, "is 1"));
  EXPECT_THAT(client_.Convert(Must(client_.Open("b")), {}), Fails(reason::kNameNotFound, "\"b\""));
}

using Batches = Arrays;

TEST_F(Batches, MultiplyInEveryModeFormatAndOp) {
  for (DType dtype : {kF32, kC128, kF16}) {
    const std::vector<CanonicalCsr> items = RandomItems(4, 9, 7, dtype);
    for (Format format : kFormats) {
      const std::vector<Operand> many = BothWays(InFormat(BatchOf(items), format));
      const Array one = InFormat(items[0].array(), format);
      for (Op op : kOps) {
        SCOPED_TRACE(absl::StrCat(NameOf(dtype), " ", NameOf(format), " ", static_cast<int>(op)));
        const auto [inner, outer] = op == Op::kNone ? std::pair(7, 9) : std::pair(9, 7);
        const Array x = RandomArray({inner, 3}, {}, dtype);
        const Array xs = RandomArray({inner, 3}, 4, dtype);
        const Array c = RandomArray({outer, 3}, {}, dtype);
        const Array cs = RandomArray({outer, 3}, 4, dtype);
        ExpectRight({items[0]}, {one, xs, op, {2, -1, cs}});
        ExpectRight({items[0]}, {one, Shared(x, 4), op});
        ExpectRight({items[0]}, {Shared(one, 4), xs, op, {1, 1, c}});
        for (const Operand& a : many) {
          ExpectRight(items, {a, x, op, {2, -1, cs}});
          ExpectRight(items, {a, xs, op, {2, -1, c}});
          ExpectRight(items, {a, Shared(x, 4), op, {1, 1, Shared(c, 4)}});
          ExpectRight(items, {a, RandomArray({inner}, 4, dtype), op});
        }
      }
    }
  }
}

TEST_F(Batches, UseTheOffsetsOfEachItem) {
  Array a = BatchOf({Sparse({{1, 2}, {0, 0}}), Sparse({{0, 0}, {3, 4}})});
  a.batch_offsets = {};
  const Array identities = {
      .shape = {2, 2}, .values = Numbers(kF64, {1, 0, 0, 1, 1, 0, 0, 1}), .batch = 2};
  for (const Operand& operand : BothWays(a)) {
    EXPECT_THAT(ToDoubles(Multiplied({operand, identities}).values),
                ElementsAre(1, 2, 0, 0, 0, 0, 3, 4));
  }
}

TEST_F(Batches, MayHaveItemsThatStartOffA16ByteBoundary) {
  Array a = CooArray(3, 3, Numbers(kI32, {0, 1, 2, 1, 0, 0, 1, 2, 2}),
                     Numbers(kI32, {0, 1, 2, 1, 0, 1, 1, 0, 2}),
                     Numbers(kF32, {1, 2, 3, 4, 5, 6, 7, 8, 9}));
  a.batch = 3;
  a.batch_offsets = Numbers(kI32, {0, 3, 4, 9});
  const Array x = {.shape = {3}, .values = Numbers(kF32, {1, 1, 1, 2, 2, 2, 3, 3, 3}), .batch = 3};
  for (const Operand& operand : BothWays(a)) {
    EXPECT_THAT(ToDoubles(Multiplied({operand, x}).values),
                ElementsAre(1, 2, 3, 0, 8, 0, 33, 21, 51));
  }
}

TEST_F(Batches, MayHaveMoreItemsThanALaunchGridOrNone) {
  for (int64_t items : {65536, 0}) {
    Vector numbers(items);
    std::iota(numbers.begin(), numbers.end(), 0);
    const Array x = {.shape = {1, 1}, .values = Numbers(kF32, numbers), .batch = items};
    const Array twos = {.shape = {1, 1}, .values = Numbers(kF32, Vector(items, 2)), .batch = items};
    for (double& number : numbers) number *= 2;
    for (const Array& a : {Diagonal({2}, kF32), InFormat(twos, Format::kCsr)}) {
      const Array y = Multiplied({a, x});
      EXPECT_EQ(y.batch, items);
      EXPECT_TRUE(ToDoubles(y.values) == numbers);
    }
  }
}

TEST_F(Batches, ThatDoNotGoTogetherAreRefused) {
  Array a = BatchOf(RandomItems(3, 2, 2, kF64));
  const Array x = RandomArray({2}, 3, kF64);
  const Array fewer = RandomArray({2}, 2, kF64);
  Vector y(2);
  EXPECT_THAT(client_.Multiply({a, fewer}), Fails(reason::kShapeMismatch, "3"));
  EXPECT_THAT(client_.Multiply({.a = a, .x = x, .epilogue = {.beta = 1, .c = fewer}}),
              Fails(reason::kShapeMismatch, "c"));
  EXPECT_THAT(Put(a).Multiply(Vector(2), y), Fails(reason::kShapeMismatch, "is 3 of 2 x 1"));
  EXPECT_THAT(client_.Multiply({a, Shared(Vec({1, 2}), kMaxItems + 1)}),
              Fails(reason::kTooLarge, "x.batch"));
  a.batch_offsets = Numbers(kI32, {0, 900, 1, static_cast<double>(a.values.size())});
  EXPECT_THAT(client_.Multiply({a, x}), Fails(reason::kInvalidOffsets, "a.batch_offsets"));
}

using Names = Arrays;

TEST_F(Names, HoldDenseArraysOfEveryDTypeAndLayout) {
  for (DType dtype : kValueDTypes) {
    const Dense strided = RandomDense({3, 4, 2, 9}, dtype, 1);
    EXPECT_EQ(Dump(Must(Put(strided.array()).Get())), Dump(strided.Packed().array()));
  }
  const Array vectors = RandomArray({5}, 3, kF32);
  const Matrix stored = Put(vectors);
  EXPECT_EQ(Dump(Must(stored.Get())), Dump(vectors));
  EXPECT_THAT(Must(stored.Describe()).version,
              testing::FieldsAre(stored.version(), Format::kDense, kF32, ElementsAre(5), 3, 5, 1,
                                 15, testing::_, testing::_, LabelKind::kNone, LabelKind::kNone));
}

TEST_F(Names, StandForXAndC) {
  const Matrix a = Put(Diagonal({2, 3}));
  const Matrix x = Put(Vec({1, 10}), "x");
  const Matrix c = Put(Vec({100, 200}), "c");
  Put(Vec({-1, -10}), "x");
  const auto with = [&](const Matrix& x) {
    return client_.Multiply({.a = a, .x = x, .epilogue = {.beta = 1, .c = c}});
  };
  EXPECT_THAT(ToDoubles(Must(with(x)).array.values), ElementsAre(102, 230));
  EXPECT_THAT(ToDoubles(Must(with(Must(client_.Open("x")))).array.values), ElementsAre(98, 170));
  EXPECT_EQ(Must(with(x)).info.version, a.version());
  EXPECT_THAT(with(Must(client_.Open("absent"))), Fails(reason::kNameNotFound, "absent"));
  EXPECT_THAT(with(a), Fails(reason::kInvalidField, "dense"));
  EXPECT_THAT(client_.Multiply({a, Diagonal({1, 1})}), Fails(reason::kInvalidField, "dense"));
}

TEST_F(Names, KeepAResultAsIfItHadBeenPut) {
  const Matrix a = Put(Diagonal({2, 3}));
  Put(Vec({1, 1}), "x");
  const Matrix x = Must(client_.Open("x"));
  ASSERT_OK(client_.MultiplyInto("x", {a, x}));
  EXPECT_EQ(Must(client_.MultiplyInto("x", {a, x})).version(), Put(Vec({4, 9}), "b").version());
  EXPECT_EQ(Must(client_.ConvertInto("b", a, {.format = Format::kDense, .dtype = kF32})).version(),
            Put(DenseOf({{2, 0}, {0, 3}}, kF32).array(), "c").version());
  EXPECT_EQ(Must(client_.ConvertInto("b", a, {.format = Format::kCsc})).version(), a.version());
  const Matrix whole = Must(client_.MultiplyInto("b", {Diagonal({100}, kI8), Vec({100}, kI8)}));
  EXPECT_EQ(Dump(Must(whole.Get())), Dump(Vec({10000}, kI32)));
}

TEST_F(Names, StageAResultOrRefuseItFromAStaleGeneration) {
  const Product product = {Diagonal({2}), Vec({3})};
  const Matrix first = Must(client_.MultiplyInto("y", product, {.if_generation = 0}));
  const auto stale = Fails(reason::kGenerationMismatch, "\"y\"");
  EXPECT_THAT(client_.MultiplyInto("y", product, {.if_generation = 0}), stale);
  EXPECT_THAT(client_.ConvertInto("y", Vec({1}), {}, {.if_generation = 0}), stale);
  const Matrix staged = Must(client_.MultiplyInto("y", {product.a, first}, {.stage = true}));
  ASSERT_OK(client_.ConvertInto("y", Vec({1}), {}, {.stage = true}));
  EXPECT_THAT(ToDoubles(Must(staged.Get()).values), ElementsAre(12));
  EXPECT_EQ(Must(staged.Describe()).name.current, first.version());
  EXPECT_THAT(client_.MultiplyInto("z/", product), Fails(reason::kInvalidName, "z/"));
  EXPECT_THAT(client_.MultiplyInto("z", {product.a, Vec({1, 2})}),
              Fails(reason::kShapeMismatch, "x"));
  EXPECT_THAT(Must(client_.List("z")), IsEmpty());
}

}  // namespace
}  // namespace sparsewire
