// What every kind of store must do, alone and under records, version files and the collector.

#include "server/store/store.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <latch>
#include <random>
#include <set>
#include <stdexcept>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/io/safetensors.h"
#include "core/name.h"
#include "server/store/collector.h"
#include "server/store/directory_store.h"
#include "server/store/notes.h"
#include "server/store/quota.h"
#include "server/store/record.h"
#include "server/store/s3/s3_store.h"
#include "server/store/sha256.h"
#include "server/store/version_file.h"
#include "tests/server/store/intercepted_store.h"
#include "tests/server/store/list_names.h"
#include "tests/server/store/shared_bucket.h"
#include "tests/support/matrices.h"
#include "tests/support/same_array.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

constexpr absl::Duration kGrace = absl::Minutes(10);

struct StoreKind {
  const char* name;
  // Calls with one scratch directory open one store, which starts empty.
  absl::StatusOr<std::unique_ptr<Store>> (*open)(const std::filesystem::path& scratch);
};

auto OpenDirectory(const std::filesystem::path& scratch) { return OpenDirectoryStore(scratch); }

auto OpenBucket(const std::filesystem::path& scratch) {
  return OpenS3Store(SharedBucket(scratch.filename()));
}

auto OpenWithQuota(const std::filesystem::path& scratch) {
  return WithQuota(Must(OpenDirectory(scratch)), {.bytes = kGiB});
}

CanonicalCsr Example(DType dtype = DType::kF32) { return Sparse({{1, 0, 2}, {0, 0, 3}}, dtype); }

class AnyStore : public ::testing::TestWithParam<StoreKind> {
 protected:
  void SetUp() override {
    if (GetParam().open == OpenBucket) REQUIRE_PROGRAM("minio");
    store_.Wrap(Open());
  }

  std::unique_ptr<Store> Open() { return Must(GetParam().open(scratch_.path())); }

  void SetRecord(absl::string_view name, absl::string_view text) {
    const std::optional<Store::TaggedText> old = Must(store_.ReadRecord(name));
    ASSERT_TRUE(Must(store_.SwapRecord(name, old ? std::optional(old->tag) : std::nullopt, text)));
  }

  std::string Data(absl::string_view key) {
    const Buffer bytes = Must(store_.ReadData(key));
    return {bytes.As<char>().begin(), bytes.As<char>().end()};
  }

  StoredVersion Write(const Canonical& array) {
    return Must(WriteVersion(store_, array, VersionOf(array), now_));
  }

  static Record Listing(const StoredVersion& stored) {
    return {"web", 1, stored.version, {stored}};
  }

  absl::Status CollectAfter(absl::Duration wait) {
    now_ += wait;
    return collector_.Run([](const Record&) {});
  }

  const ScratchDirectory scratch_;
  InterceptedStore store_{nullptr};
  absl::Time now_ = absl::FromUnixNanos(1'700'000'000'123'456'789);
  Collector collector_{store_, kGrace, [this] { return now_; }};
};

INSTANTIATE_TEST_SUITE_P(Kinds, AnyStore,
                         ::testing::Values(StoreKind{"Directory", OpenDirectory},
                                           StoreKind{"WithQuota", OpenWithQuota},
                                           StoreKind{"S3", OpenBucket}),
                         [](const auto& kind) { return kind.param.name; });

TEST_P(AnyStore, CreatesARecordOnlyOnce) {
  EXPECT_FALSE(Must(store_.ReadRecord("web")).has_value());
  EXPECT_TRUE(Must(store_.SwapRecord("web", std::nullopt, "one")));
  EXPECT_FALSE(Must(store_.SwapRecord("web", std::nullopt, "two")));
  EXPECT_EQ(Must(Open()->ReadRecord("web"))->text, "one");
}

TEST_P(AnyStore, SwapsARecordOnlyAgainstItsPresentTag) {
  SetRecord("web", "one");
  const std::string tag = Must(store_.ReadRecord("web"))->tag;
  EXPECT_TRUE(Must(store_.SwapRecord("web", tag, "two")));
  EXPECT_FALSE(Must(store_.SwapRecord("web", tag, "three")));
  EXPECT_EQ(Must(store_.ReadRecord("web"))->text, "two");
  EXPECT_FALSE(Must(store_.SwapRecord("missing", tag, "three")));
  EXPECT_FALSE(Must(store_.ReadRecord("missing")).has_value());
}

