#include "server/ops/top_k.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/cast.h"
#include "core/error.h"
#include "server/ops/top_k_job.h"

namespace sparsewire {
namespace {

// A warp finds the k-th of its list by going through it a few times.
constexpr int64_t kLargestK = 4096;

absl::Status CheckFields(const TopKCall& request) {
  if (request.k < 1 || request.k > kLargestK) {
    return Error(request.k < 1 ? reason::kInvalidField : reason::kTooLarge, "k is ", request.k,
                 ", but must be from 1 to ", kLargestK);
  }
  if (!std::isnan(request.min_score.value_or(0))) return absl::OkStatus();
  return Error(reason::kInvalidField, "min_score is nan, which no score reaches");
}

absl::Status CheckMatrix(const std::string& label, const Outline& a) {
  if (a.batch)
    return Error(reason::kShapeMismatch, label, " is a batch of ", *a.batch,
                 ", but must be one matrix");
  if (!IsInteger(a.dtype) && !IsComplex(a.dtype)) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, label, " is ", NameOf(a.dtype),
               ", but TopK needs f32, f64, f16 or bf16");
}

// Rows of `length`, of which a vector is one. `why` says where that length comes from.
absl::StatusOr<CanonicalCsr> OpenRows(Computation& call, const char* field, const Operand& operand,
                                      int64_t length, const std::string& why) {
  ASSIGN_OR_RETURN(const MatrixHandle rows, call.OpenMatrix(field, operand));
  const Outline& outline = rows->array().outline();
  if (outline.batch || outline.shape.back() != length) {
    return Error(reason::kShapeMismatch, field, " is ", ShapeText(outline.shape, outline.batch),
                 ", but ", why, ", so it must be a vector of ", length,
                 " or one matrix with such rows");
  }
  absl::StatusOr<CanonicalCsr> csr = call.HostCsr(*rows);
  RETURN_IF_ERROR(Prefixed(absl::StrCat(field, ": "), csr.status()));
  if (outline.shape.size() == 2) return csr;
  RETURN_IF_ERROR(call.Admit(csr->bytes()));
  return csr->Transposed();
}

absl::StatusOr<CanonicalCsr> InDTypeOfScores(Computation& call, const CanonicalCsr& queries,
                                             const std::string& label, DType a) {
  if (!Multiplies(a, queries.dtype())) {
    return Error(reason::kDTypeMismatch, "queries is ", NameOf(queries.dtype()), ", but ", label,
                 " is ", NameOf(a), " and the server does not cast");
  }
  if (queries.dtype() == SumDType(a)) return queries;
  RETURN_IF_ERROR(call.Admit(queries.entries() * SizeOf(SumDType(a))));
  Array widened = queries.array();
  ASSIGN_OR_RETURN(widened.values, CastElements(widened.values, SumDType(a)));
  return CanonicalCsr::From(widened);
}

absl::Status Submit(Computation& call, const TopKCall& request) {
  RETURN_IF_ERROR(CheckFields(request));
  ASSIGN_OR_RETURN(const MatrixHandle matrix, call.OpenMatrix("a", request.a));
  const Outline& a = matrix->array().outline();
  const std::string label = LabelOf(request.a, "a");
  RETURN_IF_ERROR(CheckMatrix(label, a));
  const MatrixShape shape = a.matrix().After(request.op);
  const std::string why = absl::StrCat(label, " is ", ShapeText(a.shape),
                                       request.op == Op::kNone ? "" : " and is transposed");

  ASSIGN_OR_RETURN(const CanonicalCsr stated,
                   OpenRows(call, "queries", request.queries, shape.rows, why));
  ASSIGN_OR_RETURN(const CanonicalCsr queries, InDTypeOfScores(call, stated, label, a.dtype));
  QuerySet set = {.queries = queries,
                  .k = static_cast<int32_t>(std::clamp<int64_t>(shape.columns, 1, request.k)),
                  .min_score = request.min_score.value_or(-INFINITY)};
  // A score of f32 that was printed as 0.7 must pass a min_score of 0.7.
  if (queries.dtype() == DType::kF32 && Holds<float>(set.min_score))
    set.min_score = static_cast<float>(set.min_score);
  if (request.exclude) {
    ASSIGN_OR_RETURN(const CanonicalCsr exclude,
                     OpenRows(call, "exclude", *request.exclude, shape.columns, why));
    if (exclude.rows() != 1 && exclude.rows() != queries.rows()) {
      return Error(reason::kShapeMismatch, "exclude has ", exclude.rows(),
                   " rows, but needs one for each of the ", queries.rows(),
                   " queries, or one for all");
    }
    set.exclude = exclude;
  }
  if (request.allow) {
    ASSIGN_OR_RETURN(const CanonicalCsr allow,
                     OpenRows(call, "allow", *request.allow, shape.columns, why));
    if (allow.rows() != 1)
      return Error(reason::kShapeMismatch, "allow has ", allow.rows(), " rows, but must have one");
    set.allow = allow;
  }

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
    RETURN_IF_ERROR(call.Admit(shape.rows * SizeOf(DType::kI32)));
  ASSIGN_OR_RETURN(Operator op_a, call.Arrange(matrix, Arrangement::kStacked, request.op));
  return SubmitSearch(call, std::move(op_a), std::move(set));
}

}  // namespace

void TopK(const Context& context, TopKCall request, AdmittedCall call) {
  std::make_shared<Computation>(context, std::move(call))
      ->Run(/*quick=*/false,
            [request = std::move(request)](Computation& self) { return Submit(self, request); });
}

}  // namespace sparsewire
