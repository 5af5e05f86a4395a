#include "client/cpp/hits.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "client/cpp/replies.h"
#include "client/cpp/types.h"
#include "core/error.h"
#include "core/flatten.h"

namespace sparsewire {
namespace {

Elements Joined(std::span<const Array> parts, Elements Array::*field) {
  int64_t bytes = 0;
  for (const Array& part : parts) bytes += (part.*field).bytes();
  Buffer memory = Buffer::Allocate(bytes);
  std::byte* next = memory.data();
  for (const Array& part : parts) {
    next = std::copy_n((part.*field).data(), (part.*field).bytes(), next);
  }
  return {(parts[0].*field).dtype(), std::move(memory)};
}

}  // namespace

std::span<const int32_t> TopKResult::ids(int64_t query) const {
  const int64_t first = hits.offsets.IndexAt(query);
  return hits.column_indices.As<int32_t>().subspan(first, hits.offsets.IndexAt(query + 1) - first);
}

std::vector<double> TopKResult::scores(int64_t query) const {
  const auto row = [&](auto all) {
    return std::vector<double>(all.begin() + hits.offsets.IndexAt(query),
                               all.begin() + hits.offsets.IndexAt(query + 1));
  };
  return hits.dtype() == DType::kF32 ? row(hits.values.As<float>()) : row(hits.values.As<double>());
}

std::vector<Label> TopKResult::labels(int64_t query) const {
  std::vector<Label> row;
  if (!hit_labels) return row;
  for (int64_t at = hits.offsets.IndexAt(query); at < hits.offsets.IndexAt(query + 1); ++at) {
    row.push_back(LabelAt(*hit_labels, at));
  }
  return row;
}

absl::StatusOr<Array> CheckedHits(Array decoded, std::optional<int64_t> queries) {
  // A message leaves out indices that are empty, and their dtype with them.
  if (decoded.column_indices.empty())
    decoded.column_indices = Elements::Own(std::vector<int32_t>());
  if (decoded.format != Format::kCsr || decoded.batch ||
      decoded.column_indices.dtype() != DType::kI32 ||
      (decoded.dtype() != DType::kF32 && decoded.dtype() != DType::kF64)) {
    return BlameServer(
        Error(reason::kInvalidField, "hits must be one CSR matrix of f32 or f64, with i32 ids"));
  }
  if (queries && decoded.rows() != *queries) {
    return BlameServer(Error(reason::kShapeMismatch, "hits has ", decoded.rows(),
                             " rows, but needs ", *queries, ", one for each query"));
  }
  return BlameServer(Flatten(decoded));
}

absl::StatusOr<Array> JoinHits(std::span<const Array> parts) {
  // Together they may have more hits than 32 bits can count.
  std::vector<int64_t> offsets = {0};
  for (const Array& part : parts) {
    if (part.dtype() != parts[0].dtype() || part.columns() != parts[0].columns()) {
      return BlameServer(
          Error(reason::kShapeMismatch, "the parts of hits differ in their dtype or width"));
    }
    const int64_t before = offsets.back();
    for (int64_t row = 1; row <= part.rows(); ++row) {
      offsets.push_back(before + part.offsets.IndexAt(row));
    }
  }
  const int64_t rows = std::ssize(offsets) - 1;
  return CatchBadAlloc([&]() -> absl::StatusOr<Array> {
    return CsrArray(rows, parts[0].columns(), Elements::Own(std::move(offsets)),
                    Joined(parts, &Array::column_indices), Joined(parts, &Array::values));
  });
}

}  // namespace sparsewire