TEST_P(AnyStore, LetsOneOfSeveralRacingWritersCreateARecord) {
  constexpr int kWriters = 6;
  std::atomic<int> winners = 0;
  std::latch opened(kWriters);
  const auto create = [&](const std::string& text) {
    const std::unique_ptr<Store> store = Open();
    opened.arrive_and_wait();
    const bool won = Must(store->SwapRecord("web", std::nullopt, text));
    EXPECT_EQ(Must(store->ReadRecord("web"))->text == text, won);
    winners += won ? 1 : 0;
  };
  std::vector<std::jthread> writers(kWriters);
  for (int i = 0; i < kWriters; ++i) writers[i] = std::jthread(create, absl::StrCat(i));
  writers.clear();
  EXPECT_EQ(winners, 1);
}

TEST_P(AnyStore, LosesNoSwapAmongRacingWriters) {
  constexpr int kWriters = 4;
  constexpr int kSwapsEach = 10;
  SetRecord("tally", "");
  const auto write = [&] {
    const std::unique_ptr<Store> store = Open();
    for (int swaps = 0; swaps < kSwapsEach;) {
      const Store::TaggedText seen = *Must(store->ReadRecord("tally"));
      if (Must(store->SwapRecord("tally", seen.tag, seen.text + "|"))) ++swaps;
    }
  };
  std::vector<std::jthread> writers(kWriters);
  for (std::jthread& writer : writers) writer = std::jthread(write);
  writers.clear();
  EXPECT_EQ(Must(store_.ReadRecord("tally"))->text.size(), kWriters * kSwapsEach);
}

TEST_P(AnyStore, ListsNamesInByteOrderByPrefixAndPage) {
  for (const char* name : {"b", "a.json", "a-1", "a", "B", "a0"}) SetRecord(name, "");
  EXPECT_THAT(Must(ListNames(store_)), ElementsAre("B", "a", "a-1", "a.json", "a0", "b"));
  EXPECT_THAT(Must(ListNames(store_, "a", "", 2)), ElementsAre("a", "a-1"));
  EXPECT_THAT(Must(ListNames(store_, "a", "a-1")), ElementsAre("a.json", "a0"));
  EXPECT_THAT(Must(ListNames(store_, "c")), IsEmpty());
}

// More than a bucket's first page, where "a.json" comes long after "a-.json".
TEST_P(AnyStore, ScansNamesThatBeginWithEachOtherInByteOrder) {
  std::mt19937 random(1);
  std::set<std::string> names = {"a", "a-", "a--"};
  while (names.size() < 200) {
    std::string name = *std::next(names.begin(), random() % names.size());
    names.insert(name + std::array{"-", "-", "-", ".", "0", ".json"}[random() % 6]);
  }
  ASSERT_GT(std::distance(names.find("a-"), names.lower_bound("a.")), 128);
  for (const std::string& name : names) SetRecord(name, name);
  const std::unique_ptr<Store> store = Open();
  for (const char* prefix : {"", "a", "a-"}) {
    for (const char* after : {"", "a", "a--", "a-."}) {
      std::vector<std::string> expected;
      std::ranges::copy_if(names, std::back_inserter(expected), [&](const std::string& name) {
        return absl::StartsWith(name, prefix) && name > after;
      });
      std::vector<std::string> texts;
      ASSERT_OK(store->ScanRecords(prefix, after, [&](absl::string_view, const auto& found) {
        texts.push_back(Must(found)->text);
        return true;
      }));
      EXPECT_EQ(texts, expected) << prefix << " after " << after;
      expected.resize(std::min<size_t>(expected.size(), 3));
      EXPECT_EQ(Must(ListNames(*store, prefix, after, 3)), expected);
    }
  }
}

