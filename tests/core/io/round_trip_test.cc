#include <random>

#include "core/convert.h"
#include "core/product_types.h"
#include "tests/core/io/scratch_files.h"

namespace sparsewire {
namespace {

constexpr std::array kNames = {"a.mtx", "a.npz", "a.npy", "a.safetensors",
                               "a.csv", "a.tsv", "a.el"};

std::string BytesOf(const Elements& part) {
  return {reinterpret_cast<const char*>(part.data()), static_cast<size_t>(part.bytes())};
}

void ExpectSameCanonicalForm(const Array& actual, const Array& expected) {
  const Canonical left = Must(Canonical::From(actual));
  const Canonical right = Must(Canonical::From(expected));
  EXPECT_TRUE(left.outline() == right.outline());
  for (const auto part : {&Array::offsets, &Array::column_indices, &Array::values}) {
    EXPECT_TRUE(BytesOf(left.parts().*part) == BytesOf(right.parts().*part));
  }
}

class RoundTrip : public ScratchFiles {
 protected:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  // Small, ragged, and now and then empty. Its extents are multiples of those of a block.
  Array RandomArray(Format format, DType dtype, std::optional<int64_t> batch) {
    const Outline outline = {.shape = {2 * Below(5), 3 * Below(5)}, .batch = batch};
    const CanonicalCsr stacked = RandomCsr(
        outline.items() * outline.rows(), outline.columns(), [&](int64_t) { return Below(4); },
        dtype, random_());
    Conversion conversion = {.format = format, .index_dtype = Below(2) ? DType::kI32 : DType::kI64};
    if (format == Format::kBsr) conversion.block_shape = {2, 3};
    if (format != Format::kDense && Below(3) == 0) conversion.capacity = 30;
    return Must(Convert(Canonical(outline, stacked), conversion));
  }

  // Calls `check` on three arrays of each format and dtype.
  void ForEachArray(std::optional<int64_t> batch, const std::function<void(const Array&)>& check) {
    for (const Format format : kFormats) {
      for (const DType dtype : kDTypes) {
        SCOPED_TRACE(absl::StrCat(NameOf(format), " ", NameOf(dtype)));
        for (int i = 0; i < 3 && IsValue(dtype); ++i) check(RandomArray(format, dtype, batch));
      }
    }
  }

  // Plain or gzipped, at random.
  absl::StatusOr<Array> Through(std::string name, const Array& array, std::optional<DType> dtype) {
    if (Below(2)) name += ".gz";
    RETURN_IF_ERROR(WriteArray(Path(name), array));
    return ReadArray(Path(name), {.dtype = dtype});
  }

 private:
  std::mt19937_64 random_{7};
};

TEST_F(RoundTrip, EveryFormatAndDtypeSurvivesEveryFileThatCanHoldIt) {
  ForEachArray(std::nullopt, [&](const Array& array) {
    for (const std::string name : kNames) {
      SCOPED_TRACE(name);
      const bool edges = name == "a.csv" || name == "a.tsv" || name == "a.el";
      const absl::StatusOr<Array> read = Through(name, array, array.dtype());
      if (array.format == Format::kDense && HoldsTable(name)) continue;  // See table_test.cc.
      if (UsualFormat(name, array.format) != array.format) {
        EXPECT_THAT(read, IsRefused("the name must end in"));
      } else if (edges ? IsComplex(array.dtype())
                       : name == "a.npy" && array.dtype() == DType::kBF16) {
        EXPECT_THAT(read, Fails(reason::kDTypeMismatch, ".safetensors"));
      } else {
        ExpectSameCanonicalForm(Must(read), array);
      }
    }
  });
}

TEST_F(RoundTrip, NpzKeepsTheFormatAndEveryDtypeThatSciPyMultipliesIn) {
  ForEachArray(std::nullopt, [&](const Array& array) {
    if (array.format == Format::kDense) return;
    const Array read = Must(Through("a.npz", array, std::nullopt));
    EXPECT_EQ(read.format, array.format);
    EXPECT_EQ(read.block_shape, array.block_shape);
    EXPECT_EQ(read.dtype(), array.dtype() == DType::kI8 ? DType::kF64 : SumDType(array.dtype()));
  });
}

TEST_F(RoundTrip, SafetensorsKeepsFormatDtypeBatchAndPadding) {
  for (const std::optional<int64_t> batch : {std::optional<int64_t>(), {0}, {1}, {3}}) {
    ForEachArray(batch, [&](const Array& array) {
      const Array read = Must(Through("a.safetensors", array, std::nullopt));
      EXPECT_EQ(read.format, array.format);
      EXPECT_EQ(read.entries, array.entries);
      EXPECT_EQ(read.bytes(), array.bytes());
      ExpectSameCanonicalForm(read, array);
    });
  }
}

TEST_F(RoundTrip, SafetensorsKeepsASharedItemAndABatchOfVectors) {
  Array shared = Coo(2, 2, {{1, 0, 4}, {2, 2, 0}});
  shared.padded = true;
  shared.batch = 3;
  shared.batch_stride = 0;
  const Array vectors = {.shape = {2}, .values = Numbers(DType::kC128, {1, 2, 3, 4}), .batch = 2};
  for (const Array& array : {shared, vectors}) {
    ExpectSameCanonicalForm(Must(Through("a.safetensors", array, std::nullopt)), array);
  }
}

TEST_F(RoundTrip, ADenseBatchSurvivesNpyAndNoBatchGoesIntoText) {
  const Array batch = {.shape = {1, 2}, .values = Numbers(DType::kF16, {1, 2, 3, 4}), .batch = 2};
  ExpectSameCanonicalForm(Must(Through("a.npy", batch, std::nullopt)), batch);
  EXPECT_THAT(WriteArray(Path("a.mtx"), batch), IsRefused("must end in .npy or .safetensors,"));
  EXPECT_THAT(WriteArray(Path("a.npz"), RandomArray(Format::kCsr, DType::kF32, 2)),
              IsRefused("for a sparse batch, the name must end in .safetensors,"));
}

TEST_F(RoundTrip, EveryFormatIsReadTransposedOnRequest) {
  const CanonicalCsr matrix = Sparse({{1, 0, 2, 0}, {0, 0, 3, 4}});
  for (const Format format : kFormats) {
    const std::vector<int64_t> block_shape(format == Format::kBsr ? 2 : 0, 2);
    const Array array = Must(Convert(matrix, {.format = format, .block_shape = block_shape}));
    ASSERT_OK(WriteArray(Path("a.safetensors"), array));
    EXPECT_EQ(RowsOf(ReadArray(Path("a.safetensors"), {.transpose = true})),
              (Rows{{1, 0}, {0, 0}, {2, 3}, {0, 4}}))
        << NameOf(format);
  }
}

TEST_F(RoundTrip, ProgressRisesToItsTotalInEveryKindOfFile) {
  for (const char* name : kNames) {
    ASSERT_OK(
        WriteArray(Path(name), RandomArray(UsualFormat(name, Format::kCsr), DType::kF64, {})));
    std::vector<double> shares;
    const auto note = [&](int64_t done, int64_t total) { shares.push_back(1.0 * done / total); };
    ASSERT_OK(ReadArray(Path(name), {.progress = note}));
    EXPECT_TRUE(std::ranges::is_sorted(shares)) << name;
    EXPECT_THAT(shares, testing::Contains(1)) << name;
  }
}

}  // namespace
}  // namespace sparsewire
