// Queries or filters, to be cut into runs of rows.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/slices.h"
#include "core/canonical_csr.h"
#include "core/labels.h"

namespace sparsewire {

struct SparseRows {
  // `array` has passed CheckOutline and is not a batch. A vector is one row.
  static absl::StatusOr<SparseRows> From(const Array& array);

  int64_t size() const { return csr.rows(); }

  // The most that one row adds to a message.
  int64_t BytesOf(int64_t row) const;

  // If the columns have labels, the result has only those that these rows use.
  Array Cut(Run rows) const;

  CanonicalCsr csr;
  std::optional<Labels> labels;  // Of the columns.
};

// One CSR matrix with i32 indices, without its empty columns. `used` gets those that are kept.
Array WithoutEmptyColumns(Array csr, std::vector<int32_t>& used);

}  // namespace sparsewire
