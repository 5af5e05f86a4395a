#include "core/io/four_axes.h"

#include "absl/strings/str_replace.h"
#include "core/compress.h"
#include "core/io/npy_header.h"
#include "core/io/safetensors.h"
#include "tests/core/io/scratch_files.h"

namespace sparsewire {
namespace {

using enum FourAxes;
using testing::ElementsAre;
using testing::Optional;
using Shape = std::vector<int64_t>;

// The elements of a tensor of 2 x 3 x 4 x 5, with its axes in this order. The digits of each are
// its indices.
std::vector<double> Digits(const std::array<int, 4>& order) {
  constexpr std::array kExtents = {2, 3, 4, 5};
  constexpr std::array kPlaces = {1000, 100, 10, 1};
  std::vector<double> numbers = {0};
  for (const int axis : order) {
    for (const double outer : std::exchange(numbers, {})) {
      for (int i = 0; i < kExtents[axis]; ++i) numbers.push_back(outer + i * kPlaces[axis]);
    }
  }
  return numbers;
}

class FourAxesFiles : public ScratchFiles {
 protected:
  std::filesystem::path Npy(const Shape& shape, const std::vector<double>& numbers,
                            bool fortran_order = false) const {
    std::string bytes = SerializeNpyHeader({"<f8", fortran_order, shape});
    bytes.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double));
    return Save("a.npy", bytes);
  }

  std::filesystem::path Checkpoint(const Tensor& tensor) const {
    return Save("a.safetensors", std::string(SerializeSafetensors({{{"w", tensor}}})));
  }

  const std::vector<double> in_order_ = Digits({0, 1, 2, 3});
  const FoldedArray filter_ = {{.shape = {2, 60}, .values = Numbers(DType::kF32, in_order_)},
                               {{2, 3, 4, 5}}};
};

TEST_F(FourAxesFiles, AreFoldedFromNumPyInEitherOrder) {
  for (const bool fortran : {false, true}) {
    const auto path = Npy({2, 3, 4, 5}, fortran ? Digits({3, 2, 1, 0}) : in_order_, fortran);
    for (const auto& [meaning, shape] : {std::pair{kFilter, "2 x 60"}, {kImages, "2 of 12 x 5"}}) {
      const FoldedArray folded = Must(ReadFolded(path, meaning));
      EXPECT_THAT(folded.extents, Optional(ElementsAre(2, 3, 4, 5)));
      EXPECT_EQ(ShapeText(folded.array.shape, folded.array.batch), shape);
      EXPECT_EQ(ToDoubles(folded.array.values), in_order_);
    }
  }
}

TEST_F(FourAxesFiles, HoldAFilterInPyTorchsOrderOnlyAsSafetensors) {
  ASSERT_OK(WriteFilter(Path("f.safetensors"), filter_));
  const FoldedArray as_it_lies = Must(ReadFolded(Path("f.safetensors"), kImages));
  EXPECT_THAT(as_it_lies.extents, Optional(ElementsAre(2, 5, 3, 4)));
  EXPECT_EQ(ToDoubles(as_it_lies.array.values), Digits({0, 3, 1, 2}));
  ASSERT_OK(WriteFilter(Path("f.npy"), filter_));
  EXPECT_EQ(ToDoubles(Must(ReadFolded(Path("f.npy"), kImages)).array.values), in_order_);
  for (const char* name : {"f.safetensors", "f.npy"}) {
    const FoldedArray back = Must(ReadFolded(Path(name), kFilter));
    EXPECT_EQ(back.extents, filter_.extents);
    EXPECT_EQ(ToDoubles(back.array.values), in_order_);
  }
}

TEST_F(FourAxesFiles, AreRefusedAtOnceIfTheirShapeIsBadOrHuge) {
  constexpr int64_t kMost = kMaxExtent;
  for (const FourAxes meaning : {kFilter, kImages}) {
    EXPECT_THAT(ReadFolded(Npy({1, 1, 1, 1, 1}, {1}), meaning), IsRefused("has 5 extents"));
    EXPECT_THAT(ReadFolded(Npy({kMost, 9, 9, 9}, {1}), meaning), IsRefused("too short"));
    for (const Shape& shape :
         {Shape{0, kMost, kMost, kMost}, {1, 0, kSaturated, kSaturated}, {kSaturated, 0, 1, 1}}) {
      const auto too_large = Fails(reason::kTooLarge, "may be more than 2147483647");
      EXPECT_THAT(ReadFolded(Npy(shape, {}, /*fortran_order=*/true), meaning), too_large);
      EXPECT_THAT(ReadFolded(Checkpoint({shape, Numbers(DType::kF32, {})}), meaning), too_large);
    }
  }
  EXPECT_OK(ReadFolded(Npy({1, kMost, kMost, 0}, {}, /*fortran_order=*/true), kFilter));
  EXPECT_OK(ReadFolded(Checkpoint({{kMost, 0, kMost, 2}, Numbers(DType::kF32, {})}), kFilter));
}

TEST_F(FourAxesFiles, NeedAPackedFiltersRecordToFitItsParts) {
  const Compression how = {.format = Format::kTwoFour, .prune = Pruning::kMagnitude};
  const Array packed = Must(Compress(Must(Canonical::From(filter_.array)), how)).array;
  ASSERT_OK(WriteFilter(Path("f.safetensors"), {packed, filter_.extents}));
  EXPECT_EQ(Must(ReadFolded(Path("f.safetensors"), kFilter)).extents, filter_.extents);
  const auto with = [&](const std::string& from, const std::string& to) {
    const std::string bytes = absl::StrReplaceAll(Contents("f.safetensors"), {{from, to}});
    return ReadFolded(Save("bad.safetensors", bytes), kFilter);
  };
  EXPECT_THAT(with("[2,5,3,4]", "[2,5,3,8]"), IsRefused("it needs \"matrix.weight.values\""));
  EXPECT_THAT(with("[2,5,3,4]", "[2,15,4] "), IsRefused("needs a valid"));
  EXPECT_THAT(with(R"(axis\":1)", R"(axis\":0)"), IsRefused("needs a valid"));
}

}  // namespace
}  // namespace sparsewire
