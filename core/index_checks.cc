#include "core/index_checks.h"

#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

absl::Status CheckRange(const char* field, const Elements& elements, int64_t extent,
                        const char* unit) {
  if (elements.empty()) return absl::OkStatus();
  return VisitIndexType(elements.dtype(), [&]<typename Index>(Index) {
    const std::span<const Index> indices = elements.As<Index>();
    const int64_t bad = FindFirst(
        elements.size(), [=](int64_t at) { return indices[at] < 0 || indices[at] >= extent; });
    if (bad == elements.size()) return absl::OkStatus();
    return Error(reason::kIndexOutOfRange, field, "[", bad, "] is ", indices[bad],
                 ", but the matrix has ", extent, " ", unit, ", counted from 0");
  });
}

template <typename Index>
absl::Status CheckOffsets(std::span<const Index> offsets, int64_t entries) {
  const int64_t last = std::ssize(offsets) - 1;
  if (offsets[0] != 0) {
    return Error(reason::kInvalidOffsets, "offsets[0] is ", offsets[0], ", but must be 0");
  }
  const int64_t fall = FindFirst(last, [=](int64_t at) { return offsets[at + 1] < offsets[at]; });
  if (fall != last) {
    return Error(reason::kInvalidOffsets, "offsets[", fall + 1, "] is ", offsets[fall + 1],
                 ", below offsets[", fall, "], which is ", offsets[fall]);
  }
  if (offsets[last] != entries) {
    return Error(reason::kInvalidOffsets, "offsets[", last, "] is ", offsets[last],
                 ", but the last offset must be the number of values, ", entries);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckIndices(const Array& outlined) {
  if (!outlined.offsets.empty()) {
    RETURN_IF_ERROR(VisitIndexType(outlined.offsets.dtype(), [&]<typename Index>(Index) {
      return CheckOffsets(outlined.offsets.As<Index>(), outlined.values.size());
    }));
  }
  RETURN_IF_ERROR(CheckRange("row_indices", outlined.row_indices, outlined.shape[0], "rows"));
  return CheckRange("column_indices", outlined.column_indices, outlined.shape[1], "columns");
}

}  // namespace sparsewire
