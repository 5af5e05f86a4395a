#include "client/cli/multiply_command.h"

#include "client/cli/complex_parts.h"
#include "client/cli/input.h"
#include "client/cli/transfers.h"
#include "core/io/array_file.h"
#include "core/name.h"
#include "core/product_types.h"

namespace sparsewire::cli {
namespace {

Scalar ScalarOf(std::complex<double> number) { return {number.real(), number.imag()}; }

// The product as the server can take it, in one call.
absl::StatusOr<Product> ProductOf(const PinnedMatrix& a, const Input& x,
                                  const std::optional<Input>& c,
                                  const MultiplyArguments& arguments) {
  const DType x_dtype = Multiplies(a.version.dtype, x.dtype()) ? x.dtype() : a.version.dtype;
  Product product = {.a = a.matrix,
                     .op = arguments.op,
                     .alpha = arguments.alpha,
                     .dtype = arguments.dtype,
                     .deterministic = arguments.deterministic};
  ASSIGN_OR_RETURN(product.x, x.ToOperand(x_dtype));
  if (c) {
    product.beta = arguments.beta;
    ASSIGN_OR_RETURN(product.c, c->ToOperand(arguments.dtype.value_or(UsualResultDType(x_dtype))));
  }
  return product;
}

// The server multiplies a real matrix by the real and imaginary parts of x, as columns of one call.
// Alpha and beta may mix those parts, so they are applied here.
absl::StatusOr<Result> MultiplyByParts(const Client& client, const PinnedMatrix& a, const Input& x,
                                       const std::optional<Input>& c,
                                       const MultiplyArguments& arguments) {
  const DType dtype = a.version.dtype == DType::kF64 ? DType::kC128 : DType::kC64;
  if (arguments.dtype.value_or(dtype) != dtype) {
    return Error(reason::kDTypeMismatch, "--dtype is ", NameOf(*arguments.dtype),
                 ", but a complex product with a matrix of ", NameOf(a.version.dtype), " is ",
                 NameOf(dtype));
  }
  ASSIGN_OR_RETURN(const Dense whole, x.ToDense(dtype));
  std::optional<Dense> addend;
  if (c) {
    ASSIGN_OR_RETURN(addend, c->ToDense(dtype));
  }
  ASSIGN_OR_RETURN(Result result, client.Multiply({.a = a.matrix,
                                                   .x = SplitParts(whole),
                                                   .op = arguments.op,
                                                   .deterministic = arguments.deterministic}));
  ASSIGN_OR_RETURN(const Dense product, JoinParts(result.array, whole.is_vector()));
  ASSIGN_OR_RETURN(result.array, ScaleAndAdd(ScalarOf(arguments.alpha), product,
                                             ScalarOf(arguments.beta), addend));
  return result;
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
  ASSIGN_OR_RETURN(const Input x, Input::Open(client, "x", arguments.x));
  std::optional<Input> c;
  if (arguments.c) {
    ASSIGN_OR_RETURN(c, Input::Open(client, "c", *arguments.c));
  }

  const bool complex = IsComplex(x.dtype()) || (c && IsComplex(c->dtype())) ||
                       arguments.alpha.imag() != 0 || arguments.beta.imag() != 0;
  if (complex && !IsComplex(a.version.dtype) && !IsInteger(a.version.dtype)) {
    ASSIGN_OR_RETURN(const Result result, MultiplyByParts(client, a, x, c, arguments));
    if (!store_as) return Deliver(a, result, arguments.output);
    ASSIGN_OR_RETURN(const Matrix stored, Upload(client, *store_as, result.array));
    return Receipt(stored);
  }
  ASSIGN_OR_RETURN(const Product product, ProductOf(a, x, c, arguments));
  if (store_as) {
    ASSIGN_OR_RETURN(const Matrix stored, client.MultiplyInto(*store_as, product));
    return Receipt(stored);
  }
  ASSIGN_OR_RETURN(const Result result, client.Multiply(product));
  return Deliver(a, result, arguments.output);
}

}  // namespace sparsewire::cli
