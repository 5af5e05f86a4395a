#include "core/index_checks.h"

#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

absl::Status CheckRange(const char* field, const Elements& elements, int64_t extent,
                        const char* unit, const Array& array) {
  if (elements.empty()) return absl::OkStatus();
  const bool coo = array.format == Format::kCoo;
  const int64_t limit = coo && array.padded ? extent + 1 : extent;
  return VisitIndexType(elements.dtype(), [&]<typename Index>(Index) {
    const std::span<const Index> indices = elements.As<Index>();
    const int64_t bad = FindFirst(
        elements.size(), [=](int64_t at) { return indices[at] < 0 || indices[at] >= limit; });
    if (bad == elements.size()) return absl::OkStatus();
    return Error(reason::kIndexOutOfRange, field, "[", bad, "] is ", indices[bad],
                 ", but the matrix has ", extent, " ", unit,
                 array.format == Format::kBsr ? " of blocks" : "", ", counted from 0",
                 coo && indices[bad] == extent ? "; set padded if it marks padding" : "");
  });
}

}  // namespace

absl::Status CheckOffsets(const char* field, const Elements& offsets, int64_t entries) {
  const int64_t last = offsets.size() - 1;
  if (offsets.IndexAt(0) != 0) {
    return Error(reason::kInvalidOffsets, field, "[0] is ", offsets.IndexAt(0), ", but must be 0");
  }
  const int64_t fall =
      FindFirst(last, [&](int64_t at) { return offsets.IndexAt(at + 1) < offsets.IndexAt(at); });
  if (fall != last) {
    return Error(reason::kInvalidOffsets, field, "[", fall + 1, "] is ", offsets.IndexAt(fall + 1),
                 ", below ", field, "[", fall, "], which is ", offsets.IndexAt(fall));
  }
  if (offsets.IndexAt(last) != entries) {
    return Error(reason::kInvalidOffsets, field, "[", last, "] is ", offsets.IndexAt(last),
                 ", but the last offset must be the number of entries, ", entries);
  }
  return absl::OkStatus();
}

absl::Status CheckIndices(const Array& outlined) {
  if (!outlined.offsets.empty()) {
    RETURN_IF_ERROR(
        CheckOffsets("offsets", outlined.offsets, outlined.values.size() / outlined.block_size()));
  }
  const auto [rows, columns] = IndexExtents(outlined);
  RETURN_IF_ERROR(CheckRange("row_indices", outlined.row_indices, rows, "rows", outlined));
  return CheckRange("column_indices", outlined.column_indices, columns, "columns", outlined);
}

}  // namespace sparsewire
