// A lane's recoder packs and unpacks 2:4 and 1:2 as the host's does, which the goldens pin down.
#include <cmath>
#include <cstring>
#include <random>

#include "tests/conformance/harness.h"
#include "tests/support/matrices.h"
#include "tests/support/same_array.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::NanSensitiveDoubleNear;

class Packing : public Conformance {
 protected:
  // That shape in each pattern and packed layout that can hold it.
  static std::vector<Grouping> Groupings(int64_t rows, int64_t columns) {
    std::vector<Grouping> groupings;
    for (const int width : {4, 2}) {
      for (const GroupLayout layout : kGroupLayouts) {
        const Grouping each = {rows, columns, width, dtype(), layout};
        if (layout != GroupLayout::kDense && CheckGrouping(each).ok()) groupings.push_back(each);
      }
    }
    return groupings;
  }

  // Elements drawn from `palette`, so that there are many zeros and ties.
  static Elements Drawn(int64_t count, const std::vector<double>& palette) {
    const Elements choices = Numbers(dtype(), palette);
    const int64_t size = SizeOf(dtype());
    const Buffer drawn = Buffer::Allocate(count * size);
    std::mt19937 random(count);
    for (int64_t at = 0; at < count; ++at) {
      std::memcpy(drawn.data() + at * size, choices.data() + random() % palette.size() * size,
                  size);
    }
    return {dtype(), drawn};
  }

  PackedParts ExpectAsOnTheHost(View dense, const Grouping& grouping, Pruning pruning) {
    SCOPED_TRACE(testing::Message()
                 << grouping.rows << " x " << grouping.columns << " in groups of " << grouping.width
                 << ", " << NameOf(grouping.layout) << ", rule " << static_cast<int>(pruning));
    const PackedParts host = Must(Recoder::Host().Pack(dense, grouping, pruning));
    Poisoned(DType::kI8, Layout::RowMajor(1 << 18, 1));
    PackedParts ours = Must(lane().recoder().Pack(dense, grouping, pruning));
    EXPECT_TRUE(BytesOf(ours.values) == BytesOf(host.values));
    EXPECT_TRUE(BytesOf(ours.meta) == BytesOf(host.meta));
    EXPECT_EQ(ours.first_overfull, host.first_overfull);
    EXPECT_EQ(ours.loss.non_zeros, host.loss.non_zeros);
    EXPECT_EQ(ours.loss.dropped, host.loss.dropped);
    for (const auto sum : {&Loss::squares, &Loss::dropped_squares, &Loss::largest_dropped}) {
      const double slack = std::isfinite(host.loss.*sum) ? 1e-10 * host.loss.*sum : 0;
      EXPECT_THAT(ours.loss.*sum, NanSensitiveDoubleNear(host.loss.*sum, slack));
    }
    const Array packed = GroupedArray(grouping, host.values, host.meta);
    EXPECT_TRUE(BytesOf(Must(lane().recoder().Unpack(packed))) ==
                BytesOf(Must(Recoder::Host().Unpack(packed))));
    return ours;
  }

  void ExpectAsOnTheHost(const Layout& layout, const std::vector<double>& palette) {
    const Elements elements = Drawn(layout.reach(), palette);
    for (const Grouping& grouping : Groupings(layout.rows, layout.columns)) {
      for (const Pruning pruning : {Pruning::kNone, Pruning::kPosition, Pruning::kMagnitude}) {
        ExpectAsOnTheHost({elements.data(), dtype(), layout}, grouping, pruning);
      }
    }
  }

  const std::vector<double> finite_ = {0, 0, 0, -0.0, 1, -1, 2.3, -7.1, 127, -128, 1e-7};
};

TEST_P(Packing, AgreesWithTheHostOnRaggedShapesInEveryLayoutAndRule) {
  const std::vector<std::pair<int64_t, int64_t>> shapes = {
      {0, 8}, {3, 0}, {5, 36}, {33, 264}, {35, 517}, {16, 64}, {32, 32}, {32, 16}, {96, 576}};
  for (const auto& [rows, columns] : shapes) {
    ExpectAsOnTheHost(Layout::RowMajor(rows, columns), finite_);
  }
  for (int64_t columns = 1; columns <= 9; ++columns) {
    ExpectAsOnTheHost(Layout::RowMajor(3, columns), finite_);
  }
}

TEST_P(Packing, SkipsTheGapsBetweenRows) {
  for (const int64_t stride : {65, 68, 72}) ExpectAsOnTheHost({32, 64, stride, 1}, finite_);
}

TEST_P(Packing, RanksNanAboveInfinity) {
  if (IsInteger(dtype())) GTEST_SKIP() << "an integer is neither";
  ExpectAsOnTheHost(Layout::RowMajor(32, 64), {0, 1, INFINITY, -INFINITY});
  ExpectAsOnTheHost(Layout::RowMajor(32, 64), {0, 1, -INFINITY, NAN, -NAN});
}

// These shapes give a GPU's blocks more than one tile each.
TEST_P(Packing, FindsTheFirstOverfullGroupOfALongMatrixOrNone) {
  const Elements ones = Numbers(dtype(), {1, 1, 1});
  for (const auto& [rows, columns] : {std::pair(70'001, 8), {1, 560'008}}) {
    const Grouping grouping = {rows, columns, 4, dtype()};
    const Layout layout = Layout::RowMajor(rows, columns);
    const Elements full = Drawn(layout.size(), finite_);
    const PackedParts pruned =
        ExpectAsOnTheHost({full.data(), dtype(), layout}, grouping, Pruning::kMagnitude);
    const Elements sparse =
        Must(Recoder::Host().Unpack(GroupedArray(grouping, pruned.values, pruned.meta)));
    const View view(sparse.data(), dtype(), layout);
    EXPECT_EQ(ExpectAsOnTheHost(view, grouping, Pruning::kNone).first_overfull, std::nullopt);
    for (const int64_t group : {140'001, 131'073, 9'000}) {
      std::memcpy(sparse.buffer().data() + 4 * group * SizeOf(dtype()), ones.data(), ones.bytes());
      EXPECT_EQ(ExpectAsOnTheHost(view, grouping, Pruning::kNone).first_overfull, group);
    }
  }
}

std::vector<Subject> InTheDTypesOfTwoFour() {
  std::vector<Subject> subjects = EveryBackend();
  std::erase_if(subjects,
                [](const Subject& each) { return !CheckGrouping({.dtype = each.dtype}).ok(); });
  return subjects;
}

INSTANTIATE_TEST_SUITE_P(Conformance, Packing, testing::ValuesIn(InTheDTypesOfTwoFour()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace sparsewire
