#include "server/ops/top_k/top_k.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/cast.h"
#include "core/error.h"
#include "server/ops/matched_rows.h"
#include "server/ops/top_k/top_k_job.h"

namespace sparsewire {
namespace {

// A warp finds the k-th of its list by going through it a few times.
constexpr int64_t kLargestK = 4096;

absl::Status CheckFields(const TopKInputs& request) {
  if (request.k < 1 || request.k > kLargestK) {
    return Error(request.k < 1 ? reason::kInvalidField : reason::kTooLarge, "k is ", request.k,
                 ", but must be from 1 to ", kLargestK);
  }
  if (!std::isnan(request.min_score.value_or(0))) return absl::OkStatus();
  return Error(reason::kInvalidField, "min_score is nan, which no score reaches");
}

absl::Status CheckMatrix(const std::string& mention, const Outline& a) {
  if (a.batch)
    return Error(reason::kShapeMismatch, mention, " is a batch of ", *a.batch,
                 ", but must be one matrix");
  if (IsRealFloat(a.dtype)) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, mention, " is ", NameOf(a.dtype),
               ", but TopK needs f32, f64, f16 or bf16");
}

struct OpenedRows {
  CanonicalCsr rows;
  std::optional<LabelIndex> labels;
};

// `why` says where the length of the axis comes from.
absl::StatusOr<OpenedRows> OpenRows(Computation& call, const char* field, const Operand& operand,
                                    const Axis& axis, const std::string& why) {
  ASSIGN_OR_RETURN(const MatrixHandle opened, call.OpenMatrix(field, operand));
  if (const Outline& outline = opened->array().outline(); !RunsAlong(opened->array(), axis)) {
    return Error(reason::kShapeMismatch, field, " is ", TextOf(outline), ", but ", why,
                 ", so it must be a vector of ", axis.length, " or one matrix with such rows");
  }
  ASSIGN_OR_RETURN(CanonicalCsr rows, MatchedRows(call, *opened, field, axis));
  return OpenedRows{std::move(rows), LabelsOfRows(opened->array())};
}

absl::Status AddFilters(Computation& call, const TopKInputs& request, const Axis& columns,
                        const std::string& why, const std::optional<LabelIndex>& of_queries,
                        QuerySet& set) {
  if (request.exclude) {
    ASSIGN_OR_RETURN(const OpenedRows exclude,
                     OpenRows(call, "exclude", *request.exclude, columns, why));
    if (exclude.rows.rows() != 1 && exclude.rows.rows() != set.queries.rows()) {
      return Error(reason::kShapeMismatch, "exclude has ", exclude.rows.rows(),
                   " rows, but needs one for each of the ", set.queries.rows(),
                   " queries, or one for all");
    }
    if (exclude.rows.rows() > 1 && exclude.labels && of_queries &&
        exclude.labels->labels() != of_queries->labels()) {
      return Error(reason::kShapeMismatch,
                   "the rows of exclude have other labels than those of queries, or another order");
    }
    set.exclude = exclude.rows;
  }
  if (!request.allow) return absl::OkStatus();
  ASSIGN_OR_RETURN(const OpenedRows allow, OpenRows(call, "allow", *request.allow, columns, why));
  set.allow = allow.rows;
  if (allow.rows.rows() == 1) return absl::OkStatus();
  return Error(reason::kShapeMismatch, "allow has ", allow.rows.rows(), " rows, but must have one");
}

// The rows and the columns of op(A).
std::pair<Axis, Axis> AxesOf(const Canonical& a, const std::string& mention,
                             const TopKInputs& request) {
  const Axis rows = {a.outline().rows(), a.labels().rows, "the rows of " + mention,
                     request.skip_unknown};
  const Axis columns = {a.outline().columns(), a.labels().columns, "the columns of " + mention,
                        request.skip_unknown};
  return request.op == Op::kNone ? std::pair(rows, columns) : std::pair(columns, rows);
}

absl::StatusOr<CanonicalCsr> InDTypeOfScores(Computation& call, const CanonicalCsr& queries,
                                             const std::string& mention, DType a) {
  if (!Multiplies(a, queries.dtype())) {
    return Error(reason::kDTypeMismatch, "queries is ", NameOf(queries.dtype()), ", but ", mention,
                 " is ", NameOf(a), " and the server does not cast");
  }
  if (queries.dtype() == SumDType(a)) return queries;
  RETURN_IF_ERROR(call.Admit(queries.entries() * SizeOf(SumDType(a))));
  Array widened = queries.array();
  ASSIGN_OR_RETURN(widened.values, CastElements(widened.values, SumDType(a)));
  return CanonicalCsr::From(widened);
}

absl::Status Submit(Computation& call, const TopKInputs& request) {
  RETURN_IF_ERROR(CheckFields(request));
  ASSIGN_OR_RETURN(const MatrixHandle matrix, call.OpenMatrix("a", request.a));
  const Outline& a = matrix->array().outline();
  const std::string mention = MentionOf(request.a, "a");
  RETURN_IF_ERROR(CheckMatrix(mention, a));
  const auto [rows, columns] = AxesOf(matrix->array(), mention, request);
  const std::string why = absl::StrCat(mention, " is ", ShapeText(a.shape),
                                       request.op == Op::kNone ? "" : " and is transposed");

  ASSIGN_OR_RETURN(const OpenedRows stated, OpenRows(call, "queries", request.queries, rows, why));
  ASSIGN_OR_RETURN(const CanonicalCsr queries,
                   InDTypeOfScores(call, stated.rows, mention, a.dtype));
  QuerySet set = {.queries = queries,
                  .k = static_cast<int32_t>(std::clamp<int64_t>(columns.length, 1, request.k)),
                  .min_score = request.min_score.value_or(-INFINITY)};
  // A score of f32 that was printed as 0.7 must pass a min_score of 0.7.
  if (queries.dtype() == DType::kF32 && Holds<float>(set.min_score))
    set.min_score = static_cast<float>(set.min_score);
  RETURN_IF_ERROR(AddFilters(call, request, columns, why, stated.labels, set));
  if (!request.omit_labels) call.LabelResult({stated.labels, columns.labels});

  const Outline most = {Format::kCsr, queries.dtype(), {queries.rows(), set.k}};
  if (most.size() > kMaxExtent) {
    return Error(reason::kTooLarge, queries.rows(), " queries of ", set.k, " hits would pass ",
                 kMaxExtent, " in all");
  }
  const int64_t bytes =
      most.size() * SizeOf(most.dtype) + (most.size() + most.rows() + 1) * SizeOf(DType::kI32);
  RETURN_IF_ERROR(call.CheckResultSize(most, bytes));
  RETURN_IF_ERROR(call.Admit(call.stores() ? 3 * bytes : bytes));
  // The transpose of an inline matrix has an offset for each column, however few its entries.
  if (request.op != Op::kNone && matrix->version().empty())
    RETURN_IF_ERROR(call.Admit(rows.length * SizeOf(DType::kI32)));
  ASSIGN_OR_RETURN(Operator op_a, call.Arrange(matrix, Arrangement::kStacked, request.op));
  return SubmitSearch(call, std::move(op_a), std::move(set));
}

}  // namespace

void TopK(const Context& context, TopKInputs request, AdmittedCall call) {
  std::make_shared<Computation>(context, std::move(call))
      ->Run(/*quick=*/false,
            [request = std::move(request)](Computation& self) { return Submit(self, request); });
}

}  // namespace sparsewire