TEST_P(AnyStore, KeepsDataUntilItIsRemoved) {
  const std::string bytes("a\0b", 3);
  ASSERT_OK(store_.WriteData("one", absl::Cord(bytes)));
  ASSERT_OK(store_.WriteData("two", absl::Cord()));
  EXPECT_EQ(Data("one"), bytes);
  EXPECT_THAT(Must(Open()->ListData()), UnorderedElementsAre("one", "two"));
  EXPECT_OK(store_.RemoveData("one"));
  EXPECT_OK(store_.RemoveData("one"));
  EXPECT_THAT(store_.ReadData("one"), Fails(reason::kStoreDamaged, "missing"));
  EXPECT_THAT(Must(store_.ListData()), ElementsAre("two"));
}

TEST_P(AnyStore, TellsTheSizeOfExactlyOneKey) {
  ASSERT_OK(store_.WriteData("key.bak", absl::Cord("four")));
  EXPECT_EQ(Must(store_.SizeOfData("key")), std::nullopt);
  EXPECT_EQ(Must(store_.SizeOfData("other")), std::nullopt);
  for (const std::string bytes : {"", "abc"}) {
    ASSERT_OK(store_.WriteData("key", absl::Cord(bytes)));
    EXPECT_EQ(Must(store_.SizeOfData("key")), std::ssize(bytes));
  }
}

TEST_P(AnyStore, ReadsBackEveryFieldOfARecord) {
  Record record = Listing(Write(Example()));
  record.generation = int64_t{1} << 60;
  record.versions.push_back(Write(Example(DType::kF64)));
  record.versions.back().idle_since = now_ + absl::Nanoseconds(1);
  SetRecord("web", EncodeRecord(record));
  EXPECT_EQ(Must(ReadRecord(store_, "web")).record, record);
}

TEST_P(AnyStore, NamesWhatIsWrongWithARecord) {
  const std::string good = EncodeRecord(Listing(Write(Example())));
  for (const auto& [from, to, text] : std::vector<std::array<const char*, 3>>{
           {"{", "\xff", "JSON"},
           {"\"entries\"", "\"entrees\"", "entries"},
           {"\"generation\": 1", "\"generation\": \"1\"", "JSON"},
           {"\"generation\": 1", "\"generation\": 0", "generation is 0"},
           {"\"current\": \"", "\"current\": \"0", "current version"},
           {"\"key\": \"", "\"key\": \"../", "is not a key"},
           {"f32", "f33", "\"f33\" is not a dtype"},
           {"2023-", "2023/", "is not a time"}}) {
    SetRecord("web", absl::StrReplaceAll(good, {{from, to}}));
    EXPECT_THAT(ReadRecord(store_, "web"), Fails(reason::kStoreDamaged, text)) << to;
  }
  SetRecord("web", R"({"format": 2})");
  EXPECT_THAT(ReadRecord(store_, "web"), Fails(reason::kStoreTooNew, "record of \"web\""));
}

TEST_P(AnyStore, RefusesTheRecordOfAnotherName) {
  const std::string text = EncodeRecord(Listing(Write(Example())));
  SetRecord("Web", text);
  EXPECT_THAT(ReadRecord(store_, "Web"),
              Fails(reason::kStoreDamaged, "belongs to \"web\", not \"Web\""));
  SetRecord("Web", absl::StrReplaceAll(text, {{"\"web\"", "\"Web\""}}));
  EXPECT_THAT(ReadRecord(store_, "Web"), Fails(reason::kStoreDamaged, "checksum"));
}

TEST_P(AnyStore, NeverMisreadsARecordWithAFlippedBitOrACut) {
  const Record record = Listing(Write(Example()));
  const std::string good = EncodeRecord(record);
  for (size_t bit = 0; bit < 8 * good.size(); ++bit) {
    std::string flipped = good;
    flipped[bit / 8] ^= static_cast<char>(1 << bit % 8);
    EXPECT_EQ(DecodeRecord("web", flipped).value_or(record), record) << flipped;
    if (bit < good.size() - 1) {
      EXPECT_THAT(DecodeRecord("web", good.substr(0, bit)), Fails(reason::kStoreDamaged, "JSON"));
    }
  }
}

