// Names and versions.

#include <algorithm>
#include <thread>

#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

class Catalog : public ServerTest {
 protected:
  // Makes "a" the 1 x 1 matrix that holds `value`.
  absl::StatusOr<Matrix> Put(double value, const PutOptions& options = {}) const {
    return client_.Put("a", Diagonal({value}), options);
  }

  absl::StatusOr<double> ValueOf(const std::string& reference) const {
    ASSIGN_OR_RETURN(const Matrix a, client_.Open(reference));
    double value = 0;
    RETURN_IF_ERROR(a.Multiply(Vector{1}, std::span(&value, 1)).status());
    return value;
  }

  int64_t Generation() const { return Must(a_.Describe()).name.generation; }

  const Matrix a_ = Must(client_.Open("a"));
};

TEST_F(Catalog, GivesBackSortedRowsWithDuplicatesAddedAndZerosKept) {
  const Array got = Must(
      Must(client_.Put("a", Coo(3, 4, {{2, 3, 1}, {0, 2, 0}, {2, 1, 2}, {2, 3, 4}}, DType::kF32)))
          .Get());
  EXPECT_EQ(got.format, Format::kCsr);
  EXPECT_EQ(got.dtype(), DType::kF32);
  EXPECT_THAT(got.shape, ElementsAre(3, 4));
  EXPECT_THAT(ToDoubles(got.offsets), ElementsAre(0, 1, 1, 3));
  EXPECT_THAT(ToDoubles(got.column_indices), ElementsAre(2, 1, 3));
  EXPECT_THAT(ToDoubles(got.values), ElementsAre(0, 2, 5));
}

TEST_F(Catalog, TakesAViewOfColumns) {
  const std::vector<int64_t> offsets = {0, 1, 1, 3};
  const std::vector<int64_t> rows = {1, 1, 0};
  const Vector values = {4, 5, 6};
  const Array view = CscView(2, 3, offsets, rows, values);
  EXPECT_TRUE(view.values.borrowed());
  EXPECT_EQ(Must(client_.Put("a", view)).version(),
            Must(client_.Put("b", Sparse({{0, 0, 6}, {4, 0, 5}}).array())).version());
}

TEST_F(Catalog, TellsEachWriterTheGenerationForItsNextWrite) {
  const Matrix first = Must(client_.Put("a", Diagonal({1, 2})));
  const Matrix second = Must(client_.ConvertInto("a", first, {.dtype = DType::kF32},
                                                 {.if_generation = first.generation()}));
  EXPECT_EQ(second.generation(), Must(second.Describe()).name.generation);
  EXPECT_THAT(client_.Put("a", Diagonal({3}), {.if_generation = first.generation()}),
              Fails(reason::kGenerationMismatch, ""));
  EXPECT_EQ(Must(second.Pin()).generation(), std::nullopt);
  EXPECT_EQ(Must(client_.Open("a")).generation(), std::nullopt);
}

TEST_F(Catalog, GivesBackAMatrixWithNoEntries) {
  for (int64_t rows : {0, 2}) {
    const Array got = Must(Must(client_.Put("a", Coo(rows, 3, {}))).Get());
    EXPECT_THAT(got.shape, ElementsAre(rows, 3));
    EXPECT_EQ(got.dtype(), DType::kF64);
    EXPECT_EQ(ToDoubles(got.offsets), Vector(rows + 1, 0));
  }
}

TEST_F(Catalog, MovesAMatrixOfManyMessagesBothWays) {
  const CanonicalCsr a = Ragged(60'000, 50'000, DType::kF64);
  std::vector<int64_t> steps;
  const Progress record = [&](int64_t done, int64_t total) {
    EXPECT_EQ(total, a.bytes());
    steps.push_back(done);
  };
  const auto expect_steps_to_the_end = [&] {
    ASSERT_GT(steps.size(), 4);
    EXPECT_TRUE(std::ranges::is_sorted(steps));
    EXPECT_EQ(steps.back(), a.bytes());
    steps.clear();
  };
  const Array borrowed =
      CsrView(a.rows(), a.columns(), a.offsets(), a.column_indices(), a.values().As<double>());
  const Matrix stored = Must(client_.Put("a", borrowed, {.progress = record}));
  expect_steps_to_the_end();
  const Array got = Must(stored.Get({.progress = record}));
  expect_steps_to_the_end();
  for (auto part : {&Array::offsets, &Array::column_indices, &Array::values}) {
    EXPECT_TRUE(ToDoubles(got.*part) == ToDoubles(a.array().*part));
  }
}

