#include "server/ops/matched_rows.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

constexpr int32_t kUnknown = -1;

bool IsVector(const Canonical& operand) { return operand.outline().shape.size() == 1; }

const std::optional<LabelIndex>& LabelsAlongRows(const Canonical& operand) {
  return IsVector(operand) ? operand.labels().rows : operand.labels().columns;
}

// Of each entry.
std::vector<int32_t> PlacesOf(const CanonicalCsr& rows, const Labels& own, const LabelIndex& axis) {
  const std::span<const int32_t> columns = rows.column_indices();
  std::vector<int32_t> places(columns.size());
  ParallelFor(rows.entries(), 1 << 12, [&](int64_t begin, int64_t end) {
    for (int64_t at = begin; at < end; ++at) {
      places[at] = axis.Find(own, columns[at]).value_or(kUnknown);
    }
  });
  return places;
}

// Without the entries whose place is unknown.
absl::StatusOr<CanonicalCsr> Moved(const CanonicalCsr& rows, std::vector<int32_t> places,
                                   int64_t length) {
  const int64_t width = SizeOf(rows.dtype());
  const Buffer values = Buffer::Allocate(rows.values().bytes());
  std::vector<int32_t> offsets(rows.rows() + 1);
  int32_t kept = 0;
  for (int64_t row = 0; row < rows.rows(); ++row) {
    for (int32_t at = rows.offsets()[row]; at < rows.offsets()[row + 1]; ++at) {
      if (places[at] == kUnknown) continue;
      std::copy_n(rows.values().data() + at * width, width, values.data() + kept * width);
      places[kept++] = places[at];
    }
    offsets[row + 1] = kept;
  }
  places.resize(kept);
  return CanonicalCsr::From(CsrArray(rows.rows(), length, Elements::Own(std::move(offsets)),
                                     Elements::Own(std::move(places)),
                                     {rows.dtype(), values.Slice(0, kept * width)}));
}

absl::StatusOr<CanonicalCsr> MatchedByLabel(Computation& call, const CanonicalCsr& rows,
                                            const Labels& own, const std::string& mention,
                                            const Axis& axis) {
  if (!axis.labels) {
    return Error(reason::kInvalidField, mention, " has labels, but ", axis.mention, " have none");
  }
  const Labels& known = axis.labels->labels();
  // An empty list does not say of what kind it is.
  if (own.kind() != known.kind() && own.size() > 0 && known.size() > 0) {
    return Error(reason::kDTypeMismatch, mention, " has ", NameOf(own.kind()), " labels, such as ",
                 LabelText(own, 0), ", but ", axis.mention, " have ", NameOf(known.kind()),
                 " labels, such as ", LabelText(known, 0));
  }
  RETURN_IF_ERROR(call.Admit(rows.bytes() + CanonicalCsr::BytesToBuild(rows.array())));
  std::vector<int32_t> places = own.kind() == known.kind()
                                    ? PlacesOf(rows, own, *axis.labels)
                                    : std::vector<int32_t>(rows.entries(), kUnknown);
  const auto unknown = std::ranges::find(places, kUnknown);
  if (unknown == places.end() || axis.skip_unknown) {
    return Moved(rows, std::move(places), axis.length);
  }
  return Error(reason::kUnknownLabel, mention, " names ",
               LabelText(own, rows.column_indices()[unknown - places.begin()]),
               ", which is not among ", axis.mention, "; skip_unknown passes over such labels");
}

}  // namespace

bool RunsAlong(const Canonical& operand, const Axis& axis) {
  const Outline& outline = operand.outline();
  return !outline.batch && (LabelsAlongRows(operand) || outline.shape.back() == axis.length);
}

absl::StatusOr<CanonicalCsr> MatchedRows(Computation& call, const LoadedVersion& operand,
                                         const std::string& mention, const Axis& axis) {
  ASSIGN_OR_RETURN(CanonicalCsr rows, Prefixed(mention + ": ", call.HostCsr(operand)));
  if (IsVector(operand.array())) {
    RETURN_IF_ERROR(call.Admit(rows.bytes()));
    rows = rows.Transposed();
  }
  const std::optional<LabelIndex>& own = LabelsAlongRows(operand.array());
  if (!own) return rows;
  return MatchedByLabel(call, rows, own->labels(), mention, axis);
}

std::optional<LabelIndex> LabelsOfRows(const Canonical& operand) {
  return IsVector(operand) ? std::nullopt : operand.labels().rows;
}

}  // namespace sparsewire
