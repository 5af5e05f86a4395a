// The conv2d command, and the way of a filter from a checkpoint to a server.

#include <numeric>

#include "core/io/npy.h"
#include "core/io/safetensors.h"
#include "tests/e2e/cli.h"
#include "tests/e2e/products.h"

namespace sparsewire {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using Shape = std::vector<int64_t>;

// Its elements are 1, 2, 3 and so on.
Tensor Counting(const Shape& shape, DType dtype = DType::kF32) {
  Vector numbers(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  std::iota(numbers.begin(), numbers.end(), 1);
  return {shape, Numbers(dtype, numbers)};
}

class CliConv2d : public CliTest {
 protected:
  std::string SaveTensor(const std::string& name, const Tensor& tensor) const {
    EXPECT_OK(WriteFile(Path(name), SerializeNpy(tensor)));
    return Path(name);
  }

  // The command, for a filter of 2 x 2 taps.
  static Words Conv2d(Words words) {
    words.insert(words.begin(), {"conv2d", "--filter-size", "2"});
    return words;
  }

  // One image of 2 x 3 pixels, and two filters of 2 x 2 taps.
  const std::string x_ = SaveTensor("x.npy", Counting({1, 2, 3, 1}, DType::kF64));
  const std::string dy_ = SaveTensor("dy.npy", Counting({1, 1, 2, 2}));
  const Matrix filter_ =
      Must(client_.Put("f", Sparse({{1, 0, 0, 10}, {0, -1, 0, 0}}, DType::kF32).array()));
};

TEST_F(CliConv2d, PrintsOrWritesFourAxes) {
  const Json report = Report(Conv2d({"f", x_}));
  EXPECT_EQ(report["values"], Json::parse("[[[[51, -2], [62, -3]]]]"));
  EXPECT_EQ(report["filter_shape"], Json({2, 2, 2, 1}));
  EXPECT_EQ(report["version"], filter_.version());
  EXPECT_THAT(Run(Conv2d({"f", x_})).out,
              AllOf(HasSubstr("y (1 x 1 x 2 x 2 f32) for 2 filters of 2 x 2 taps on 1 channel"),
                    ContainsRegex("62 +-3")));
  for (const std::string file : {"y.npy", "y.safetensors.gz"}) {
    EXPECT_EQ(Report(Conv2d({"f", x_, "-o", Path(file)}))["shape"], Json({1, 1, 2, 2}));
    const FoldedArray y = Must(ReadFolded(Path(file), FourAxes::kImages));
    EXPECT_THAT(y.extents, testing::Optional(ElementsAre(1, 1, 2, 2)));
    EXPECT_THAT(ToDoubles(y.array.values), ElementsAre(51, -2, 62, -3));
  }
  EXPECT_THAT(Run({"describe", "f"}).out, ContainsRegex("fprop +any .* serves convolutions"));
  EXPECT_THAT(Run({"describe", "f", "--json"}).out, HasSubstr(R"("convolution":true)"));
}

TEST_F(CliConv2d, TakesTheGeometryAndTheEpilogue) {
  const auto values = [&](Words words) {
    words.insert(words.begin(), {"f", x_});
    return Report(Conv2d(words))["values"][0];
  };
  EXPECT_EQ(values({"--mode", "convolution"}), Json::parse("[[[15, -4], [26, -5]]]"));
  EXPECT_EQ(values({"--dilation", "1,2"}), Json::parse("[[[61, -3]]]"));
  EXPECT_EQ(values({"--padding", "same", "--stride", "2", "--output-size", "1x2"}),
            Json::parse("[[[10, 0], [30, 0]]]"));
  EXPECT_EQ(Report({"conv2d", "f", x_, "--filter-size", "1,4", "--padding", "0,1", "--stride",
                    "1,2"})["values"][0],
            Json::parse("[[[30, -1]], [[60, -4]]]"));
  EXPECT_EQ(values({"--c", dy_, "--beta", "2", "--activation", "relu", "--split-k", "2",
                    "--bias-per-row", Save("b.npy", Column({100, -3}, DType::kF64).array())}),
            Json::parse("[[[153, 0], [168, 2]]]"));
}

TEST_F(CliConv2d, TakesBothGradients) {
  EXPECT_EQ(Report(Conv2d({"f", "--kind", "dgrad", "--dy", dy_, "--x-shape", "1,2,3,1"}))["values"],
            Json::parse("[[[[1], [1], [-4]], [[0], [10], [30]]]]"));
  const auto wgrad = [&](Words words) {
    words.insert(words.begin(), {"f", x_, "--kind", "wgrad", "--dy", dy_});
    return Report(Conv2d(words));
  };
  EXPECT_EQ(wgrad({})["values"][0], Json::parse("[[[7], [0]], [[0], [23]]]"));
  EXPECT_EQ(wgrad({"--dense-gradient"})["values"][0], Json::parse("[[[7], [11]], [[19], [23]]]"));
  wgrad({"-o", Path("g.npy")});
  EXPECT_EQ(Report({"put", "g", Path("g.npy")})["filter_shape"], Json({2, 2, 2, 1}));
  wgrad({"-o", Path("g.npz")});
  EXPECT_THAT(ToDoubles(Must(ReadArray(Path("g.npz"))).values), ElementsAre(7, 23, 16));
}

TEST_F(CliConv2d, CastsImagesToTheFiltersDTypeButKeepsF32) {
  ASSERT_OK(client_.Put("half", DenseOf({{1, 0, 0, 1}, {1, 1, 1, 1}}, DType::kF16).array()));
  EXPECT_EQ(Report(Conv2d({"half", x_}))["dtype"], "f16");
  EXPECT_EQ(Report(Conv2d({"half", x_, "--dtype", "f32", "--c", dy_, "--beta", "1"}))["dtype"],
            "f32");
  EXPECT_EQ(Report(Conv2d({"half", x_, "--kind", "wgrad", "--dy", dy_}))["dtype"], "f32");
  ASSERT_OK(client_.Put("bytes", DenseOf({{1}}, DType::kI8).array()));
  ExpectFailure({"conv2d", "bytes", x_}, "\"bytes\" is i8, but a filter is");
}

TEST_F(CliConv2d, LeavesALayersResultOnTheServerForTheNext) {
  EXPECT_THAT(Run(Conv2d({"f", x_, "--store-as", "y"})).out, HasSubstr("--x-shape 1,1,2,2"));
  Report({"put", "sum", SaveTensor("sum.npy", Counting({1, 1, 1, 2}))});
  EXPECT_EQ(Report({"conv2d", "sum", "stored:y", "--x-shape", "1,1,2,2"})["values"],
            Json::parse("[[[[47], [56]]]]"));
  ExpectFailure({"conv2d", "sum", "stored:y"}, "give --x-shape");
}

TEST_F(CliConv2d, NamesTheCauseOfAFailureAndWritesNothing) {
  const std::string nchw = SaveTensor("nchw.npy", Counting({1, 1, 2, 3}));
  ExpectFailure(Conv2d({"f", nchw, "-o", Path("y.npy")}),
                "if 1 x 1 x 2 x 3 is NCHW, transpose it to NHWC, 1 x 2 x 3 x 1");
  ExpectFailure(Conv2d({"f", x_, "--groups", "2", "-o", Path("y.npy")}), "into 2 groups\n");
  ExpectFailure(Conv2d({"f", x_, "--dilation", "2"}), "larger than the padded image");
  ExpectFailure(Conv2d({"f", x_, "--x-shape", "1,3,2,1"}), "but --x-shape is 1 x 3 x 2 x 1");
  // It has as many pixels as y, so only its four axes can tell.
  const std::string turned = SaveTensor("turned.npy", Counting({1, 2, 1, 2}));
  ExpectFailure(Conv2d({"f", x_, "--kind", "wgrad", "--dy", turned, "--store-as", "g"}),
                "is 1 x 2 x 1 x 2, but y is 1 x 1 x 2 x 2; if");
  ExpectFailure(Conv2d({"f", x_, "--c", turned, "--beta", "1"}), "but y is 1 x 1 x 2 x 2");
  ExpectFailure({"conv2d", "absent", x_, "-o", Path("y.mtx")}, "must end in .npy or .safetensors");
  EXPECT_FALSE(std::filesystem::exists(Path("y.npy")));
  EXPECT_EQ(Must(client_.List()).size(), 1);
}

TEST_F(CliConv2d, InfersOnlyAnOddSquareAndPutSaysSo) {
  EXPECT_THAT(Run({"put", "even", SaveTensor("even.npy", Counting({1, 2, 2, 1}))}).out,
              HasSubstr("conv2d needs --filter-size 2,2"));
  ExpectFailure({"conv2d", "even", x_}, "no square with an odd side");
  EXPECT_THAT(Run({"put", "odd", SaveTensor("odd.npy", Counting({1, 3, 3, 1}))}).out,
              testing::EndsWith("3 x 3 taps on 1 channel\n"));
  EXPECT_THAT(Run({"conv2d", "odd", x_, "--padding", "same", "--store-as", "y"}).out,
              HasSubstr("1 filter of 3 x 3 taps"));
}

TEST_F(CliConv2d, ExplainsImagesThatWerePutAsAFilter) {
  Report({"put", "xs", x_});
  ExpectFailure(Conv2d({"f", "stored:xs", "--x-shape", "1,2,3,1"}),
                "is 1 x 6, as if its four axes were put as a filter");
}

TEST_F(CliConv2d, TakesThreeAxesForOneImageOnlyIfTold) {
  const std::string image = SaveTensor("hwc.npy", Counting({2, 3, 1}));
  ExpectFailure(Conv2d({"f", image}), "for one image, give --x-shape 1,2,3,1");
  EXPECT_EQ(Report(Conv2d({"f", image, "--x-shape", "1,2,3,1"}))["values"],
            Json::parse("[[[[51, -2], [62, -3]]]]"));
}

TEST_F(CliConv2d, TakesANumberForEachPixelInThreeAxes) {
  const std::string npq = SaveTensor("npq.npy", Counting({1, 1, 2}));
  EXPECT_EQ(
      Report(Conv2d({"f", x_, "--scale-per-column", npq, "--bias-per-column", npq}))["values"],
      Json::parse("[[[[52, -1], [126, -4]]]]"));
  ExpectFailure(Conv2d({"f", x_, "--bias-per-column", SaveTensor("nqp.npy", Counting({1, 2, 1}))}),
                "for each pixel of y: 1 x 1 x 2, or a vector of 2");
}

TEST_F(CliConv2d, NamesNoKernelForNoImages) {
  EXPECT_THAT(Run(Conv2d({"f", SaveTensor("none.npy", Counting({0, 2, 3, 1}))})).out,
              ContainsRegex("Served from f@[0-9a-f]+: queued"));
}

class CliFilters : public CliTest {
 protected:
  CliFilters() { EXPECT_OK(WriteFile(model_, SerializeSafetensors(contents_))); }

  Json Compress(const std::string& in, const std::string& out, Words words) const {
    words.insert(words.begin(), {"compress", Path(in), Path(out)});
    return Report(words);
  }

  Json Prune(const std::string& out, Words words = {}) const {
    words.insert(words.end(), {"--pattern", "2:4", "--prune", "magnitude"});
    return Compress("model.safetensors", out, words);
  }

  Tensor Load(const std::string& file, const std::string& name) const {
    return Must(ParseSafetensors(Must(ReadFile(Path(file))))).tensors.at(name);
  }

  // Filters are [K, C, R, S]. The three channels of the stem leave a ragged group.
  const Safetensors contents_ = {
      {{"small.weight", Counting({2, 4, 1, 2}, DType::kF16)},
       {"stem.weight", Counting({2, 3, 3, 3}, DType::kF16)},
       {"wide.weight", {{32, 16, 3, 2}, RandomArray({32, 96}, {}, DType::kF16).values}},
       {"mask", Counting({1, 1, 4, 4})}}};
  const std::string model_ = Path("model.safetensors");
};

TEST_F(CliFilters, ArePutWithTheirChannelsLastAndTheirSizeIsTold) {
  EXPECT_THAT(Run({"put", "f", model_, "--tensor", "small.weight"}).out,
              HasSubstr("2 filters of 1 x 2 taps on 4 channels; conv2d needs --filter-size 1,2"));
  EXPECT_THAT(ToDoubles(Must(Must(client_.Open("f")).Get()).values),
              ElementsAre(1, 3, 5, 7, 2, 4, 6, 8, 9, 11, 13, 15, 10, 12, 14, 16));
  Report({"convert", model_, Path("f.npy"), "--tensor", "small.weight"});
  const Json put = Report({"put", "g", Path("f.npy")});
  EXPECT_EQ(put["version"], Report({"describe", "f"})["version"]);
  EXPECT_EQ(put["filter_shape"], Json({2, 1, 2, 4}));
  ExpectFailure({"put", "f", model_, "--tensor", "small.weight", "--transpose"}, "four axes");
  ExpectFailure({"put", "f", model_, "--tensor", "small.weight", "--pattern", "2:4"},
                "prune it first");
}

TEST_F(CliFilters, ArePrunedAlongTheirChannelsAndKeepPyTorchsOrder) {
  const Json report = Prune("pruned.safetensors");
  const Tensor small = Load("pruned.safetensors", "small.weight");
  EXPECT_THAT(small.shape, ElementsAre(2, 4, 1, 2));
  EXPECT_THAT(ToDoubles(small.elements),
              ElementsAre(0, 0, 0, 0, 5, 6, 7, 8, 0, 0, 0, 0, 13, 14, 15, 16));
  EXPECT_EQ(report["compressed"][0]["shape"], Json({2, 4, 1, 2}));
  ExpectFailure({"compress", model_, Path("out.safetensors"), "--top-n", "1", "--axis", "0"},
                "it is a filter");
}

TEST_F(CliFilters, AreNotConfusedWithAMaskUnlessItIsNamed) {
  EXPECT_EQ(Prune("out.safetensors", {"--include", "*"})["left_alone"][0]["name"], "mask");
  EXPECT_EQ(Prune("out.safetensors", {"--include", "mask"})["compressed"][0]["name"], "mask");
}

TEST_F(CliFilters, RoundTripThroughEveryLayoutAndAreOneVersion) {
  Prune("pruned.safetensors");
  for (const auto& [layout, name] : {std::pair{"plain", "stem.weight"},
                                     {"plain", "wide.weight"},
                                     {"cutlass", "wide.weight"},
                                     {"bitmask", "wide.weight"}}) {
    SCOPED_TRACE(absl::StrCat(layout, " ", name));
    Prune("packed.safetensors", {"--layout", layout, "--include", name});
    Compress("packed.safetensors", "back.safetensors", {"--layout", "dense"});
    const Tensor back = Load("back.safetensors", name);
    EXPECT_EQ(back.shape, contents_.tensors.at(name).shape);
    EXPECT_EQ(ToDoubles(back.elements), ToDoubles(Load("pruned.safetensors", name).elements));

    const Json packed = Report({"put", "a", Path("packed.safetensors"), "--tensor", name});
    const Json pruned =
        Report({"put", "b", Path("pruned.safetensors"), "--tensor", name, "--pattern", "2:4"});
    EXPECT_EQ(packed["format"], "2:4");
    EXPECT_EQ(packed["version"], pruned["version"]);
    EXPECT_EQ(packed["filter_shape"], pruned["filter_shape"]);
  }
}

TEST_F(CliFilters, AreCompressedFromAFileOfTheirOwn) {
  Report({"convert", model_, Path("f.npy"), "--tensor", "wide.weight"});
  Compress("f.npy", "g.npy", {"--pattern", "2:4", "--prune", "magnitude"});
  Compress("g.npy", "g.safetensors", {"--pattern", "2:4", "--layout", "cutlass"});
  const Json packed = Report({"put", "a", Path("g.safetensors")});
  EXPECT_EQ(packed["filter_shape"], Json({32, 3, 2, 16}));
  EXPECT_EQ(Report({"put", "b", Path("g.npy"), "--pattern", "2:4"})["version"], packed["version"]);
}

}  // namespace
}  // namespace sparsewire
