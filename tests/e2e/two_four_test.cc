// 2:4 and pruning through a real server, and the recorded answers of PyTorch.

#include <csignal>
#include <filesystem>
#include <string>
#include <tuple>

#include "core/io/file.h"
#include "core/io/safetensors_header.h"
#include "tests/e2e/goldens.h"
#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/same_array.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using enum GroupLayout;

constexpr Compression kByMagnitude = {.format = Format::kTwoFour, .prune = Pruning::kMagnitude};

class TwoFourGoldens : public ServerTest,
                       public testing::WithParamInterface<std::tuple<DType, std::string>> {
 protected:
  TwoFourGoldens() {
    const std::string name = absl::StrCat(NameOf(dtype_), "_", kind_, ".safetensors");
    const Buffer file = Must(ReadFile(GoldensDirectory() / "two_four" / name));
    const auto read = [&](int64_t offset, int64_t size) { return file.Slice(offset, size); };
    const SafetensorsHeader header = Must(ReadSafetensorsHeader(file.size(), read));
    for (const TensorEntry& tensor : header.tensors) {
      const Buffer bytes = read(tensor.offset, tensor.bytes());
      if (tensor.name == "dense") dense_ = {.shape = tensor.shape, .values = {dtype_, bytes}};
      if (tensor.name == "restored") restored_ = {.shape = tensor.shape, .values = {dtype_, bytes}};
      if (tensor.name == "values") packed_.values = {dtype_, bytes};
      if (tensor.name == "meta") packed_.meta = {DType::kI8, bytes};
    }
    packed_.shape = dense_.shape;
  }

  const DType dtype_ = std::get<0>(GetParam());
  const std::string kind_ = std::get<1>(GetParam());
  const Format format_ = dtype_ == DType::kF32 ? Format::kOneTwo : Format::kTwoFour;
  Array dense_;
  Array restored_;
  Array packed_ = {.format = format_, .layout = kCutlass};
};

INSTANTIATE_TEST_SUITE_P(, TwoFourGoldens,
                         testing::Combine(testing::Values(DType::kF16, DType::kBF16, DType::kI8,
                                                          DType::kF32),
                                          testing::Values("exact_32x64", "exact_96x320",
                                                          "underfull_64x128", "overfull_64x64")),
                         [](const auto& info) {
                           return absl::StrCat(NameOf(std::get<0>(info.param)), "_",
                                               std::get<1>(info.param));
                         });

TEST_P(TwoFourGoldens, MatchFromDenseBitForBit) {
  const CompressResult pruned = Must(client_.Compress(
      dense_, {.format = format_, .layout = kCutlass, .prune = Pruning::kPosition}));
  EXPECT_THAT(pruned.array, IsSameArray(packed_));
  EXPECT_EQ(pruned.info.kernel, "pack");

  const auto strict = client_.Convert(dense_, {.format = format_, .layout = kCutlass});
  if (kind_.starts_with("overfull")) {
    EXPECT_THAT(strict, Fails(reason::kOverfullGroup, "row 0, group "));
  } else {
    EXPECT_THAT(Must(strict).array, IsSameArray(packed_));
  }
}

TEST_P(TwoFourGoldens, MatchToDenseBitForBit) {
  const Result expanded = Must(client_.Convert(packed_, {.format = Format::kDense}));
  EXPECT_THAT(expanded.array, IsSameArray(restored_));
  EXPECT_THAT(expanded.info.kernel, testing::StartsWith("unpack"));

  const Matrix stored = Must(client_.Put("w", packed_));
  EXPECT_THAT(Must(stored.Get({.conversion = {.format = Format::kDense}})), IsSameArray(restored_));
  EXPECT_THAT(Must(stored.Get({.conversion = {.layout = kCutlass}})), IsSameArray(packed_));
}

using TwoFour = ServerTest;

TEST_F(TwoFour, CompressesAsTheHostDoesInEveryDtypeLayoutAndShape) {
  for (const auto& [dtype, format] : {std::pair(DType::kF16, Format::kTwoFour),
                                      {DType::kBF16, Format::kTwoFour},
                                      {DType::kI8, Format::kTwoFour},
                                      {DType::kF32, Format::kTwoFour},
                                      {DType::kF32, Format::kOneTwo}}) {
    for (const std::vector<int64_t>& shape :
         {std::vector<int64_t>{64, 128}, {5, 12}, {3, 1}, {37, 23}, {0, 64}, {32, 0}}) {
      const Array dense = RandomArray(shape, {}, dtype);
      for (const GroupLayout layout : kGroupLayouts) {
        SCOPED_TRACE(absl::StrCat(NameOf(dtype), " ", ShapeText(shape), " ", NameOf(layout)));
        const Compression how = {.format = format, .layout = layout, .prune = Pruning::kMagnitude};
        const auto expected = Compress(Must(Canonical::From(dense)), how);
        const auto served = client_.Compress(dense, how);
        ASSERT_EQ(ReasonOf(served.status()), ReasonOf(expected.status()));
        if (!expected.ok()) continue;
        EXPECT_THAT(served->array, IsSameArray(expected->array));
        EXPECT_EQ(served->report.entries_before, expected->report.entries_before);
        EXPECT_EQ(served->report.entries_after, expected->report.entries_after);
        EXPECT_EQ(served->report.bytes_before, dense.bytes());
        EXPECT_EQ(served->report.bytes_after, served->array.bytes());
        EXPECT_NEAR(served->report.relative_error, expected->report.relative_error, 1e-5);
        EXPECT_EQ(served->report.largest_dropped, expected->report.largest_dropped);
        EXPECT_THAT(Must(client_.Convert(served->array, {.format = Format::kDense})).array,
                    IsSameArray(Must(Expand(expected->array))));
      }
    }
  }
}

