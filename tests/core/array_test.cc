// Layouts, views, and the checks that make an Array safe to view.
#include "core/array.h"

#include <set>

#include "core/dense.h"
#include "core/epilogue.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;
using Extents = std::vector<int64_t>;
using Indices = std::vector<int32_t>;

// Every layout of up to 3 x 3 with strides up to 4: packed, padded, overlapping and broadcast.
std::vector<Layout> SmallLayouts() {
  std::vector<Layout> layouts;
  for (int64_t shape = 0; shape < 4 * 4; ++shape) {
    for (int64_t strides = 0; strides < 5 * 5; ++strides) {
      layouts.push_back({shape / 4, shape % 4, strides / 5, strides % 5});
    }
  }
  return layouts;
}

// The offset of each element, row after row.
Extents Offsets(const Layout& layout) {
  Extents offsets;
  for (int64_t row = 0; row < layout.rows; ++row) {
    for (int64_t column = 0; column < layout.columns; ++column) {
      offsets.push_back(layout.Offset(row, column));
    }
  }
  return offsets;
}

template <typename T>
std::vector<T> Counting(int64_t count) {
  std::vector<T> numbers(count);
  for (int64_t i = 0; i < std::ssize(numbers); ++i) numbers[i] = Cast<T>(i);
  return numbers;
}

Array Zeros(Extents shape, Extents strides, int64_t values) {
  return {.shape = std::move(shape),
          .strides = std::move(strides),
          .values = Elements::Own(std::vector<float>(values))};
}

