#include "tests/bench/kernels/pattern.h"

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "core/sizes.h"

namespace sparsewire::bench {
namespace {

// The first `count` of an endless run of copies of `indices`, each `step` higher than the last.
Elements RisingCopies(std::span<const int32_t> indices, int64_t step, int64_t count) {
  const Buffer copies = Buffer::Allocate(count * SizeOf(DType::kI32));
  ParallelFor(count, std::ssize(indices), [&](int64_t begin, int64_t end) {
    const auto rise = static_cast<int32_t>(begin / std::ssize(indices) * step);
    std::ranges::transform(indices.first(end - begin), copies.As<int32_t>().begin() + begin,
                           [rise](int32_t index) { return index + rise; });
  });
  return {DType::kI32, copies};
}

}  // namespace

absl::StatusOr<Pattern> Pattern::Of(const Array& unchecked) {
  ASSIGN_OR_RETURN(const CanonicalCsr a, CanonicalCsr::From(unchecked));
  return Pattern{a.rows(), a.columns(), a.array().offsets, a.array().column_indices};
}

Pattern Pattern::Repeated(int64_t most_entries, int64_t longest_side) const {
  const int64_t copies = std::max<int64_t>(
      1, std::min(most_entries / entries(), longest_side / std::max(rows, columns)));
  return {copies * rows, copies * columns,
          RisingCopies(offsets.As<int32_t>().first(rows), entries(), copies * rows + 1),
          RisingCopies(column_indices.As<int32_t>(), columns, copies * entries())};
}

absl::StatusOr<CanonicalCsr> Pattern::WithRandomValues(DType dtype, Values values) const {
  return CanonicalCsr::From(CsrArray(rows, columns, offsets, column_indices,
                                     RandomValues(dtype, entries(), /*seed=*/1, values)));
}

}  // namespace sparsewire::bench
