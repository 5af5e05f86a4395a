#include "server/catalog/transitions.h"

#include "core/name.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

constexpr absl::Duration kGrace = absl::Minutes(10);

absl::Time Minute(int minute) { return absl::UnixEpoch() + absl::Minutes(minute); }

std::string Version(char digit) { return std::string(kVersionDigits, digit); }

Record Put(const Record& record, char digit, int minute, bool stage = false) {
  return AfterPut(record, {.version = Version(digit), .created = Minute(minute)}, stage,
                  Minute(minute));
}

Record Stage(const Record& record, char digit, int minute) {
  return Put(record, digit, minute, true);
}

// Puts each digit in turn, the first at minute 0 and the rest a minute apart.
Record History(absl::string_view digits) {
  Record record{"web"};
  for (int i = 0; i < std::ssize(digits); ++i) record = Put(record, digits[i], i);
  return record;
}

// The first digit of each kept version, with a star after the current one.
std::string Kept(const Record& record) {
  std::string digits;
  for (const StoredVersion& stored : record.versions) {
    digits += stored.version[0];
    if (stored.version == record.current) digits += '*';
  }
  return digits;
}

TEST(AfterPut, MovesTheNameAndNotesWhenTheOldVersionWasReplaced) {
  const Record record = History("ab");
  EXPECT_EQ(Kept(record), "ab*");
  EXPECT_EQ(record.generation, 2);
  EXPECT_EQ(record.versions[0].idle_since, Minute(1));
  EXPECT_EQ(record.versions[1].idle_since, std::nullopt);
}

TEST(AfterPut, ChangesNothingForTheCurrentVersion) {
  EXPECT_EQ(Put(History("ab"), 'b', 9), History("ab"));
  EXPECT_EQ(Stage(History("ab"), 'b', 9), History("ab"));
}

TEST(AfterPut, MovesBackToAKeptVersionWithoutListingItTwice) {
  const Record record = History("aba");
  EXPECT_EQ(Kept(record), "a*b");
  EXPECT_EQ(record.generation, 3);
  EXPECT_EQ(record.versions[0].created, Minute(0));
}

TEST(AfterPut, StagesWithoutMovingTheName) {
  const Record record = Stage(History("a"), 'b', 1);
  EXPECT_EQ(Kept(record), "a*b");
  EXPECT_EQ(record.generation, 2);
}

TEST(AfterPut, OnlyRestartsTheGracePeriodOfAVersionStagedAgain) {
  const Record record = Stage(History("ab"), 'a', 60);
  EXPECT_EQ(record.generation, 2);
  EXPECT_EQ(Kept(AfterPrune(record, 1, kGrace, Minute(65))), "ab*");
}

TEST(AfterPromote, RaisesTheGenerationOnlyIfTheNameMoves) {
  const Record record = AfterPromote(History("ab"), Version('a'), Minute(5));
  EXPECT_EQ(Kept(record), "a*b");
  EXPECT_EQ(record.generation, 3);
  EXPECT_EQ(record.versions[1].idle_since, Minute(5));
  EXPECT_EQ(AfterPromote(record, Version('a'), Minute(6)), record);
}

TEST(AfterPrune, WaitsOutTheGracePeriodOfEachVersion) {
  const Record record = History("abcd");
  EXPECT_EQ(Kept(AfterPrune(record, 2, kGrace, Minute(11))), "abcd*");
  EXPECT_EQ(Kept(AfterPrune(record, 2, kGrace, Minute(12))), "bcd*");
  EXPECT_EQ(Kept(AfterPrune(record, 2, kGrace, Minute(999))), "cd*");
  EXPECT_EQ(AfterPrune(record, 2, kGrace, Minute(999)).generation, record.generation);
}

TEST(AfterPrune, KeepsTheVersionThatARollbackWouldWant) {
  EXPECT_EQ(Kept(AfterPrune(History("abcad"), 2, kGrace, Minute(999))), "ad*");
}

TEST(AfterPrune, NeverTakesTheCurrentOrTheLastVersion) {
  EXPECT_EQ(Kept(AfterPrune(Stage(History("a"), 'b', 1), 0, kGrace, Minute(999))), "a*");
  EXPECT_EQ(Kept(AfterPrune(Stage(History(""), 'b', 1), 0, kGrace, Minute(999))), "b");
}

TEST(AfterDelete, LeavesATombstoneThatCountsAsAbsentButKeepsGenerationsRising) {
  const Record tombstone = Must(AfterDelete(History("ab")));
  EXPECT_OK(CheckGeneration(tombstone, 0));
  EXPECT_THAT(CheckGeneration(tombstone, 3), Fails(reason::kGenerationMismatch, "does not exist"));
  EXPECT_THAT(Resolve(tombstone, ""), Fails(reason::kNameNotFound, "\"web\""));
  EXPECT_THAT(AfterDelete(tombstone), Fails(reason::kNameNotFound, "\"web\""));
  EXPECT_EQ(Put(tombstone, 'a', 9).generation, 4);
}

TEST(CheckGeneration, NamesBothGenerations) {
  EXPECT_OK(CheckGeneration(History("ab"), std::nullopt));
  EXPECT_OK(CheckGeneration(History("ab"), 2));
  EXPECT_THAT(CheckGeneration(History("ab"), 0),
              Fails(reason::kGenerationMismatch, "is 0, but \"web\" has generation 2"));
}

TEST(Resolve, TakesAPrefixOnlyIfItIsLongEnoughAndFitsOneVersion) {
  Record record = History("abc");
  record.versions[1].version.replace(0, 12, "aaaaaaaaaaaa");
  EXPECT_EQ(Must(Resolve(record, "cccccccccccc"))->version, Version('c'));
  EXPECT_EQ(Must(Resolve(record, "aaaaaaaaaaaaa"))->version, Version('a'));
  EXPECT_THAT(Resolve(record, "aaaaaaaaaaaa"), Fails(reason::kInvalidName, "more digits"));
  EXPECT_THAT(Resolve(record, "c"), Fails(reason::kVersionNotFound, "\"c\""));
}

}  // namespace
}  // namespace sparsewire
