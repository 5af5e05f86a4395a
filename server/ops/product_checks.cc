#include "server/ops/product_checks.h"

#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

using DTypeFilter = absl::FunctionRef<bool(DType)>;

std::string DTypesWhere(DTypeFilter allowed) {
  std::vector<const char*> names;
  for (DType dtype : kDTypes) {
    if (allowed(dtype)) names.push_back(NameOf(dtype));
  }
  return absl::StrJoin(names, " or ");
}

absl::Status CheckDTypes(const ProductOutline& product) {
  const DType a = product.a.dtype;
  const DType x = product.x.dtype;
  if (!IsValue(a)) {
    return Error(reason::kDTypeMismatch, product.mention, " is ", NameOf(a),
                 ", but a matrix holds ", DTypesWhere([](DType each) { return IsValue(each); }));
  }
  if (Multiplies(a, x)) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, product.x_mention, " is ", NameOf(x), ", but ",
               product.mention, " is ", NameOf(a), " and the server does not cast, so x must be ",
               DTypesWhere([a](DType each) { return Multiplies(a, each); }));
}

absl::StatusOr<DType> ResultDType(DType x, std::optional<DType> asked, DTypeFilter allowed) {
  const DType y = asked.value_or(UsualResultDType(x));
  if (allowed(y)) return y;
  return Error(reason::kDTypeMismatch, "epilogue.dtype is ", NameOf(y), ", but x is ", NameOf(x),
               ", so the result is ", DTypesWhere(allowed));
}

absl::Status CheckScalar(const char* field, std::complex<double> number, DType y) {
  const Scalar scalar(number.real(), number.imag());
  if (IsInteger(y) ? Holds<int32_t>(scalar) : IsComplex(y) || scalar.imag == 0) {
    return absl::OkStatus();
  }
  return Error(reason::kDTypeMismatch, "epilogue.", field, " is ", NumberText(scalar),
               ", but the result is ", NameOf(y), ", which cannot hold that");
}

absl::Status CheckC(const CheckedStage& stage) {
  if (!stage.epilogue.c) return absl::OkStatus();
  const Outline c = Outline::Of(stage.epilogue.c->array());
  const Outline& p = stage.p;
  if (c.dtype != stage.y.dtype) {
    return Error(reason::kDTypeMismatch, "epilogue.c is ", NameOf(c.dtype), ", but the result is ",
                 NameOf(stage.y.dtype), " and the server does not cast");
  }
  if (c.matrix() == p.matrix() && (!c.batch || c.batch == p.batch)) {
    return absl::OkStatus();
  }
  return Error(reason::kShapeMismatch, "epilogue.c is ", TextOf(c), ", but the result is ",
               ShapeText({p.rows(), p.columns()}, p.batch),
               stage.epilogue.gate == Gate::kNone ? "" : " before the gate");
}

// One row or one column is as good as a vector, since that is all that some files can hold.
absl::Status CheckVector(const char* field, const std::optional<Dense>& vector, int64_t length,
                         const char* each) {
  if (!vector) return absl::OkStatus();
  const Outline outline = Outline::Of(vector->array());
  if (outline.batch || (outline.rows() != 1 && outline.columns() != 1)) {
    return Error(reason::kShapeMismatch, "epilogue.", field, " is ", TextOf(outline),
                 ", but must be one vector");
  }
  if (outline.size() == length) return absl::OkStatus();
  return Error(reason::kShapeMismatch, "epilogue.", field, " has ", outline.size(),
               " elements, but needs ", length, ", one for each ", each);
}

absl::Status CheckNonlinear(const CheckedStage& stage) {
  const Activation activation = stage.epilogue.activation;
  const Gate gate = stage.epilogue.gate;
  const bool gated = gate != Gate::kNone;
  if (!gated && activation == Activation::kNone) return absl::OkStatus();
  const std::string asked = gated ? absl::StrCat("epilogue.gate is ", NameOf(gate))
                                  : absl::StrCat("epilogue.activation is ", NameOf(activation));
  const DType y = stage.y.dtype;
  if (gated && activation != Activation::kNone) {
    return Error(reason::kInvalidField, asked, " and epilogue.activation is ", NameOf(activation),
                 ", but only one may be set: a gate has its own activation");
  }
  if (IsComplex(y)) {
    return Error(reason::kDTypeMismatch, asked, ", which takes real numbers, but the result is ",
                 NameOf(y));
  }
  if (IsInteger(y) && !(IsIntegral(activation) && IsIntegral(gate))) {
    return Error(reason::kDTypeMismatch, asked, ", which gives fractions, but the result is ",
                 NameOf(y), "; set epilogue.dtype to a float type");
  }
  if (gated && stage.p.rows() % 2 != 0) {
    return Error(reason::kShapeMismatch, asked, ", which takes rows in pairs, but there are ",
                 stage.p.rows());
  }
  return absl::OkStatus();
}

