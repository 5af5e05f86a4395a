// Queries, filters and seeds: operands whose rows run along an axis of A, by position or by label.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/ops/computation.h"

namespace sparsewire {

struct Axis {
  int64_t length = 0;
  std::optional<LabelIndex> labels;
  std::string mention;        // Such as: the rows of "web".
  bool skip_unknown = false;  // Drops an entry whose label it lacks, in place of kUnknownLabel.
};

// Whether `operand` is a vector or one matrix, with labels along its rows or else of that length.
bool RunsAlong(const Canonical& operand, const Axis& axis);

// Such an operand with each entry at its place on the axis. A vector is one row.
absl::StatusOr<CanonicalCsr> MatchedRows(Computation& call, const LoadedVersion& operand,
                                         const std::string& mention, const Axis& axis);

// Those of the rows that MatchedRows gives.
std::optional<LabelIndex> LabelsOfRows(const Canonical& operand);

}  // namespace sparsewire
