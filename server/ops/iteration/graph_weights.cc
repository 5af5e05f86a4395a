#include "server/ops/iteration/graph_weights.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/cast.h"
#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

std::string NodeText(const std::optional<LabelIndex>& labels, int64_t node) {
  return labels ? LabelText(labels->labels(), node) : absl::StrCat(node);
}

absl::Status CheckWeights(const CanonicalCsr& a, const std::string& mention,
                          const AxisLabels& labels) {
  return VisitValueType(a.dtype(), [&]<typename A>(A) {
    const auto weight = [values = a.values().As<A>()](int64_t entry) {
      return Cast<double>(values[entry]);
    };
    const int64_t bad = FindFirst(a.entries(), [&](int64_t entry) {
      return !(weight(entry) >= 0) || std::isinf(weight(entry));
    });
    if (bad == a.entries()) return absl::OkStatus();
    const int64_t row = std::ranges::upper_bound(a.offsets(), bad) - a.offsets().begin() - 1;
    return Error(reason::kInvalidField, mention, "[", NodeText(labels.rows, row), ", ",
                 NodeText(labels.columns, a.column_indices()[bad]), "] is ",
                 NumberText(weight(bad)), ", but a weight must be finite and not negative");
  });
}

std::vector<double> RowSums(const CanonicalCsr& a, Op op) {
  std::vector<double> sums(a.shape().After(op).rows);
  VisitValueType(a.dtype(), [&]<typename A>(A) {
    const std::span<const A> values = a.values().As<A>();
    const std::span<const int32_t> offsets = a.offsets();
    if (op != Op::kNone) {
      for (size_t entry = 0; const int32_t column : a.column_indices())
        sums[column] += Cast<double>(values[entry++]);
      return;
    }
    ParallelFor(a.rows(), 1 << 12, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int32_t at = offsets[row]; at < offsets[row + 1]; ++at)
          sums[row] += Cast<double>(values[at]);
      }
    });
  });
  return sums;
}

}  // namespace

absl::StatusOr<Elements> InverseOutWeights(const CanonicalCsr& a, Op op, const std::string& mention,
                                           const Axis& nodes, DType scores) {
  RETURN_IF_ERROR(CheckWeights(a, mention, {nodes.labels, nodes.labels}));
  // Past these, a small score times the inverse would underflow, or the inverse overflow.
  const double most = scores == DType::kF32 ? 1e20 : 1e250;
  std::vector<double> sums = RowSums(a, op);
  for (int64_t node = 0; double& sum : sums) {
    if (sum > most || (sum > 0 && sum < 1 / most)) {
      return Error(reason::kInvalidField, "the weights out of node ", NodeText(nodes.labels, node),
                   " of ", mention, " add up to ", sum, ", but in ", NameOf(scores),
                   " they must be from ", 1 / most, " to ", most, ", or 0");
    }
    sum = sum > 0 ? 1 / sum : 0;
    ++node;
  }
  return CastElements(Elements::Own(std::move(sums)), scores);
}

absl::StatusOr<CanonicalCsr> NormalizedSeeds(const CanonicalCsr& seeds, const std::string& mention,
                                             const Axis& nodes, DType scores) {
  RETURN_IF_ERROR(CheckWeights(seeds, mention, {.columns = nodes.labels}));
  const std::vector<double> sums = RowSums(seeds, Op::kNone);
  ASSIGN_OR_RETURN(const Elements wide, CastElements(seeds.values(), DType::kF64));
  std::vector<double> shares(wide.As<double>().begin(), wide.As<double>().end());
  for (int64_t set = 0; set < seeds.rows(); ++set) {
    if (sums[set] == 0 || std::isinf(sums[set])) {
      return Error(reason::kInvalidField, "the weights of set ", set, " of ", mention,
                   " add up to ", sums[set], nodes.skip_unknown ? " without unknown labels" : "",
                   ", but need a sum that is finite and above 0");
    }
    for (int32_t at = seeds.offsets()[set]; at < seeds.offsets()[set + 1]; ++at)
      shares[at] /= sums[set];
  }
  Array array = seeds.array();
  ASSIGN_OR_RETURN(array.values, CastElements(Elements::Own(std::move(shares)), scores));
  return CanonicalCsr::From(array);
}

}  // namespace sparsewire
