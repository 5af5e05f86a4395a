#include "core/label_index.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

// A slot of a table takes five bytes, and more than seven in sixteen are used.
constexpr int64_t kTableBytesOfALabel = 12;

// One label of some run.
struct Key {
  const Labels& labels;
  int64_t at;
};

// The hash and the equality of a set that holds positions in `own`, and is asked about any Key.
struct ByLabel {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): Abseil looks for it.

  size_t operator()(auto one) const {
    const Key key = KeyOf(one);
    return is_text() ? absl::HashOf(key.labels.text(key.at))
                     : absl::HashOf(key.labels.integer(key.at));
  }

  bool operator()(auto one, auto other) const {
    const Key a = KeyOf(one);
    const Key b = KeyOf(other);
    return is_text() ? a.labels.text(a.at) == b.labels.text(b.at)
                     : a.labels.integer(a.at) == b.labels.integer(b.at);
  }

  bool is_text() const { return own->kind() == LabelKind::kText; }
  Key KeyOf(int32_t at) const { return {*own, at}; }
  static Key KeyOf(Key key) { return key; }

  const Labels* own;
};

Elements OwnedAs(DType dtype, const Elements& elements) {
  if (elements.empty()) return {dtype, Buffer::Allocate(0)};
  const Elements cast = *CastElements(elements, dtype);
  return cast.borrowed() ? CopyOf(cast) : cast;
}

Labels Widened(const Labels& labels) {
  if (labels.kind() == LabelKind::kInteger) return {OwnedAs(DType::kI64, labels.values)};
  return {OwnedAs(DType::kI8, labels.values), OwnedAs(DType::kI64, labels.offsets)};
}

LabelKind KindOf(const std::optional<Labels>& labels) {
  return labels ? labels->kind() : LabelKind::kNone;
}

int64_t BytesWidened(const std::optional<Labels>& labels) {
  constexpr int64_t kWidth = SizeOf(DType::kI64);
  if (!labels) return 0;
  if (labels->kind() == LabelKind::kInteger) return labels->size() * kWidth;
  return labels->values.size() + labels->offsets.size() * kWidth;
}

}  // namespace

struct LabelIndex::Table {
  explicit Table(Labels widened)
      : labels(std::move(widened)), positions(0, ByLabel{&labels}, ByLabel{&labels}) {}

  const Labels labels;
  absl::flat_hash_set<int32_t, ByLabel, ByLabel> positions;
};

absl::StatusOr<LabelIndex> LabelIndex::From(const Labels& unchecked) {
  RETURN_IF_ERROR(CheckLabels(unchecked));
  auto table = std::make_shared<Table>(Widened(unchecked));
  const auto count = static_cast<int32_t>(unchecked.size());
  table->positions.reserve(count);
  for (int32_t at = 0; at < count; ++at) {
    if (const auto [earlier, is_new] = table->positions.insert(at); !is_new) {
      return Error(reason::kInvalidField, "values holds ", LabelText(unchecked, at), " as label ",
                   *earlier, " and as label ", at, ", but labels must differ");
    }
  }
  return LabelIndex(std::move(table));
}

const Labels& LabelIndex::labels() const { return table_->labels; }

std::optional<int32_t> LabelIndex::Find(const Labels& others, int64_t at) const {
  const auto found = table_->positions.find(Key{others, at});
  return found == table_->positions.end() ? std::nullopt : std::optional(*found);
}

LabelOutline LabelOutline::Of(const Array& outlined) {
  return {KindOf(outlined.row_labels), KindOf(outlined.column_labels),
          SaturatingSum(BytesWidened(outlined.row_labels), BytesWidened(outlined.column_labels))};
}

int64_t LabelOutline::BytesToIndex(MatrixShape shape) const {
  const int64_t count = (rows == LabelKind::kNone ? 0 : shape.rows) +
                        (columns == LabelKind::kNone ? 0 : shape.columns);
  return SaturatingSum(bytes, count * kTableBytesOfALabel);
}

absl::StatusOr<AxisLabels> AxisLabels::Of(const Array& array) {
  AxisLabels axes;
  if (array.row_labels) {
    ASSIGN_OR_RETURN(axes.rows, Prefixed("row_labels.", LabelIndex::From(*array.row_labels)));
  }
  if (!array.column_labels) return axes;
  const Labels& columns = *array.column_labels;
  if (axes.rows && CheckLabels(columns).ok() && axes.rows->labels() == columns) {
    return AxisLabels{axes.rows, axes.rows};
  }
  ASSIGN_OR_RETURN(axes.columns, Prefixed("column_labels.", LabelIndex::From(columns)));
  return axes;
}

Array AxisLabels::On(Array array) const {
  array.row_labels = rows ? std::optional(rows->labels()) : std::nullopt;
  array.column_labels = columns ? std::optional(columns->labels()) : std::nullopt;
  return array;
}

}  // namespace sparsewire