TEST_F(TwoFour, IsOneVersionInEveryLayoutAndIsKeptPacked) {
  const Matrix dense = Must(client_.Put("dense", RandomArray({64, 256}, {}, DType::kF16)));
  const StoredCompression first = Must(client_.CompressInto("w", dense, kByMagnitude));
  for (const GroupLayout layout : kGroupLayouts) {
    const Array array = Must(first.matrix.Get({.conversion = {.layout = layout}}));
    EXPECT_EQ(array.layout, layout);
    EXPECT_EQ(Must(client_.Put("again", array)).version(), first.matrix.version());
  }
  const VersionInfo info = Must(first.matrix.Describe()).version;
  EXPECT_EQ(info.format, Format::kTwoFour);
  EXPECT_EQ(info.entries, 64 * 128);
  EXPECT_EQ(first.report.bytes_after, 64 * (128 * 2 + 32));
  EXPECT_LT(info.stored_bytes, first.report.bytes_after + 512);
  EXPECT_EQ(Must(first.matrix.Describe({.picture_size = 4})).structure->longest_row, 128);
}

TEST_F(TwoFour, MultipliesByNameAndInlineBothWays) {
  for (const DType dtype : {DType::kF16, DType::kBF16, DType::kI8, DType::kF32}) {
    for (const std::vector<int64_t>& shape : {std::vector<int64_t>{64, 128}, {1, 6}, {37, 23}}) {
      const Array packed =
          Must(client_.Compress(RandomArray(shape, {}, dtype), kByMagnitude)).array;
      const CanonicalCsr a = Must(CanonicalCsr::From(Must(Expand(packed))));
      for (const Operand& operand : {Operand(packed), Operand(Must(client_.Put("w", packed)))}) {
        for (const Op op : {Op::kNone, Op::kTranspose}) {
          const Product product = {operand, RandomArray({shape[op == Op::kNone], 5}, {}, dtype),
                                   op};
          EXPECT_OK(CheckProduct({a}, product, Must(client_.Multiply(product)).array));
        }
      }
    }
  }
}

TEST_F(TwoFour, IsTunedWhenPut) {
  const Array packed =
      Must(client_.Compress(RandomArray({32, 64}, {}, DType::kF16), kByMagnitude)).array;
  const Description tuned = Must(Must(client_.Put("w", packed, {.wait = true})).Describe());
  ASSERT_FALSE(tuned.plans.empty());
  for (const PlanInfo& plan : tuned.plans) EXPECT_GT(plan.timed_width, 0);
}

TEST_F(TwoFour, RefusesAFaultUnderTheNameOfItsField) {
  const Array dense = DenseOf({{1, 0, 2, 0, 3, 4, 5, 0}}, DType::kF16).array();
  EXPECT_THAT(client_.Compress(dense, {.format = Format::kTwoFour}),
              Fails(reason::kOverfullGroup, "row 0, group 1"));
  EXPECT_THAT(client_.Compress(dense, {.format = Format::kTwoFour, .layout = kCutlass}),
              Fails(reason::kInvalidShape, "compression.layout is cutlass"));
  Array packed = Must(client_.Compress(dense, kByMagnitude)).array;
  packed.meta = Numbers(DType::kI8, {0x08});
  EXPECT_THAT(client_.Put("w", packed),
              Fails(reason::kInvalidCode, "array.meta has the code 0 for row 0, group 1"));
  EXPECT_THAT(client_.Multiply({packed, RandomArray({8}, {}, DType::kF16)}),
              Fails(reason::kInvalidCode, "a.array.meta"));
  EXPECT_TRUE(Must(client_.List()).empty());
}

TEST(TwoFourOnASmallServer, GoesByNameAndSurvivesARestart) {
  Server server(Flags{{"--max-message-bytes", "64KiB"}});
  const Array dense = RandomArray({256, 512}, {}, DType::kBF16);
  Compression how = kByMagnitude;
  how.layout = kCutlass;
  const Compressed expected = Must(Compress(Must(Canonical::From(dense)), how));
  {
    const Client client = server.Connect();
    const CompressResult served = Must(client.Compress(dense, how));
    EXPECT_THAT(served.array, IsSameArray(expected.array));
    EXPECT_EQ(served.report.entries_after, expected.report.entries_after);
    EXPECT_EQ(served.info.version, "");
    EXPECT_OK(client.CompressInto("w", dense, how));
    EXPECT_EQ(Must(client.List()).size(), 1);
  }
  server.Stop(SIGTERM);
  server.Start();
  EXPECT_THAT(Must(Must(server.Connect().Open("w")).Get({.conversion = {.layout = kCutlass}})),
              IsSameArray(expected.array));
}

}  // namespace
}  // namespace sparsewire
