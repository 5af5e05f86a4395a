// Stores that earlier builds wrote, and that every build must open.

#include <map>
#include <string>
#include <vector>

#include "core/io/file.h"
#include "server/catalog/catalog.h"
#include "server/store/directory_store.h"
#include "server/store/notes.h"
#include "server/store/s3/s3_store.h"
#include "server/store/s3/uploads.h"
#include "server/store/version_file.h"
#include "tests/server/store/intercepted_store.h"
#include "tests/server/store/shared_bucket.h"
#include "tests/support/matrices.h"
#include "tests/support/same_array.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::StartsWith;
using enum DType;

constexpr const char* kFixture =
    SPARSEWIRE_BUILT_SOURCE_DIR "/tests/server/store/fixtures/format-1";
constexpr absl::Time kMade = absl::FromUnixSeconds(1'700'000'000);
constexpr const char* kTopic = "a topic";
constexpr const char* kNote = R"({"rankings":[]})";

// A complex value takes two numbers.
Elements Values(DType dtype, const std::vector<double>& numbers) {
  if (!IsComplex(dtype)) return Numbers(dtype, numbers);
  return {dtype, Numbers(dtype == kC64 ? kF32 : kF64, numbers).buffer()};
}

Array Csr(DType dtype, const std::vector<double>& numbers) {
  return CsrArray(2, 3, Numbers(kI32, {0, 2, 3}), Numbers(kI32, {0, 2, 2}), Values(dtype, numbers));
}

Array Packed(Format format, int64_t columns, Elements values, uint8_t codes) {
  return {.format = format,
          .shape = {1, columns},
          .values = std::move(values),
          .meta = Elements::Own(std::vector{static_cast<int8_t>(codes)})};
}

Array WithLabels(Array array) {
  array.row_labels = Labels::OfTexts({"ann", "Zoë"});
  array.column_labels = Labels::OfIntegers({int64_t{1} << 40, -1, 7});
  return array;
}

Array Whole(const Canonical& array) { return array.labels().On(array.parts()); }

struct Kept {
  const char* name;
  const char* version;  // Its start, from Python's hashlib by the rule in docs/store.md.
  Array array;
};

// In the order in which they were put.
std::vector<Kept> Contents() {
  return {
      {"csr-f32", "fe33aed60b82d658", Csr(kF32, {1, 0, -3})},
      {"csr-f64", "4ce4c0673f37df72", Csr(kF64, {1, 0, -3})},
      {"csr-f16", "ae439a1d3c00f010", Csr(kF16, {1, 0, -3})},
      {"csr-bf16", "469c456de211d489", Csr(kBF16, {1, 0, -3})},
      {"csr-i8", "8804d8ce28fb3cca", Csr(kI8, {1, 0, -3})},
      {"csr-c64", "9544be7af980e1a2", Csr(kC64, {1, 2, 3, 4, 5, -6})},
      {"csr-c128", "cf6910fab240dcb1", Csr(kC128, {1, 2, 3, 4, 5, -6})},
      {"csr-empty", "0f334660e3e349ac",
       CsrArray(2, 0, Numbers(kI32, {0, 0, 0}), Numbers(kI32, {}), Values(kF64, {}))},
      {"csr-batch",
       "d07fb35784491fd6",
       {.format = Format::kCsr,
        .shape = {1, 3},
        .values = Values(kF32, {1, 2, 3}),
        .offsets = Numbers(kI32, {0, 2, 0, 1}),
        .column_indices = Numbers(kI32, {0, 2, 2}),
        .batch = 2,
        .batch_offsets = Numbers(kI32, {0, 2, 3})}},
      {"dense", "17ccee953e22e8af", {.shape = {2, 2}, .values = Values(kF64, {1, 2, 3, 4})}},
      {"dense-c64", "5c8fe1b7f9fadd65", {.shape = {1, 2}, .values = Values(kC64, {1, 2, 3, 4})}},
      {"dense-vector", "41da5c2bf1aca6d3", {.shape = {3}, .values = Values(kI64, {1, 2, 3})}},
      {"dense-batch",
       "89d533c140598202",
       {.shape = {1, 2}, .values = Values(kI32, {1, 2, 3, 4}), .batch = 2}},
      {"two-four", "255aa6f39a6f15eb",
       Packed(Format::kTwoFour, 8, Values(kF16, {1, 2, 3, 4}), 0xD8)},
      {"one-two", "1a9143089f3659d0", Packed(Format::kOneTwo, 4, Values(kF32, {1, 2}), 0xE4)},
      {"labels", "e8930d72d1177478", WithLabels(Csr(kF32, {1, 0, -3}))},
      {"labels-vector",
       "12453510248e5f06",
       {.shape = {2}, .values = Values(kF32, {1, 2}), .row_labels = Labels::OfTexts({"", "a"})}},
      {"staged", "bf2959aaf65f52ad", Csr(kF32, {1, 1, 1})},
      {"web", "bf2959aaf65f52ad", Csr(kF32, {1, 1, 1})},
      {"web", "edff9e26cb76db17", Csr(kF32, {2, 2, 2})},
      {"web", "93989298119aa800", Csr(kF32, {3, 3, 3})}};
}

class Format1 : public ::testing::Test {
 protected:
  Format1() { fs::copy(kFixture, root_, fs::copy_options::recursive); }

  Catalog Start() {
    return {Must(OpenDirectoryStore(root_)), {.clock = [this] { return now_; }}};
  }

  void ExpectWhole(absl::string_view but_for = "") {
    Catalog catalog = Start();
    for (const Kept& kept : Contents()) {
      if (kept.name == but_for) continue;
      SCOPED_TRACE(kept.name);
      const Canonical expected = Must(Canonical::From(kept.array));
      const MatrixHandle matrix = Must(catalog.Open({kept.name, kept.version}));
      EXPECT_THAT(Whole(matrix->array()), IsSameArray(Whole(expected)));
      const StoredVersion stored = Must(catalog.Describe({kept.name, kept.version})).version;
      EXPECT_TRUE(matrix->array().outline() == Outline::Of(kept.array) &&
                  stored.outline == Outline::Of(kept.array));
      EXPECT_EQ(stored.entries, kept.array.values.size());
      EXPECT_TRUE(stored.labels == LabelOutline::Of(kept.array));
      EXPECT_EQ(stored.stored_bytes, fs::file_size(root_ / "data" / stored.key));
      EXPECT_EQ(stored.created, kMade);
    }
  }

  absl::Status CollectForADay() {
    Catalog catalog = Start();
    catalog.Collect().IgnoreError();
    now_ += absl::Hours(24);
    return catalog.Collect();
  }

  // Every file, with its bytes and when it was last changed.
  std::map<fs::path, std::pair<std::string, fs::file_time_type>> Snapshot() const {
    std::map<fs::path, std::pair<std::string, fs::file_time_type>> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_)) {
      files[entry] = {entry.is_directory() ? "" : BytesOf({kI8, Must(ReadFile(entry))}),
                      entry.last_write_time()};
    }
    return files;
  }

  const ScratchDirectory scratch_;
  const fs::path root_ = scratch_.path();
  absl::Time now_ = kMade;
};