TEST_F(Catalog, NamesAVersionByItsContentAlone) {
  const auto version = [&](const Array& a) { return Must(client_.Put("a", a)).version(); };
  const std::string first = version(Sparse({{0, 3}, {4, 0}}).array());
  EXPECT_THAT(first, testing::MatchesRegex("[0-9a-f]{64}"));
  EXPECT_EQ(version(Coo(2, 2, {{1, 0, 4}, {0, 1, 1}, {0, 1, 2}})), first);
  EXPECT_NE(version(Coo(2, 3, {{1, 0, 4}, {0, 1, 3}})), first);
  EXPECT_NE(version(Sparse({{0, 3}, {4, 0}}, DType::kF32).array()), first);
}

TEST_F(Catalog, DescribesAMatrixAndThePlanThatServesIt) {
  const Matrix old = Must(Put(1));
  const Matrix stored = Must(client_.Put("a", Coo(2, 3, {{0, 1, 5}, {1, 2, 6}}, DType::kF32)));
  ASSERT_OK(Times(a_, {1, 1}, {.op = Op::kTranspose}));
  const Description description = Must(a_.Describe());
  EXPECT_EQ(description.name.name, "a");
  EXPECT_EQ(description.name.current, stored.version());
  EXPECT_THAT(description.name.versions,
              ElementsAre(Field(&VersionInfo::version, old.version()),
                          Field(&VersionInfo::version, stored.version())));
  EXPECT_THAT(description.version,
              testing::FieldsAre(stored.version(), Format::kCsr, DType::kF32, ElementsAre(2, 3),
                                 std::nullopt, 2, 3, 2, testing::Gt(0), testing::Gt(absl::Time()),
                                 LabelKind::kNone, LabelKind::kNone));
  EXPECT_GT(description.resident_bytes, 0);
  EXPECT_THAT(description.plans, testing::Contains(Field(&PlanInfo::op, Op::kTranspose)));
  EXPECT_EQ(Must(old.Describe()).version.version, old.version());
}

TEST_F(Catalog, HoldsAPinWhileTheNameMovesOn) {
  const Matrix first = Must(Put(1));
  const Matrix pinned = Must(a_.Pin());
  ASSERT_OK(Put(2));
  EXPECT_EQ(pinned.version(), first.version());
  EXPECT_THAT(Must(Times(pinned, {1})), ElementsAre(1));
  EXPECT_THAT(ToDoubles(Must(pinned.Get()).values), ElementsAre(1));
  EXPECT_EQ(Must(ValueOf("a@" + first.version().substr(0, 12))), 1);
  EXPECT_EQ(Must(ValueOf("a")), 2);
  EXPECT_THAT(ValueOf("a@0123456789ab"), Fails(reason::kVersionNotFound, "0123456789ab"));
}

TEST_F(Catalog, MovesTheNameToAStagedVersionOnlyOnPromote) {
  const std::string first = "a@" + Must(Put(1)).version();
  const Matrix staged = Must(Put(2, {.stage = true}));
  EXPECT_EQ(Must(ValueOf("a")), 1);
  EXPECT_THAT(Must(Times(staged, {1})), ElementsAre(2));
  EXPECT_EQ(Must(client_.Promote("a@" + staged.version())).current, staged.version());
  EXPECT_EQ(Must(ValueOf("a")), 2);
  ASSERT_OK(client_.Promote(first));
  EXPECT_THAT(client_.Promote("a@0123456789ab"), Fails(reason::kVersionNotFound, "0123456789ab"));
  EXPECT_EQ(Must(ValueOf("a")), 1);
}

TEST_F(Catalog, ServesNothingUnderANameThatHasOnlyStagedVersions) {
  const Matrix staged = Must(Put(1, {.stage = true}));
  EXPECT_EQ(ValueOf("a").status().code(), absl::StatusCode::kNotFound);
  EXPECT_THAT(a_.Pin(), Fails(reason::kVersionNotFound, "staged"));
  EXPECT_EQ(Must(a_.Describe()).version.version, staged.version());
}

