#include "core/unstack.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/cast.h"
#include "core/error.h"
#include "core/row_grouping.h"

namespace sparsewire {
namespace {

// Where each item's entries lie among the stacked ones, and how many of them are kept.
struct Items {
  std::vector<int32_t> starts;  // With one more, for the end.
  std::vector<int64_t> kept;
};

absl::StatusOr<Items> FindItems(std::span<const int32_t> offsets, int64_t lines_per_item,
                                const Conversion& conversion, const Array& result) {
  Items items = {.starts = {0}};
  for (int64_t item = 0; item < result.items(); ++item) {
    const int32_t end = offsets[(item + 1) * lines_per_item];
    const int64_t count = end - items.starts.back();
    const int64_t capacity = conversion.capacity.value_or(count);
    if (count > capacity && !conversion.truncate) {
      return Error(reason::kWrongLength, "capacity is ", capacity, ", but ",
                   result.batch ? absl::StrCat("item ", item) : "the array", " has ", count,
                   result.format == Format::kBsr ? " blocks" : " entries",
                   "; raise it, or set truncate");
    }
    items.starts.push_back(end);
    items.kept.push_back(std::min(count, capacity));
  }
  return items;
}

// Each item's own offsets, which start at 0 and count only its kept entries.
Elements OffsetsOfItems(std::span<const int32_t> stacked, int64_t lines, const Items& items) {
  std::vector<int32_t> offsets;
  offsets.reserve(items.kept.size() * (lines + 1));
  for (size_t item = 0; item < items.kept.size(); ++item) {
    for (const int32_t offset : stacked.subspan(item * lines, lines + 1)) {
      offsets.push_back(std::min<int32_t>(offset - items.starts[item], items.kept[item]));
    }
  }
  return Elements::Own(std::move(offsets));
}

// `part` has `width` elements for each entry.
Elements Padded(const Elements& part, int64_t width, const Items& items, int64_t capacity) {
  const int64_t entry = width * SizeOf(part.dtype());
  const Buffer padded = Buffer::Allocate(std::ssize(items.kept) * capacity * entry);
  std::memset(padded.data(), 0, padded.size());
  for (size_t item = 0; item < items.kept.size(); ++item) {
    std::copy_n(part.data() + items.starts[item] * entry, items.kept[item] * entry,
                padded.data() + item * capacity * entry);
  }
  return {part.dtype(), padded};
}

}  // namespace

absl::Status Unstack(const Array& lines, const Conversion& conversion, Array& result) {
  const bool coo = result.format == Format::kCoo;
  const std::span<const int32_t> offsets = lines.offsets.As<int32_t>();
  const int64_t lines_per_item = coo ? result.rows() : OffsetsPerItem(result) - 1;
  ASSIGN_OR_RETURN(Items items, FindItems(offsets, lines_per_item, conversion, result));

  result.values = lines.values;
  Elements& indices = result.format == Format::kCsc ? result.row_indices : result.column_indices;
  indices = lines.column_indices;
  if (coo) {
    result.row_indices = RowOfEachEntry(offsets, lines_per_item);
  } else {
    const bool as_they_are = !result.batch && !conversion.truncate;
    result.offsets = as_they_are ? lines.offsets : OffsetsOfItems(offsets, lines_per_item, items);
  }

  if (conversion.capacity) {
    result.values = Padded(result.values, result.block_size(), items, *conversion.capacity);
    indices = Padded(indices, 1, items, *conversion.capacity);
    if (coo) result.row_indices = Padded(result.row_indices, 1, items, *conversion.capacity);
    result.entries = std::move(items.kept);
  } else if (result.batch) {
    result.batch_offsets = Elements::Own(std::move(items.starts));
  }

  for (Elements* part :
       {&result.offsets, &result.row_indices, &result.column_indices, &result.batch_offsets}) {
    ASSIGN_OR_RETURN(*part, CastElements(*part, conversion.index_dtype));
  }
  return absl::OkStatus();
}

}  // namespace sparsewire
