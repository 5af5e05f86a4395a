// Labels that can be looked up.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/labels.h"

namespace sparsewire {

// Labels that are valid and distinct, with their integers or offsets as i64. It owns its memory.
// Immutable and cheap to copy.
class LabelIndex {
 public:
  // There are at most kMaxExtent. InvalidArgument starts with the name of the field at fault.
  static absl::StatusOr<LabelIndex> From(const Labels& unchecked);

  const Labels& labels() const;

  // Where it has label `at` of `others`, which are checked and of its kind.
  std::optional<int32_t> Find(const Labels& others, int64_t at) const;

  // Whether one is a copy of the other.
  bool IsSameAs(const LabelIndex& other) const { return table_ == other.table_; }

 private:
  struct Table;

  explicit LabelIndex(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  std::shared_ptr<const Table> table_;
};

// What can be said of an array's labels without reading them.
struct LabelOutline {
  LabelKind rows = LabelKind::kNone;
  LabelKind columns = LabelKind::kNone;
  int64_t bytes = 0;  // Of both, as indexes hold them.

  // `outlined` has passed CheckOutline.
  static LabelOutline Of(const Array& outlined);

  // The most memory that those of an array of this shape take, with the tables of their indexes.
  int64_t BytesToIndex(MatrixShape shape) const;

  bool operator==(const LabelOutline&) const = default;
};

// Those of an array. Equal labels of rows and columns are one index.
struct AxisLabels {
  std::optional<LabelIndex> rows;
  std::optional<LabelIndex> columns;

  // It leaves it to CheckOutline to compare their numbers with the shape.
  static absl::StatusOr<AxisLabels> Of(const Array& array);

  LabelOutline outline() const { return LabelOutline::Of(On({})); }
  AxisLabels Transposed() const { return {columns, rows}; }

  // `array` with these in place of its own.
  Array On(Array array) const;
};

}  // namespace sparsewire
