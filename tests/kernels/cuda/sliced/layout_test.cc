#include "kernels/cuda/sliced/layout.h"

#include <gmock/gmock.h>

#include <vector>

namespace sparsewire::sliced {
namespace {

void ForEachKindOfSlice(const auto& check) {
  for (int value_size : {1, 2, 4, 8, 16}) {
    for (int gap_size : {1, 2, 4}) {
      for (int length = 0; length <= 3 * kEntriesPerStep; ++length) {
        check(length, value_size, gap_size);
      }
    }
  }
}

TEST(SlicedLayout, CoversEveryByteOfASliceOnce) {
  ForEachKindOfSlice([](int length, int value_size, int gap_size) {
    std::vector<int> uses(BytesOfSlice(length, value_size, gap_size));
    for (int piece = 0; piece < kPiecesPerSlice; ++piece) {
      for (int k = 0; k < length; ++k) {
        const Position at = PositionOf(piece, k, length, value_size, gap_size);
        for (int byte = 0; byte < value_size; ++byte) ++uses.at(at.value + byte);
        for (int byte = 0; byte < gap_size; ++byte) ++uses.at(at.gap + byte);
      }
    }
    EXPECT_THAT(uses, ::testing::Each(1));
  });
}

TEST(SlicedLayout, AlignsEachStepOfAPieceForOneWideLoad) {
  ForEachKindOfSlice([](int length, int value_size, int gap_size) {
    EXPECT_EQ(BytesOfSlice(length, value_size, gap_size) % 16, 0);
    for (int piece = 0; piece < kPiecesPerSlice; ++piece) {
      for (int k = 0; k + kEntriesPerStep <= length; k += kEntriesPerStep) {
        const Position first = PositionOf(piece, k, length, value_size, gap_size);
        const Position last = PositionOf(piece, k + 3, length, value_size, gap_size);
        EXPECT_EQ(first.value % std::min(16, kEntriesPerStep * value_size), 0);
        EXPECT_EQ(first.gap % (kEntriesPerStep * gap_size), 0);
        const int turn = std::min(kEntriesPerStep, 16 / value_size);
        EXPECT_EQ(PositionOf(piece, k + turn - 1, length, value_size, gap_size).value - first.value,
                  (turn - 1) * value_size);
        EXPECT_EQ(last.gap - first.gap, 3 * gap_size);
      }
    }
  });
}

}  // namespace
}  // namespace sparsewire::sliced