TEST_P(AnyStore, ReadsARecordThatWasMendedByHandOnceItsChecksumIsTakenOut) {
  const std::string mended = absl::StrReplaceAll(EncodeRecord(Listing(Write(Example()))),
                                                 {{"\"generation\": 1", "\"generation\": 7"}});
  EXPECT_THAT(DecodeRecord("web", mended), Fails(reason::kStoreDamaged, "checksum"));
  EXPECT_EQ(Must(DecodeRecord("web", mended.substr(0, mended.rfind(',')) + "}")).generation, 7);
}

TEST(Sha256, GivesTheHashOrNothing) {
  ASSERT_EQ(EVP_set_default_properties(nullptr, "provider=none"), 1);
  EXPECT_THROW(ShortHash("abc"), std::runtime_error);
  ASSERT_EQ(EVP_set_default_properties(nullptr, ""), 1);
  EXPECT_EQ(ShortHash("abc"), "ba7816bf8f01cfea");
}

TEST(VersionOf, IsTheDocumentedHash) {
  EXPECT_EQ(VersionOf(Example()),
            "86061fbe467f0c5f2fe856b5fa463957bd41142044e544bbfd3f2d556db37e6a");
}

TEST(VersionOf, DependsOnTheCanonicalFormAndNothingElse) {
  const auto version = [](const Array& array) {
    return VersionOf(Must(CanonicalCsr::From(array)));
  };
  const std::string base = version(Coo(2, 2, {{0, 0, 0.0}, {1, 1, 3}}));
  EXPECT_EQ(version(Coo(2, 2, {{1, 1, 1}, {0, 0, 0.0}, {1, 1, 2}})), base);
  EXPECT_NE(version(Coo(2, 3, {{0, 0, 0.0}, {1, 1, 3}})), base);
  EXPECT_NE(version(Coo(2, 2, {{0, 0, -0.0}, {1, 1, 3}})), base);
  EXPECT_NE(version(Coo(2, 2, {{1, 1, 3}})), base);
  EXPECT_NE(version(Coo(2, 2, {}, DType::kF32)), version(Coo(2, 2, {}, DType::kF64)));
}

TEST_P(AnyStore, ReadsBackArraysOfEveryFormShapeAndDTypeEachAsAVersionOfItsOwn) {
  std::vector<Canonical> arrays;
  for (const DType dtype : kDTypes) {
    for (const auto& [rows, columns] :
         {std::pair<int64_t, int64_t>(0, 0), {0, 5}, {6, 0}, {2, 1}, {38, 91}}) {
      Array dense = RandomDense(Layout::RowMajor(rows, columns), dtype, 1).Packed().array();
      arrays.push_back(Must(Canonical::From(dense)));
      if (columns == 1)
        arrays.push_back(Must(Canonical::From({.shape = {rows}, .values = dense.values})));
      dense.shape[0] /= 2;
      dense.batch = 2;
      arrays.push_back(Must(Canonical::From(dense)));
      if (!IsValue(dtype)) continue;
      const CanonicalCsr csr = RandomCsr(
          rows, columns, [](int64_t row) { return row % 7; }, dtype, 1);
      arrays.emplace_back(csr);
      arrays.emplace_back(Outline::Of(dense), csr);
    }
  }
  std::set<std::string> versions;
  for (const Canonical& array : arrays) {
    const StoredVersion stored = Write(array);
    const Canonical read = Must(ReadVersion(store_, stored));
    EXPECT_THAT(read.parts(), IsSameArray(array.parts()));
    EXPECT_TRUE(read.outline() == array.outline() && stored.outline == array.outline());
    EXPECT_EQ(stored.stored_bytes, Data(stored.key).size());
    EXPECT_TRUE(versions.insert(stored.version).second);
  }
}

TEST_P(AnyStore, HoldsAVersionAsPlainSafetensorsUnderANewKeyEachTime) {
  const StoredVersion stored = Write(Example());
  EXPECT_NE(Write(Example()).key, stored.key);
  const Safetensors file = Must(ParseSafetensors(Must(store_.ReadData(stored.key))));
  EXPECT_THAT(file.metadata, ElementsAre(Pair("sparsewire_format", "1")));
  EXPECT_THAT(ToDoubles(file.tensors.at("shape").elements), ElementsAre(2, 3));
  EXPECT_THAT(ToDoubles(file.tensors.at("offsets").elements), ElementsAre(0, 2, 3));
  EXPECT_THAT(ToDoubles(file.tensors.at("column_indices").elements), ElementsAre(0, 2, 2));
  EXPECT_THAT(ToDoubles(file.tensors.at("values").elements), ElementsAre(1, 2, 3));
}