TEST_F(Format1, OpensWithEveryVersionWhole) { ExpectWhole(); }

TEST_F(Format1, OpensWithItsNamesGenerationsAndNote) {
  Catalog catalog = Start();
  EXPECT_EQ(Must(catalog.List("", "", 0)).records.size(), 19);
  const Record web = Must(catalog.Describe({"web"})).record;
  EXPECT_EQ(web.generation, 3);
  EXPECT_THAT(web.current, StartsWith("edff9e26cb76db17"));
  const auto idle_since = [](std::optional<absl::Time> time) {
    return Field(&StoredVersion::idle_since, time);
  };
  EXPECT_THAT(web.versions, ElementsAre(idle_since(kMade), idle_since({}), idle_since(kMade)));
  EXPECT_EQ(BytesOf({kI8, Must(catalog.store().ReadData(NoteKey(web.current, kTopic)))}), kNote);
  EXPECT_THAT(catalog.Open({"staged"}), Fails(reason::kVersionNotFound, "only staged"));
  EXPECT_THAT(catalog.Open({"deleted"}), Fails(reason::kNameNotFound, "deleted"));
  EXPECT_EQ(Must(catalog.Put("deleted", Sparse({{2}}), {})).generation, 3);
}

TEST_F(Format1, LosesOnlyTheDeletedVersionToTheCollector) {
  const size_t before = Must(Start().store().ListData()).size();
  ASSERT_OK(CollectForADay());
  EXPECT_EQ(Must(Start().store().ListData()).size(), before - 1);
  ExpectWhole();
}

TEST_F(Format1, ServesTheOtherVersionsWhenOneIsMissing) {
  fs::remove(root_ / "data" / Must(Start().Describe({"dense"})).version.key);
  EXPECT_THAT(Start().Open({"dense"}), Fails(reason::kStoreDamaged, "it is missing"));
  ExpectWhole(/*but_for=*/"dense");
}

