#include "server/ops/product_checks.h"

#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

std::string TextOf(const Outline& outline) { return ShapeText(outline.shape, outline.batch); }

std::string DTypesWhere(const auto& allowed) {
  std::vector<const char*> names;
  for (DType dtype : kDTypes) {
    if (allowed(dtype)) names.push_back(NameOf(dtype));
  }
  return absl::StrJoin(names, " or ");
}

absl::StatusOr<DType> CheckDTypes(const ProductOutline& product) {
  const DType a = product.a.dtype;
  const DType x = product.x.dtype;
  if (!IsValue(a)) {
    return Error(reason::kDTypeMismatch, product.label, " is ", NameOf(a), ", but a matrix holds ",
                 DTypesWhere(IsValue));
  }
  if (!Multiplies(a, x)) {
    return Error(reason::kDTypeMismatch, "x is ", NameOf(x), ", but ", product.label, " is ",
                 NameOf(a), " and the server does not cast, so x must be ",
                 DTypesWhere([a](DType each) { return Multiplies(a, each); }));
  }
  const DType y = product.dtype.value_or(UsualResultDType(x));
  if (!IsResultDType(x, y)) {
    return Error(reason::kDTypeMismatch, "epilogue.dtype is ", NameOf(y), ", but x is ", NameOf(x),
                 ", so the result is ",
                 DTypesWhere([x](DType each) { return IsResultDType(x, each); }));
  }
  if (product.c && product.c->dtype != y) {
    return Error(reason::kDTypeMismatch, "epilogue.c is ", NameOf(product.c->dtype),
                 ", but the result is ", NameOf(y), " and the server does not cast");
  }
  for (const auto& [field, scalar] : {std::pair("alpha", product.alpha), {"beta", product.beta}}) {
    const bool suits = IsInteger(y) ? Holds<int32_t>(scalar) : IsComplex(y) || scalar.imag == 0;
    if (suits) continue;
    return Error(reason::kDTypeMismatch, "epilogue.", field, " is ", NumberText(scalar),
                 ", but the result is ", NameOf(y), ", which cannot hold that");
  }
  return y;
}

absl::Status CheckC(const Outline& c, const Outline& y) {
  if (c.rows() == y.rows() && c.columns() == y.columns() && (!c.batch || c.batch == y.batch)) {
    return absl::OkStatus();
  }
  return Error(reason::kShapeMismatch, "epilogue.c is ", TextOf(c), ", but the result is ",
               ShapeText({y.rows(), y.columns()}, y.batch));
}

}  // namespace

absl::StatusOr<Outline> CheckProduct(const ProductOutline& product) {
  const Outline& a = product.a;
  const Outline& x = product.x;
  ASSIGN_OR_RETURN(const DType dtype, CheckDTypes(product));
  const bool flipped = product.op != Op::kNone;
  if (const int64_t inner = flipped ? a.rows() : a.columns(); x.rows() != inner) {
    const char* op = product.op == Op::kAdjoint ? " and adjoint is set" : " and transpose is set";
    return Error(reason::kShapeMismatch, "x has ", x.rows(), " rows, but ", product.label, " is ",
                 TextOf(a), flipped ? op : "", ", so x needs ", inner);
  }
  if (a.batch && x.batch && a.batch != x.batch) {
    return Error(reason::kShapeMismatch, "x is a batch of ", *x.batch, ", but ", product.label,
                 " is a batch of ", *a.batch);
  }
  Outline y = {Format::kDense, dtype, x.shape, a.batch ? a.batch : x.batch};
  y.shape[0] = flipped ? a.columns() : a.rows();
  if (product.c) RETURN_IF_ERROR(CheckC(*product.c, y));
  if (y.items() * y.rows() > kMaxExtent) {
    return Error(reason::kTooLarge, "the result is ", TextOf(y),
                 ", but the items of a batch may have at most ", kMaxExtent, " rows together");
  }
  return y;
}

}  // namespace sparsewire