TEST_F(Catalog, RefusesEveryWriteFromAStaleGeneration) {
  const std::string first = "a@" + Must(Put(1, {.if_generation = 0})).version();
  const int64_t stale = Generation();
  ASSERT_OK(Put(2, {.if_generation = stale}));
  const int64_t current = Generation();
  const auto mismatch = Fails(reason::kGenerationMismatch, absl::StrCat(current));
  EXPECT_THAT(Put(3, {.if_generation = 0}), mismatch);
  EXPECT_THAT(Put(3, {.stage = true, .if_generation = stale}), mismatch);
  EXPECT_THAT(client_.Promote(first, {.if_generation = stale}), mismatch);
  EXPECT_THAT(client_.Delete("a", {.if_generation = stale}), mismatch);
  EXPECT_EQ(Generation(), current);
  EXPECT_EQ(Must(ValueOf("a")), 2);
  const NameInfo promoted = Must(client_.Promote(first, {.if_generation = current}));
  EXPECT_OK(client_.Delete("a", {.if_generation = promoted.generation}));
}

TEST_F(Catalog, LetsOneOfManyRacingWritersWin) {
  ASSERT_OK(Put(-1));
  const int64_t generation = Generation();
  std::vector<absl::Status> results(8);
  {
    std::vector<std::jthread> writers(results.size());
    for (int i = 0; i < 8; ++i) {
      writers[i] =
          std::jthread([&, i] { results[i] = Put(i, {.if_generation = generation}).status(); });
    }
  }
  EXPECT_EQ(std::ranges::count_if(results, absl::IsAborted), 7);
  EXPECT_OK(results.at(static_cast<size_t>(Must(ValueOf("a")))));
}

TEST_F(Catalog, DeletesANameWithAllItsVersionsAndNeverReusesAGeneration) {
  const Matrix pinned = Must(Put(1));
  ASSERT_OK(client_.Put("twin", Diagonal({1})));
  ASSERT_OK(ValueOf("a"));
  const int64_t before = Generation();
  ASSERT_OK(client_.Delete("a"));
  const auto gone = Fails(reason::kNameNotFound, "\"a\"");
  EXPECT_THAT(ValueOf("a"), gone);
  EXPECT_THAT(ValueOf("a@" + pinned.version()), gone);
  EXPECT_THAT(pinned.Get(), gone);
  EXPECT_THAT(a_.Describe(), gone);
  EXPECT_THAT(client_.Delete("a"), gone);
  EXPECT_EQ(Must(ValueOf("twin")), 1);
  ASSERT_OK(Put(2, {.if_generation = 0}));
  EXPECT_GT(Generation(), before);
}

TEST_F(Catalog, KeepsWhatItHadWhenAPutIsRefused) {
  ASSERT_OK(Put(1));
  const int64_t generation = Generation();
  EXPECT_THAT(client_.Put("a", Coo(1, 1, {{0, 1, 5}})), Fails(reason::kIndexOutOfRange, "is 1"));
  EXPECT_THAT(client_.Put("a", Coo(-1, 1, {})), Fails(reason::kInvalidShape, "shape[0] is -1"));
  EXPECT_THAT(client_.Put("a", Coo(1, kMaxExtent + 1, {})), Fails(reason::kTooLarge, "shape[1]"));
  EXPECT_THAT(client_.Put("a", Diagonal({1}, DType::kI32)), Fails(reason::kDTypeMismatch, "i32"));
  EXPECT_EQ(Generation(), generation);
  EXPECT_EQ(Must(ValueOf("a")), 1);
}

TEST_F(Catalog, ListsNamesInByteOrder) {
  const std::vector<std::string> names = {"Z",      "m",      "m-",
                                          "m.0999", "m.1000", std::string(128, 'z')};
  for (const std::string& name : names) ASSERT_OK(client_.Put(name, Diagonal({1})));
  const auto listed = [&](const char* prefix) {
    std::vector<std::string> found;
    for (const NameInfo& info : Must(client_.List(prefix))) found.push_back(info.name);
    return found;
  };
  EXPECT_EQ(listed(""), names);
  EXPECT_THAT(listed("m.1"), ElementsAre("m.1000"));
  EXPECT_THAT(listed("n"), IsEmpty());
}

}  // namespace
}  // namespace sparsewire
