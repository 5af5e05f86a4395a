#include "client/cli/multiply_command.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "client/cli/complex_parts.h"
#include "client/cli/input.h"
#include "client/cli/transfers.h"
#include "core/io/array_file.h"
#include "core/name.h"
#include "core/product_types.h"

namespace sparsewire::cli {
namespace {

bool IsAnythingComplex(const Input& x, const StatedEpilogue<Input>& epilogue) {
  return IsComplex(x.dtype()) || epilogue.alpha.imag() != 0 || epilogue.beta.imag() != 0 ||
         std::ranges::any_of(epilogue.operands(), [](const std::optional<Input>* each) {
           return each->has_value() && IsComplex((*each)->dtype());
         });
}

// The product as the server can take it, in one call.
absl::StatusOr<Product> ProductOf(const PinnedMatrix& a, const Input& x,
                                  const StatedEpilogue<Input>& epilogue,
                                  const MultiplyArguments& arguments) {
  const DType x_dtype = Multiplies(a.outline.dtype, x.dtype()) ? x.dtype() : a.outline.dtype;
  Product product = {.a = a.matrix, .op = arguments.op, .deterministic = arguments.deterministic};
  ASSIGN_OR_RETURN(product.x, x.ToOperand(x_dtype));
  ASSIGN_OR_RETURN(product.epilogue,
                   ForResult(epilogue, epilogue.dtype.value_or(UsualResultDType(x_dtype))));
  return product;
}

// The server multiplies a real matrix by the real and imaginary parts of x, as columns of one call.
// The epilogue may mix those parts, so it takes another.
absl::StatusOr<Result> MultiplyByParts(const Client& client, const PinnedMatrix& a, const Input& x,
                                       const StatedEpilogue<Input>& epilogue,
                                       const MultiplyArguments& arguments) {
  const DType dtype = a.outline.dtype == DType::kF64 ? DType::kC128 : DType::kC64;
  if (epilogue.dtype.value_or(dtype) != dtype) {
    return Error(reason::kDTypeMismatch, "--dtype is ", NameOf(*epilogue.dtype),
                 ", but a complex product with a matrix of ", NameOf(a.outline.dtype), " is ",
                 NameOf(dtype));
  }
  ASSIGN_OR_RETURN(const Dense whole, x.ToDense(dtype));
  ASSIGN_OR_RETURN(const StatedEpilogue<Operand> rest, ForResult(epilogue, dtype));
  ASSIGN_OR_RETURN(Result parts, client.Multiply({.a = a.matrix,
                                                  .x = SplitParts(whole),
                                                  .op = arguments.op,
                                                  .deterministic = arguments.deterministic}));
  ASSIGN_OR_RETURN(const Dense product, JoinParts(parts.array, whole.is_vector()));
  if (rest.keeps_values()) return Result{product.array(), std::move(parts.info)};
  ASSIGN_OR_RETURN(Result y, client.Elementwise({.x = product.array(), .epilogue = rest}));
  return Result{std::move(y.array), std::move(parts.info)};
}

absl::StatusOr<MultiplyOutcome> Deliver(const PinnedMatrix& a, const Result& result,
                                        const std::optional<std::string>& output) {
  ASSIGN_OR_RETURN(const Dense y, Dense::From(result.array));
  if (output) RETURN_IF_ERROR(WriteArray(*output, result.array));
  return Multiplied{a.matrix.name(), result.info, y, output};
}

}  // namespace

absl::StatusOr<MultiplyOutcome> Run(const Client& client, const MultiplyArguments& arguments) {
  const std::optional<std::string>& store_as = arguments.store_as;
  if (arguments.output) RETURN_IF_ERROR(CheckExtension(*arguments.output, Format::kDense));
  if (store_as) RETURN_IF_ERROR(CheckName(*store_as));
  ASSIGN_OR_RETURN(const PinnedMatrix a, Pin(client, arguments.reference));
  const MatrixShape shape = a.outline.matrix().After(arguments.op);
  ASSIGN_OR_RETURN(const Input x, Input::Open(client, "x", arguments.x, shape.columns));
  const auto open = [&](const char* field, const std::string& source) {
    const bool per_column = absl::EndsWith(field, "column");
    return Input::Open(client, field, source, per_column ? x.outline().columns() : shape.rows);
  };
  ASSIGN_OR_RETURN(const StatedEpilogue<Input> epilogue,
                   Translate<Input>(arguments.epilogue, open));

  if (IsAnythingComplex(x, epilogue) && !IsComplex(a.outline.dtype) &&
      !IsInteger(a.outline.dtype)) {
    ASSIGN_OR_RETURN(const Result result, MultiplyByParts(client, a, x, epilogue, arguments));
    if (!store_as) return Deliver(a, result, arguments.output);
    ASSIGN_OR_RETURN(const Matrix stored,
                     UploadResult(client, *store_as, result.array, arguments.storing));
    return Receipt(stored);
  }
  ASSIGN_OR_RETURN(const Product product, ProductOf(a, x, epilogue, arguments));
  if (store_as) {
    ASSIGN_OR_RETURN(const Matrix stored,
                     client.MultiplyInto(*store_as, product, arguments.storing));
    return Receipt(stored);
  }
  ASSIGN_OR_RETURN(const Result result, client.Multiply(product));
  return Deliver(a, result, arguments.output);
}

}  // namespace sparsewire::cli