TEST(Layout, MapsACoordinateThroughItsStrides) {
  EXPECT_THAT(Offsets(Layout::RowMajor(2, 3)), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(Offsets(Layout::ColumnMajor(2, 3)), ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_THAT(Offsets({2, 3, 0, 2}), ElementsAre(0, 2, 4, 0, 2, 4));
}

TEST(Layout, ReachesExactlyToItsLastElement) {
  for (const Layout& layout : SmallLayouts()) {
    const Extents offsets = Offsets(layout);
    EXPECT_EQ(layout.size(), std::ssize(offsets));
    EXPECT_EQ(layout.reach(), offsets.empty() ? 0 : offsets.back() + 1);
  }
}

TEST(Layout, IsInAnOrderExactlyWhenItsOffsetsCountUpInThatOrder) {
  for (const Layout& layout : SmallLayouts()) {
    if (layout.size() == 0) continue;
    const Extents packed = Counting<int64_t>(layout.size());
    EXPECT_EQ(layout.IsRowMajor(), Offsets(layout) == packed);
    EXPECT_EQ(layout.IsColumnMajor(), Offsets(layout.Transposed()) == packed);
  }
}

TEST(View, TransposedAndColumnsNameTheSameMemoryAtEveryIndex) {
  for (const Layout& layout : SmallLayouts()) {
    const std::vector<double> memory(layout.reach());
    const View view(memory.data(), layout);
    EXPECT_EQ(view.Transposed().Transposed().layout, layout);
    for (int64_t at = 0; at < layout.size(); ++at) {
      const int64_t row = at / layout.columns;
      const int64_t column = at % layout.columns;
      const double* element = &memory[layout.Offset(row, column)];
      EXPECT_EQ(&view.At<double>(row, column), element);
      EXPECT_EQ(&view.Transposed().At<double>(column, row), element);
      for (int64_t first = 0; first <= column; ++first) {
        const View part = view.Columns(first, layout.columns - first);
        EXPECT_EQ(&part.At<double>(row, column - first), element);
      }
    }
  }
}

TEST(View, SeesAVectorAsOneColumn) {
  std::vector<float> numbers = {1, 2, 3};
  const MutableView view = numbers;
  view.At<float>(1, 0) = 7;
  EXPECT_EQ(view.dtype, DType::kF32);
  EXPECT_EQ(ToRows(view), Rows({{1}, {7}, {3}}));
}

template <typename T>
void ExpectCopied(const Layout& from, const Layout& to) {
  const std::vector<T> source = Counting<T>(from.reach());
  std::vector<T> target(to.reach() + 1, Cast<T>(-1));
  std::vector<T> expected = target;
  const Extents reads = Offsets(from);
  const Extents writes = Offsets(to);
  for (size_t at = 0; at < reads.size(); ++at) expected[writes[at]] = source[reads[at]];
  CopyElements(View(source.data(), from), MutableView(target.data(), to));
  EXPECT_EQ(target, expected);
}

TEST(CopyElements, MovesEachElementBetweenAnyLayoutsAndLeavesTheGapsAlone) {
  const std::vector<Layout> layouts = SmallLayouts();
  for (const Layout& to : layouts) {
    const Extents writes = Offsets(to);
    if (std::set(writes.begin(), writes.end()).size() < writes.size()) continue;
    for (const Layout& from : layouts) {
      if (from.rows == to.rows && from.columns == to.columns) ExpectCopied<float>(from, to);
    }
  }
}

TEST(CopyElements, TransposesEveryDTypeOnEitherSideOfABand) {
  for (const DType dtype : kDTypes) {
    for (const int64_t rows : {63, 64, 65, 200}) {
      VisitDType(dtype, [&]<typename T>(T) {
        ExpectCopied<T>(Layout::RowMajor(rows, 3), Layout::ColumnMajor(rows, 3));
      });
    }
  }
}

TEST(Epilogue, ScalesAndAddsTheMatchingElementOfC) {
  const Dense c = DenseOf({{1, 2}, {3, 4}});
  const Epilogue epilogue = {.alpha = 2, .beta = 10, .c = c.view()};
  EXPECT_EQ(epilogue.Apply<double>(3.0, 1, 0), 36);
  EXPECT_EQ(epilogue.Columns(1, 1, DType::kF64).Apply<double>(3.0, 1, 0), 46);
  EXPECT_EQ(Epilogue{.alpha = 2}.Apply<double>(3.0, 1, 0), 6);
}

TEST(Dense, ViewsItsValuesThroughItsStrides) {
  const Elements values = Numbers(DType::kF64, {1, 2, 3, 4, 5, 6});
  const auto rows = [&](Extents shape, Extents strides) {
    return ToRows(Must(Dense::From({.shape = shape, .strides = strides, .values = values})).view());
  };
  EXPECT_EQ(rows({2, 3}, {}), Rows({{1, 2, 3}, {4, 5, 6}}));
  EXPECT_EQ(rows({2, 3}, {1, 2}), Rows({{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(rows({2, 2}, {3, 1}), Rows({{1, 2}, {4, 5}}));
  EXPECT_EQ(rows({2, 2}, {0, 1}), Rows({{1, 2}, {1, 2}}));
  EXPECT_EQ(rows({3}, {2}), Rows({{1}, {3}, {5}}));
}

TEST(Dense, TakesAnyLayoutThatFitsAndRefusesItWithOneValueLess) {
  for (const Layout& layout : SmallLayouts()) {
    const std::vector<float> memory(layout.reach());
    Array array = DenseView(View(memory.data(), layout));
    EXPECT_EQ(Must(Dense::From(array)).view().layout, layout);
    if (memory.empty()) continue;
    array.values = array.values.Slice(0, layout.reach() - 1);
    EXPECT_THAT(Dense::From(array), Fails(reason::kWrongLength, "values has"));
  }
}

TEST(Dense, NeedsExactlyItsShapesValuesWhenItHasNoStrides) {
  EXPECT_THAT(Dense::From(Zeros({2, 3}, {}, 7)),
              Fails(reason::kWrongLength, "values has 7 elements, but shape 2 x 3 needs 6"));
  EXPECT_OK(Dense::From(Zeros({0, kMaxExtent}, {}, 0)));
}

TEST(Dense, RefusesStridesWhoseReachOverflows) {
  constexpr int64_t kQuarter = int64_t{1} << 62;
  for (const Extents& strides : {Extents{kQuarter, 1}, {1, kSaturated}, {kQuarter / 4, kQuarter}}) {
    EXPECT_THAT(Dense::From(Zeros({5, 2}, strides, 10)),
                Fails(reason::kWrongLength, "needs more than 64 bits can count"));
  }
}

TEST(Dense, RefusesANegativeOrMissingStride) {
  EXPECT_THAT(Dense::From(Zeros({2, 2}, {2, -1}, 4)),
              Fails(reason::kInvalidShape, "strides[1] is -1"));
  EXPECT_THAT(Dense::From(Zeros({2, 2}, {2}, 4)),
              Fails(reason::kInvalidShape, "strides has 1 elements, but shape has 2"));
}

TEST(Dense, RefusesASparseArray) {
  EXPECT_THAT(Dense::From(Coo(1, 1, {})), Fails(reason::kInvalidField, "format is coo"));
}

TEST(CheckOutline, NamesAWrongRankOrExtent) {
  EXPECT_THAT(CheckOutline(Zeros({}, {}, 1)), Fails(reason::kInvalidShape, "shape has 0 extents"));
  EXPECT_THAT(CheckOutline(Zeros({1, 1, 1}, {}, 1)),
              Fails(reason::kInvalidShape, "shape has 3 extents, but a dense array has 1 or 2"));
  EXPECT_THAT(CheckOutline({.format = Format::kCoo, .shape = {4}}),
              Fails(reason::kInvalidShape, "but a coo array has 2"));
  EXPECT_THAT(CheckOutline(Zeros({1, -3}, {}, 0)), Fails(reason::kInvalidShape, "shape[1] is -3"));
  EXPECT_THAT(CheckOutline(Coo(kMaxExtent + 1, 1, {})),
              Fails(reason::kTooLarge, "shape[0] is 2147483648"));
}

TEST(CheckOutline, NamesAFieldThatTheFormatDoesNotHave) {
  const auto with = [](Array array, Elements Array::*part) {
    array.*part = Elements::Own(Indices{0});
    return CheckOutline(array);
  };
  const auto stray = [](const char* text) { return Fails(reason::kInvalidField, text); };
  const Array dense = Zeros({1}, {}, 1);
  Array coo = Coo(1, 1, {});
  EXPECT_THAT(with(dense, &Array::offsets), stray("offsets is set, but a dense array has none"));
  EXPECT_THAT(with(dense, &Array::row_indices), stray("row_indices is set"));
  EXPECT_THAT(with(dense, &Array::column_indices), stray("column_indices is set"));
  EXPECT_THAT(with(coo, &Array::offsets), stray("offsets is set, but a coo array"));
  EXPECT_THAT(with(Sparse({{1}}).array(), &Array::row_indices), stray("but a csr array"));
  coo.strides = {1, 1};
  EXPECT_THAT(CheckOutline(coo), stray("strides is set"));
}

TEST(CheckOutline, NamesAnIndexPartOfTheWrongLengthOrDType) {
  const std::vector<float> two = {1, 2};
  EXPECT_THAT(CheckOutline(CsrView(2, 2, Indices{0, 2}, Indices{0, 1}, two)),
              Fails(reason::kWrongLength, "offsets has 2 elements, but needs 3"));
  EXPECT_THAT(CheckOutline(CooView(2, 2, Indices{0}, Indices{0, 1}, two)),
              Fails(reason::kWrongLength, "row_indices has 1 elements, but needs 2"));
  EXPECT_THAT(CheckOutline(CooView(2, 2, Indices{0, 1}, two, two)),
              Fails(reason::kDTypeMismatch, "column_indices is f32"));
}

TEST(CheckOutline, RefusesTooManyEntriesWithoutReadingThem) {
  const Elements unreadable = Elements::Borrow(DType::kI32, nullptr, kMaxExtent + 1);
  EXPECT_THAT(CheckOutline(CooArray(1, 1, unreadable, unreadable, unreadable)),
              Fails(reason::kTooLarge, "values has 2147483648 elements"));
}

TEST(Dense, JoinsItsItemsEitherWayWhateverTheirStrides) {
  const Elements numbers = Numbers(DType::kF32, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const auto batch = [&](std::vector<int64_t> strides, int64_t batch_stride) {
    return Must(Dense::From({.shape = {2, 2},
                             .strides = std::move(strides),
                             .values = numbers,
                             .batch = 2,
                             .batch_stride = batch_stride}));
  };
  EXPECT_EQ(ToRows(batch({2, 1}, 4).SideBySide().view()), Rows({{1, 2, 5, 6}, {3, 4, 7, 8}}));
  EXPECT_EQ(ToRows(batch({1, 2}, 4).SideBySide().view()), Rows({{1, 3, 5, 7}, {2, 4, 6, 8}}));
  EXPECT_EQ(ToRows(batch({1, 2}, 5).Stacked().view()), Rows({{1, 3}, {2, 4}, {6, 8}, {7, 9}}));
  EXPECT_EQ(ToRows(batch({2, 1}, 0).Stacked().view()), Rows({{1, 2}, {3, 4}, {1, 2}, {3, 4}}));
  EXPECT_EQ(batch({2, 1}, 4).Stacked().view().data, numbers.data());
  EXPECT_EQ(batch({1, 2}, 4).SideBySide().view().data, numbers.data());
}

}  // namespace
}  // namespace sparsewire
