// Counting bytes, and sharing out work.
#include <gmock/gmock.h>

#include <thread>

#include "core/buffer.h"
#include "core/byte_budget.h"
#include "core/parallel.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

TEST(Sizes, AreExactUpToTheLargestThatFits) {
  EXPECT_EQ(SaturatingSum(kSaturated - 3, 1, 1), kSaturated - 1);
  EXPECT_EQ(SaturatingProduct(kMaxExtent, kMaxExtent, 2), 9223372028264841218);
}

TEST(Sizes, SaturateWhereverTheOverflowComesAndStayThere) {
  EXPECT_EQ(SaturatingSum(kSaturated, kSaturated, 2), kSaturated);
  EXPECT_EQ(SaturatingSum(1, 2, kSaturated - 1), kSaturated);
  EXPECT_EQ(SaturatingProduct(kGiB, kGiB, 16), kSaturated);
  EXPECT_EQ(SaturatingProduct(kSaturated, 2, 1), kSaturated);
}

TEST(Sizes, AZeroFactorWinsOverAnOverflow) {
  EXPECT_EQ(SaturatingProduct(kSaturated, kSaturated, 0), 0);
  EXPECT_EQ(SaturatingProduct(0, kSaturated, kSaturated), 0);
}

TEST(Sizes, RoundUpToTheNextWholeUnit) {
  EXPECT_EQ(RoundUp(0, 8), 0);
  EXPECT_EQ(RoundUp(8, 8), 8);
  EXPECT_EQ(RoundUp(9, 8), 16);
  EXPECT_EQ(DivideUp(9, 8), 2);
}

TEST(Sizes, RoundingDoesNotWrapASaturatedSize) {
  EXPECT_EQ(DivideUp(kSaturated, 2), int64_t{1} << 62);
  EXPECT_EQ(DivideUp(5, kSaturated), 1);
  EXPECT_EQ(RoundUp(kSaturated, 256), kSaturated);
  EXPECT_EQ(RoundUp(kSaturated - 1, 256), kSaturated);
}

TEST(ByteBudget, GivesAllOfARequestOrNothing) {
  ByteBudget budget(10);
  const auto six = budget.Reserve(6);
  EXPECT_FALSE(budget.Reserve(5));
  EXPECT_FALSE(budget.Reserve(kSaturated));
  EXPECT_EQ(budget.used(), 6);
  const auto rest = budget.Reserve(4);
  EXPECT_EQ(budget.used(), 10);
}

TEST(ByteBudget, TakesBytesBackOnceHoweverAReservationMoves) {
  ByteBudget budget(10);
  {
    ByteBudget::Reservation kept = *budget.Reserve(3);
    ByteBudget::Reservation other = *budget.Reserve(4);
    EXPECT_EQ(budget.used(), 7);
    kept = std::move(other);
    EXPECT_EQ(budget.used(), 4);
  }
  EXPECT_EQ(budget.used(), 0);
}

TEST(ByteBudget, ChargesForABufferUntilItsLastSliceIsGone) {
  ByteBudget budget(64);
  Buffer slice = Buffer::Allocate(64).Holding(*budget.Reserve(64)).Slice(8, 8);
  EXPECT_EQ(budget.used(), 64);
  slice = {};
  EXPECT_EQ(budget.used(), 0);
}

TEST(ByteBudget, GivesEachByteToOnlyOneOfManyThreads) {
  constexpr int64_t kLimit = 100'000;
  ByteBudget budget(kLimit);
  std::vector<std::vector<ByteBudget::Reservation>> held(4);
  const auto on_threads = [&](auto work) {
    std::vector<std::jthread> threads;
    for (auto& own : held) threads.emplace_back(work, std::ref(own));
  };
  on_threads([&](std::vector<ByteBudget::Reservation>& own) {
    while (auto byte = budget.Reserve(1)) own.push_back(*std::move(byte));
  });
  EXPECT_EQ(held[0].size() + held[1].size() + held[2].size() + held[3].size(), kLimit);
  on_threads([](std::vector<ByteBudget::Reservation>& own) { own.clear(); });
  EXPECT_EQ(budget.used(), 0);
}

TEST(ParallelFor, CoversEachPositionOnceInRangesAlignedToTheGrain) {
  for (const int64_t count : {0, 1, 7, 8, 9, 1000}) {
    for (const int64_t grain : {int64_t{1}, int64_t{8}, kSaturated}) {
      std::vector<int> visits(count);
      ParallelFor(count, grain, [&](int64_t begin, int64_t end) {
        EXPECT_EQ(begin % grain, 0);
        EXPECT_EQ(end - begin, std::min(grain, count - begin));
        for (int64_t at = begin; at < end; ++at) ++visits[at];
      });
      EXPECT_THAT(visits, ::testing::Each(1));
    }
  }
}

TEST(ParallelFor, MayBeNested) {
  std::atomic<int64_t> visits = 0;
  ParallelFor(8, 1, [&](int64_t, int64_t) {
    ParallelFor(100, 7, [&](int64_t begin, int64_t end) { visits += end - begin; });
  });
  EXPECT_EQ(visits, 800);
}

TEST(FindFirst, FindsTheEarliestOfManyMatchesInWhicheverRangeItLies) {
  constexpr int64_t kCount = 300'000;
  for (const int64_t first : {0, 65'535, 65'536, 200'000, 299'999}) {
    EXPECT_EQ(FindFirst(kCount, [&](int64_t at) { return at >= first; }), first);
  }
}

TEST(FindFirst, GivesTheCountWhenNothingMatches) {
  EXPECT_EQ(FindFirst(0, [](int64_t) { return true; }), 0);
  EXPECT_EQ(FindFirst(200'000, [](int64_t) { return false; }), 200'000);
}

}  // namespace
}  // namespace sparsewire