TEST_P(AnyStore, LosesDataToTheCollectorAGracePeriodAfterItIsFirstSeenUnlisted) {
  const StoredVersion listed = Write(Example());
  SetRecord("web", EncodeRecord(Listing(listed)));
  const StoredVersion orphan = Write(Example());
  ASSERT_OK(CollectAfter(absl::Hours(5)));
  ASSERT_OK(CollectAfter(kGrace - absl::Seconds(1)));
  EXPECT_THAT(Must(store_.ListData()), UnorderedElementsAre(listed.key, orphan.key));
  ASSERT_OK(CollectAfter(absl::Seconds(1)));
  EXPECT_THAT(Must(store_.ListData()), ElementsAre(listed.key));
}

TEST_P(AnyStore, LosesNoOtherKindOfFileToTheCollector) {
  const StoredVersion orphan = Write(Example());
  const std::vector<std::string> others = {"README.txt",
                                           "mine.safetensors",
                                           "my.note.json",
                                           orphan.key + ".bak",
                                           orphan.version + "-0123.plan",
                                           orphan.version + "-old.note.json"};
  for (const std::string& key : others) ASSERT_OK(store_.WriteData(key, absl::Cord("text")));
  for (int pass = 0; pass < 2; ++pass) ASSERT_OK(CollectAfter(kGrace));
  EXPECT_THAT(Must(store_.ListData()), ::testing::UnorderedElementsAreArray(others));
}

TEST_P(AnyStore, KeepsTheLatestNoteForAsLongAsItsVersion) {
  const StoredVersion stored = Write(Example());
  SetRecord("web", EncodeRecord(Listing(stored)));
  const std::string key = NoteKey(stored.version, "any/../text");
  EXPECT_NE(key, NoteKey(stored.version, "another"));
  for (const char* text : {"old", "new"}) ASSERT_OK(store_.WriteData(key, absl::Cord(text)));
  for (int pass = 0; pass < 2; ++pass) ASSERT_OK(CollectAfter(kGrace));
  EXPECT_EQ(Data(key), "new");
  SetRecord("web", EncodeRecord({"web", 2}));
  for (int pass = 0; pass < 2; ++pass) ASSERT_OK(CollectAfter(kGrace));
  EXPECT_THAT(Must(store_.ListData()), IsEmpty());
}

TEST_P(AnyStore, KeepsDataOfManyMegabytesWhole) {
  std::string bytes(33 * kMiB + 1, 0);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i % 251);
  ASSERT_OK(store_.WriteData("key", absl::MakeCordFromExternal(bytes, [] {})));
  EXPECT_TRUE(Data("key") == bytes);
}

TEST(EarlyHash, ReadsOnlyWhatHasArrivedAndGivesTheVersion) {
  const CanonicalCsr a = Example();
  const std::string version = VersionOf(a);
  EarlyHash hash(a.array());
  // The last value has not come yet.
  float& last = a.values().buffer().As<float>().back();
  const float value = std::exchange(last, -1);
  const auto but_the_last = [&](const Elements& part) {
    return part.bytes() - (part.dtype() == DType::kF32 ? 4 : 0);
  };
  ASSERT_TRUE(hash.Notice(but_the_last));
  hash.CatchUp();
  EXPECT_FALSE(hash.Notice(but_the_last));
  last = value;
  a.values().buffer().As<float>().front() = -1;  // It must not be read again.
  EXPECT_EQ(hash.Finish(a), version);
}

