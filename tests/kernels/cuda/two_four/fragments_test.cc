#include "kernels/cuda/two_four/fragments.h"

#include <gmock/gmock.h>

#include <array>
#include <set>
#include <vector>

namespace sparsewire::two_four {
namespace {

using ::testing::Each;

constexpr int kLanes = 32;

TEST(Fragments, CoverEveryByteOfAChunkOnce) {
  for (const int value_size : {1, 2}) {
    std::vector<int> uses(ChunkBytes(value_size));
    for (int row = 0; row < kStripRows; ++row) {
      for (int byte = 0; byte < kChunkDepthBytes / 2; ++byte) ++uses.at(ValueOffset(row, byte));
      for (int span = 0; span < kChunkDepthBytes / value_size / 16; ++span) {
        ++uses.at(CodeOffset(row, span, value_size));
        ++uses.at(CodeOffset(row, span, value_size) + 1);
      }
    }
    EXPECT_THAT(uses, Each(1));
  }
}

TEST(Fragments, GiveAThreadTheValuesOfTheRowsThatItSums) {
  for (int row = 0; row < kStripRows; ++row) {
    for (int byte = 0; byte < kChunkDepthBytes / 2; ++byte) {
      const int within = ValueOffset(row, byte) - ValuesOfThread(row / kWarpRows, byte / 32, 0);
      const int word = within % 16 / 4;
      EXPECT_EQ(RowOfSum(within / 16, word % 2 * 2), row % kWarpRows);
    }
  }
}

TEST(Fragments, MapSumsOneToOneOntoATile) {
  constexpr int kColumns = 128;
  std::vector<int> uses(size_t{kWarpRows} * kColumns);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int sum = 0; sum < kColumns / kBlockColumns * kSumsPerBlock; ++sum) {
      ++uses.at(RowOfSum(lane, sum) * kColumns + ColumnOfSum(lane, sum));
    }
  }
  EXPECT_THAT(uses, Each(1));
}

TEST(Fragments, GiveAThreadTwoBiasesByRowAndBothRowsOfAnInterleavedGate) {
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int sum = 0; sum < 16 * kSumsPerBlock; ++sum) {
      const int partner = sum ^ 2;
      EXPECT_EQ(RowOfSum(lane, sum), RowOfSum(lane, sum & 2));
      EXPECT_EQ(RowOfSum(lane, partner), RowOfSum(lane, sum) ^ 1);
      EXPECT_EQ(ColumnOfSum(lane, partner), ColumnOfSum(lane, sum));
    }
  }
}

TEST(Fragments, TradeWordsUntilEachThreadHasOneBlockInOrder) {
  std::array<std::array<int, 4>, kLanes> columns = {};
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int word = 0; word < 4; ++word)
      columns[lane][word] = ColumnOfSum(lane, word * kSumsPerBlock);
  }
  for (const int distance : {1, 2}) {
    const auto before = columns;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int other = lane ^ distance;
      for (const int turn : {0, 1}) {
        columns[lane][TradedWord(lane, distance, turn)] =
            before[other][TradedWord(other, distance, turn)];
      }
    }
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int word = 0; word < 4; ++word)
      EXPECT_EQ(columns[lane][word], ColumnAfterTrade(lane, word));
  }
}

TEST(Fragments, StoreAWordOfEachThreadToABankOfItsOwnInABox) {
  for (int warp = 0; warp < kStripWarps; ++warp) {
    for (const int sum : {0, 1}) {
      std::set<int> banks;
      for (int lane = 0; lane < kLanes; ++lane) {
        const int pixel = ColumnOfSum(lane, sum);
        const int at = SwizzledOffset(pixel, 2 * (warp * kWarpRows + RowOfSum(lane, sum)));
        EXPECT_EQ(at / 128, pixel);
        banks.insert(at % 128 / 4);
      }
      EXPECT_EQ(banks.size(), kLanes);
    }
  }
}

}  // namespace
}  // namespace sparsewire::two_four
