#include "client/cli/multiply_command.h"

#include "client/cli/catalog_commands.h"
#include "core/io/array_file.h"

namespace sparsewire::cli {
namespace {

absl::StatusOr<Dense> ReadOperand(const std::string& file, DType dtype) {
  ASSIGN_OR_RETURN(Array array, ReadArray(file, dtype));
  if (array.format != Format::kDense) {
    return Error(reason::kInvalidFile, Quoted(file),
                 " is sparse, but an operand is dense: a .npy or a Matrix Market array");
  }
  return Dense::From(std::move(array));
}

// The shape of op(A) x. Checking here spares allocating y for an x that is, say, a long row.
absl::StatusOr<std::vector<int64_t>> ResultShape(const PinnedMatrix& a, const Dense& x,
                                                 bool transpose) {
  const VersionInfo& version = a.version;
  const int64_t needed = transpose ? version.rows : version.columns;
  std::vector<int64_t> shape = x.array().shape;
  if (shape[0] != needed) {
    return Error(reason::kShapeMismatch, "x has ", shape[0], " rows, but ", Quoted(a.matrix.name()),
                 " is ", version.rows, " x ", version.columns,
                 transpose ? " and transpose is set" : "", ", so x needs ", needed);
  }
  shape[0] = transpose ? version.columns : version.rows;
  return shape;
}

}  // namespace

absl::StatusOr<Multiplied> Run(const Client& client, const MultiplyArguments& arguments) {
  if (arguments.output) RETURN_IF_ERROR(CheckExtension(*arguments.output, Format::kDense));
  ASSIGN_OR_RETURN(const PinnedMatrix a, Pin(client, arguments.reference));
  const DType dtype = a.version.dtype;
  ASSIGN_OR_RETURN(const Dense x, ReadOperand(arguments.x, dtype));

  MultiplyOptions options = {.op = arguments.transpose ? Op::kTranspose : Op::kNone,
                             .alpha = arguments.alpha};
  std::optional<Dense> c;
  if (arguments.c) {
    ASSIGN_OR_RETURN(c, ReadOperand(*arguments.c, dtype));
    options.beta = arguments.beta;
    options.c = c->view();
  }

  Array result;
  ASSIGN_OR_RETURN(result.shape, ResultShape(a, x, arguments.transpose));
  const Layout layout = LayoutOf(result);
  const Buffer memory = Buffer::Allocate(SaturatingProduct(layout.size(), SizeOf(dtype)));
  ASSIGN_OR_RETURN(const CallInfo call,
                   a.matrix.Multiply(x.view(), {memory.data(), dtype, layout}, options));
  result.values = Elements(dtype, memory);

  if (arguments.output) RETURN_IF_ERROR(WriteArray(*arguments.output, result));
  ASSIGN_OR_RETURN(const Dense y, Dense::From(result));
  return Multiplied{a.matrix.name(), call, y, arguments.output};
}

}  // namespace sparsewire::cli