TEST(EarlyHash, StartsOverForAnArrayThatWasNotCanonical) {
  const auto indices = [](const std::vector<double>& numbers) {
    return Numbers(DType::kI32, numbers);
  };
  for (const Array& array :
       {CsrArray(2, 3, indices({0, 2, 3}), indices({2, 0, 2}), Numbers(DType::kF32, {2, 1, 3})),
        Coo(2, 3, {{0, 0, 1}, {0, 2, 2}, {1, 2, 3}}, DType::kF32)}) {
    EarlyHash hash(array);
    if (hash.Notice([](const Elements& part) { return part.bytes(); })) hash.CatchUp();
    EXPECT_EQ(hash.Finish(Must(Canonical::From(array))), VersionOf(Example()));
  }
}

TEST_P(AnyStore, GetsANewGracePeriodForDataThatWasListedMeanwhile) {
  const StoredVersion stored = Write(Example());
  ASSERT_OK(CollectAfter(kGrace));
  SetRecord("web", EncodeRecord(Listing(stored)));
  ASSERT_OK(CollectAfter(kGrace));
  SetRecord("web", EncodeRecord({"web", 2}));
  ASSERT_OK(CollectAfter(kGrace));
  EXPECT_THAT(Must(store_.ListData()), ElementsAre(stored.key));
}

TEST_P(AnyStore, LosesNothingToTheCollectorWhileARecordIsUnreadable) {
  const StoredVersion orphan = Write(Example());
  ASSERT_OK(CollectAfter(kGrace));
  SetRecord("web", "{");
  EXPECT_THAT(CollectAfter(kGrace), Fails(reason::kStoreDamaged, "\"web\""));
  SetRecord("web", EncodeRecord({"web", 2}));
  for (const char* method : {"ScanRecords", "ReadRecord"}) {
    store_.before = Failing(method);
    EXPECT_THAT(CollectAfter(kGrace), Fails(reason::kStoreFailure, "injected"));
  }
  EXPECT_THAT(Must(store_.ListData()), ElementsAre(orphan.key));
}

TEST_P(AnyStore, KeepsDataThatASwapListsOnlyWellAfterAnOutage) {
  const StoredVersion stored = Write(Example());
  ASSERT_OK(CollectAfter(absl::Seconds(1)));
  store_.before = Failing("MeasureData");
  EXPECT_THAT(CollectAfter(2 * kGrace), Fails(reason::kStoreFailure, "injected"));
  store_.before = nullptr;
  ASSERT_OK(CollectAfter(absl::Seconds(1)));
  SetRecord("web", EncodeRecord(Listing(stored)));
  ASSERT_OK(CollectAfter(kGrace));
  EXPECT_THAT(Must(store_.ListData()), ElementsAre(stored.key));
}

TEST_P(AnyStore, HasTheRecordsBeyondADamagedOneObserved) {
  SetRecord("a", "{");
  SetRecord("web", EncodeRecord(Listing(Write(Example()))));
  std::vector<std::string> observed;
  EXPECT_THAT(collector_.Run([&](const Record& record) { observed.push_back(record.name); }),
              Fails(reason::kStoreDamaged, "\"a\""));
  EXPECT_THAT(observed, ElementsAre("web"));
}

TEST_P(AnyStore, LosesOnlyTheTombstonesOfTemporaryNamesToTheCollector) {
  const auto temporary = [](char digit) { return "tmp-" + std::string(kTemporaryDigits, digit); };
  Record live = Listing(Write(Example()));
  live.name = temporary('0');
  for (const std::string& name : {temporary('0'), temporary('1'), std::string("web")}) {
    SetRecord(name, EncodeRecord({name, 2}));
  }
  store_.before = AtNext("RemoveRecord", [&] { SetRecord(live.name, EncodeRecord(live)); });
  ASSERT_OK(CollectAfter(kGrace));
  EXPECT_THAT(Must(ListNames(store_)), ElementsAre(temporary('0'), "web"));
}

TEST_P(AnyStore, KeepsDataThatIsListedDuringASlowScan) {
  const StoredVersion stored = Write(Example());
  ASSERT_OK(CollectAfter(kGrace));
  store_.after = AtNext("ScanRecords", [&] {
    SetRecord("web", EncodeRecord(Listing(stored)));
    now_ += 2 * kGrace;
  });
  ASSERT_OK(CollectAfter(absl::Seconds(1)));
  EXPECT_THAT(Must(store_.ListData()), ElementsAre(stored.key));
}

}  // namespace
}  // namespace sparsewire