absl::StatusOr<CheckedStage> CheckEpilogue(StatedEpilogue<Dense> stated, const Outline& p,
                                           DType dtype) {
  CheckedStage stage = {std::move(stated), p, p};
  const StatedEpilogue<Dense>& epilogue = stage.epilogue;
  stage.y.dtype = dtype;
  if (epilogue.gate != Gate::kNone) stage.y.shape[0] /= 2;
  RETURN_IF_ERROR(CheckScalar("alpha", epilogue.alpha, dtype));
  RETURN_IF_ERROR(CheckScalar("beta", epilogue.beta, dtype));
  RETURN_IF_ERROR(CheckNonlinear(stage));
  RETURN_IF_ERROR(CheckC(stage));
  const char* row = epilogue.gate == Gate::kNone ? "row" : "row before the gate";
  RETURN_IF_ERROR(CheckVector("scale_per_row", epilogue.scale_per_row, p.rows(), row));
  RETURN_IF_ERROR(
      CheckVector("scale_per_column", epilogue.scale_per_column, p.columns(), "column"));
  RETURN_IF_ERROR(CheckVector("bias_per_row", epilogue.bias_per_row, p.rows(), row));
  RETURN_IF_ERROR(CheckVector("bias_per_column", epilogue.bias_per_column, p.columns(), "column"));
  if (p.items() * p.rows() > kMaxExtent) {
    return Error(reason::kTooLarge, "the result is ", TextOf(p),
                 ", but the items of a batch may have at most ", kMaxExtent, " rows together");
  }
  return stage;
}

}  // namespace

absl::StatusOr<CheckedStage> CheckProduct(const ProductOutline& product,
                                          StatedEpilogue<Dense> epilogue) {
  const Outline& a = product.a;
  const Outline& x = product.x;
  RETURN_IF_ERROR(CheckDTypes(product));
  ASSIGN_OR_RETURN(const DType dtype, ResultDType(x.dtype, epilogue.dtype, [&](DType y) {
                     return IsResultDType(x.dtype, y);
                   }));
  const bool flipped = product.op != Op::kNone;
  const MatrixShape applied = a.matrix().After(product.op);
  const GemmShape gemm = {applied.rows, x.columns(), applied.columns};
  if (x.matrix() != gemm.b()) {
    const char* op = product.op == Op::kAdjoint ? " and adjoint is set" : " and transpose is set";
    return Error(reason::kShapeMismatch, product.x_mention, " has ", x.rows(), " rows, but ",
                 product.mention, " is ", TextOf(a), flipped ? op : "", ", so x needs ", gemm.k);
  }
  if (a.batch && x.batch && a.batch != x.batch) {
    return Error(reason::kShapeMismatch, "x is a batch of ", *x.batch, ", but ", product.mention,
                 " is a batch of ", *a.batch);
  }
  Outline p = {Format::kDense, SumDType(x.dtype), x.shape, a.batch ? a.batch : x.batch};
  p.shape[0] = gemm.m;
  return CheckEpilogue(std::move(epilogue), p, dtype);
}

absl::StatusOr<CheckedStage> CheckElementwise(const Outline& x, StatedEpilogue<Dense> epilogue) {
  if (x.dtype == DType::kI64) {
    return Error(reason::kDTypeMismatch, "x is i64, but must be ",
                 DTypesWhere([](DType each) { return each != DType::kI64; }));
  }
  ASSIGN_OR_RETURN(const DType dtype, ResultDType(x.dtype, epilogue.dtype, [&](DType y) {
                     return Maps(x.dtype, y) && y != DType::kI8;
                   }));
  return CheckEpilogue(std::move(epilogue), {Format::kDense, SumDType(x.dtype), x.shape, x.batch},
                       dtype);
}

}  // namespace sparsewire
