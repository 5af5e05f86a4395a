#include "core/flatten.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/index_checks.h"

namespace sparsewire {
namespace {

// Keeps `count` entries of `array`, from `first` on.
void KeepEntries(Array& array, int64_t first, int64_t count) {
  array.values = array.values.Slice(first * array.block_size(), count * array.block_size());
  for (Elements* indices : {&array.row_indices, &array.column_indices}) {
    if (!indices->empty()) *indices = indices->Slice(first, count);
  }
}

// One item of the array, checked, and with no padding but that which COO marks by its indices.
absl::StatusOr<Array> ItemOf(const Array& array, int64_t number) {
  Array item = {array.format,
                array.shape,
                {},
                array.values,
                array.offsets.Slice(number * OffsetsPerItem(array), OffsetsPerItem(array)),
                array.row_indices,
                array.column_indices,
                array.block_shape};
  item.padded = array.padded && array.format == Format::kCoo;

  int64_t count = array.values.size() / array.block_size() / array.held_items();
  int64_t first = number * count;
  if (!array.batch_offsets.empty()) {
    first = array.batch_offsets.IndexAt(number);
    count = array.batch_offsets.IndexAt(number + 1) - first;
  }
  if (!array.entries.empty()) {
    if (array.entries[number] < 0 || array.entries[number] > count) {
      return Error(reason::kWrongLength, "entries[", number, "] is ", array.entries[number],
                   ", but there is room for 0 to ", count);
    }
    count = array.entries[number];
  }
  if (array.padded && !item.offsets.empty()) {
    const int64_t last = item.offsets.IndexAt(item.offsets.size() - 1);
    if (last >= 0 && last < count) count = last;
  }
  KeepEntries(item, first, count);
  RETURN_IF_ERROR(CheckIndices(item));
  return item;
}

// Collects the entries of checked items as COO.
class CooBuilder {
 public:
  CooBuilder(DType dtype, int64_t most_entries)
      : dtype_(dtype),
        rows_(Buffer::Allocate(most_entries * SizeOf(DType::kI32))),
        columns_(Buffer::Allocate(rows_.size())),
        values_(Buffer::Allocate(most_entries * SizeOf(dtype))) {}

  void Add(const Array& item, int64_t first_row) {
    if (item.format == Format::kCoo) {
      for (int64_t entry = 0; entry < item.values.size(); ++entry) {
        const int64_t row = item.row_indices.IndexAt(entry);
        const int64_t column = item.column_indices.IndexAt(entry);
        if (row == item.rows() || column == item.columns()) continue;
        AddBlock(item, entry, first_row, row, column);
      }
      return;
    }
    const bool by_column = item.format == Format::kCsc;
    const Elements& indices = by_column ? item.row_indices : item.column_indices;
    for (int64_t line = 0, entry = 0; entry < indices.size(); ++line) {
      for (; entry < item.offsets.IndexAt(line + 1); ++entry) {
        const int64_t index = indices.IndexAt(entry);
        AddBlock(item, entry, first_row, by_column ? index : line, by_column ? line : index);
      }
    }
  }

  // Makes `items` copies in all of the one item so far, each `rows` below the last.
  void Repeat(int64_t items, int64_t rows) {
    const int64_t each = count_;
    const int64_t size = SizeOf(dtype_);
    for (; count_ < items * each; ++count_) {
      rows_.As<int32_t>()[count_] = static_cast<int32_t>(rows_.As<int32_t>()[count_ - each] + rows);
      columns_.As<int32_t>()[count_] = columns_.As<int32_t>()[count_ - each];
      std::memcpy(values_.data() + count_ * size, values_.data() + (count_ - each) * size, size);
    }
  }

  Array Finish(MatrixShape shape) const {
    const auto filled = [this](DType dtype, const Buffer& part) {
      return Elements(dtype, part).Slice(0, count_);
    };
    return CooArray(shape.rows, shape.columns, filled(DType::kI32, rows_),
                    filled(DType::kI32, columns_), filled(dtype_, values_));
  }

 private:
  void AddBlock(const Array& item, int64_t entry, int64_t first_row, int64_t row, int64_t column) {
    const int64_t height = item.block_shape.empty() ? 1 : item.block_shape[0];
    const int64_t width = item.block_shape.empty() ? 1 : item.block_shape[1];
    const int64_t bytes = height * width * SizeOf(dtype_);
    std::memcpy(values_.data() + count_ * SizeOf(dtype_), item.values.data() + entry * bytes,
                bytes);
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < width; ++j, ++count_) {
        rows_.As<int32_t>()[count_] = static_cast<int32_t>(first_row + row * height + i);
        columns_.As<int32_t>()[count_] = static_cast<int32_t>(column * width + j);
      }
    }
  }

  const DType dtype_;
  const Buffer rows_;
  const Buffer columns_;
  const Buffer values_;
  int64_t count_ = 0;
};

}  // namespace

absl::StatusOr<Array> Flatten(const Array& outlined) {
  if (!outlined.batch_offsets.empty()) {
    RETURN_IF_ERROR(CheckOffsets("batch_offsets", outlined.batch_offsets,
                                 outlined.values.size() / outlined.block_size()));
  }
  const bool marks_padding = outlined.padded && outlined.format == Format::kCoo;
  if (!outlined.batch && outlined.format != Format::kBsr && !marks_padding) {
    return ItemOf(outlined, 0);
  }
  const bool shared = outlined.batch_stride == 0;
  CooBuilder coo(outlined.dtype(), outlined.values.size() * (shared ? outlined.items() : 1));
  // Millions of items can come in a few bytes, if none has anything of its own.
  const bool blank = outlined.bytes() == outlined.label_bytes() && outlined.entries.empty();
  const int64_t distinct = blank ? 0 : std::min(outlined.items(), outlined.held_items());
  for (int64_t number = 0; number < distinct; ++number) {
    absl::StatusOr<Array> item = ItemOf(outlined, number);
    if (!item.ok()) {
      if (!outlined.batch) return item;
      return Suffixed(item.status(), absl::StrCat(", in item ", number, " of the batch"));
    }
    coo.Add(*item, number * outlined.rows());
  }
  if (shared) coo.Repeat(outlined.items(), outlined.rows());
  return coo.Finish({outlined.items() * outlined.rows(), outlined.columns()});
}

}  // namespace sparsewire