TEST_F(Format1, HasAFlippedBitOrACutFoundAnywhereInEveryKindOfVersion) {
  struct OneFile : InterceptedStore {
    OneFile() : InterceptedStore(nullptr) {}
    absl::StatusOr<Buffer> ReadData(absl::string_view) override { return file; }
    Buffer file;
  } store;
  for (const Record& record : Must(Start().List("", "", 0)).records) {
    const StoredVersion& stored = record.versions.front();
    const Buffer file = Must(ReadFile(root_ / "data" / stored.key));
    const auto is_damaged = [&](const Buffer& bytes) {
      store.file = bytes;
      return absl::IsDataLoss(ReadVersion(store, stored).status());
    };
    for (int64_t at = 0; at < file.size(); ++at) {
      EXPECT_TRUE(is_damaged(file.Slice(0, at))) << record.name << " cut at " << at;
      for (const uint8_t bits : {1, 2, 4, 8, 16, 32, 64, 128, 255}) {
        // The JSON parser takes a NUL for the end of the header, whose padding means nothing.
        if (file.As<char>()[at] == ' ' && bits == ' ') continue;
        file.As<uint8_t>()[at] ^= bits;
        EXPECT_TRUE(is_damaged(file)) << record.name << " at " << at << " by " << +bits;
        file.As<uint8_t>()[at] ^= bits;
      }
    }
    EXPECT_FALSE(is_damaged(file));
  }
}

TEST_F(Format1, KeepsTheDataOfARecordWhoseKeyHasAWrongDigit) {
  const fs::path path = root_ / "names/dense.json";
  const std::string good = BytesOf({kI8, Must(ReadFile(path))});
  std::string bad = good;
  char& digit = bad[bad.find(".safetensors") - 1];
  digit = digit == '0' ? '1' : '0';
  ASSERT_OK(WriteFile(path, absl::Cord(bad)));
  EXPECT_THAT(CollectForADay(), Fails(reason::kStoreDamaged, "\"dense\""));
  ExpectWhole(/*but_for=*/"dense");
  ASSERT_OK(WriteFile(path, absl::Cord(good)));
  ExpectWhole();
}

TEST_F(Format1, IsRefusedUntouchedIfItHasLostItsNames) {
  fs::remove_all(root_ / "names");
  const auto before = Snapshot();
  EXPECT_THAT(OpenDirectoryStore(root_), Fails(reason::kStoreDamaged, "no directory \"names\""));
  EXPECT_TRUE(Snapshot() == before);
}

TEST_F(Format1, IsRefusedUntouchedOnceALaterFormatHasClaimedIt) {
  ASSERT_OK(WriteFile(root_ / "sparsewire-format", absl::Cord("1000\n")));
  const auto before = Snapshot();
  EXPECT_THAT(OpenDirectoryStore(root_), Fails(reason::kStoreTooNew, "format is 1000"));
  EXPECT_TRUE(Snapshot() == before);
}

using Format1InABucket = InBucket;

TEST_F(Format1InABucket, OpensOnceCopiedThereAndAgainOnceCopiedBack) {
  const auto expect_versions = [](Catalog& catalog) {
    for (const Kept& kept : Contents()) {
      EXPECT_THAT(Whole(Must(catalog.Open({kept.name, kept.version}))->array()),
                  IsSameArray(Whole(Must(Canonical::From(kept.array)))));
    }
  };
  for (const fs::path& file : fs::recursive_directory_iterator(kFixture)) {
    if (fs::is_directory(file)) continue;
    ASSERT_OK(s3::WriteObject(*client_,
                              settings_.prefix + file.lexically_relative(kFixture).native(),
                              absl::Cord(BytesOf({kI8, Must(ReadFile(file))}))));
  }
  Catalog in_bucket(Must(OpenS3Store(settings_)), {});
  expect_versions(in_bucket);
  ASSERT_OK(in_bucket.Put("added", Sparse({{7}}), {}));

  for (const auto& [file, bytes] : Objects()) {
    fs::create_directories((scratch_.path() / file).parent_path());
    ASSERT_OK(WriteFile(scratch_.path() / file, absl::Cord(bytes)));
  }
  Catalog in_directory(Must(OpenDirectoryStore(scratch_.path())), {});
  expect_versions(in_directory);
  EXPECT_OK(in_directory.Open({"added"}));
  EXPECT_EQ(Must(in_directory.List("", "", 0)).records.size(), 20);
}

}  // namespace
}  // namespace sparsewire
