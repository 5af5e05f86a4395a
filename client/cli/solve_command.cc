#include "client/cli/solve_command.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/cli/complex_parts.h"
#include "client/cli/input.h"
#include "client/cli/transfers.h"
#include "client/cli/ways_on.h"
#include "client/cpp/iterations.h"
#include "core/io/array_file.h"
#include "core/name.h"
#include "core/product_types.h"

namespace sparsewire::cli {
namespace {

// The operands as the user holds them.
struct Inputs {
  Input b;
  std::optional<Input> x0;
};

absl::StatusOr<Inputs> Open(const Client& client, const SolveArguments& arguments, int64_t rows) {
  ASSIGN_OR_RETURN(Input b, Input::Open(client, "b", arguments.b, rows));
  if (!arguments.x0) return Inputs{std::move(b)};
  ASSIGN_OR_RETURN(Input x0, Input::Open(client, "x0", *arguments.x0, rows));
  return Inputs{std::move(b), std::move(x0)};
}

absl::StatusOr<DType> DTypeOfSystem(const PinnedMatrix& a) {
  const DType dtype = a.outline.dtype;
  if (!IsInteger(dtype)) return SumDType(dtype);
  return Error(reason::kDTypeMismatch, Quoted(a.matrix.name()), " is ", NameOf(dtype),
               ", but a solve needs a float type; put it with --dtype");
}

absl::StatusOr<LinearSystem> WithOperands(LinearSystem system, const Inputs& inputs, DType dtype) {
  ASSIGN_OR_RETURN(system.b, inputs.b.ToOperand(dtype));
  if (inputs.x0) {
    ASSIGN_OR_RETURN(system.x0, inputs.x0->ToOperand(dtype));
  }
  return system;
}

double NormOfColumn(View parts, int64_t column) {
  double norm = 0;
  for (int64_t row = 0; row < parts.rows(); ++row) {
    norm = std::hypot(norm, parts.dtype == DType::kF32 ? parts.At<float>(row, column)
                                                       : parts.At<double>(row, column));
  }
  return norm;
}

// Of each complex column of b, from those of its two parts, whose residuals are each relative to
// that part alone.
std::vector<Convergence> JoinConvergence(const std::vector<Convergence>& of_parts, View parts) {
  std::vector<Convergence> joined;
  for (int64_t at = 0; at + 1 < std::min(std::ssize(of_parts), parts.columns()); at += 2) {
    const Convergence& real = of_parts[at];
    const Convergence& imag = of_parts[at + 1];
    const double angle = std::atan2(NormOfColumn(parts, at + 1), NormOfColumn(parts, at));
    joined.push_back(
        {std::max(real.stop, imag.stop), std::max(real.iterations, imag.iterations),
         std::hypot(real.residual * std::cos(angle), imag.residual * std::sin(angle))});
  }
  return joined;
}

// The server solves for the real and imaginary parts of b, as columns of one call.
absl::StatusOr<SolveResult> SolveByParts(const Client& client, LinearSystem system,
                                         const Inputs& inputs, DType real) {
  const DType dtype = real == DType::kF64 ? DType::kC128 : DType::kC64;
  ASSIGN_OR_RETURN(const Dense b, inputs.b.ToDense(dtype));
  ASSIGN_OR_RETURN(const Dense parts, Dense::From(SplitParts(b)));
  system.b = parts.array();
  if (inputs.x0) {
    ASSIGN_OR_RETURN(const Dense x0, inputs.x0->ToDense(dtype));
    system.x0 = SplitParts(x0);
  }
  absl::StatusOr<SolveResult> result = client.Solve(system);
  if (absl::IsInvalidArgument(result.status())) {
    return Suffixed(result.status(), " (each complex column counts as two real ones)");
  }
  RETURN_IF_ERROR(result.status());
  ASSIGN_OR_RETURN(const Dense x, JoinParts(result->x, b.is_vector()));
  return SolveResult{x.array(), JoinConvergence(result->convergence, parts.view()), result->info};
}

absl::StatusOr<Solved> Store(const Client& client, const std::string& name, LinearSystem system,
                             const SolveArguments& arguments) {
  system.accept_unconverged = arguments.accept_unconverged;
  const absl::StatusOr<StoredIteration> result =
      client.SolveInto(*arguments.store_as, system, arguments.storing);
  RETURN_IF_ERROR(WithWaysOn(result.status(), arguments.settings));
  ASSIGN_OR_RETURN(const Stored stored, Receipt(result->matrix));
  return Solved{name, result->info, result->convergence, stored};
}

absl::StatusOr<Solved> Deliver(const Client& client, const std::string& name,
                               const SolveResult& result, const SolveArguments& arguments) {
  if (!arguments.accept_unconverged) {
    RETURN_IF_ERROR(WithWaysOn(CheckConverged(result.convergence, kRightHandSide),
                               arguments.settings, result.convergence));
  }
  if (arguments.store_as) {
    ASSIGN_OR_RETURN(const Matrix matrix,
                     UploadResult(client, *arguments.store_as, result.x, arguments.storing));
    ASSIGN_OR_RETURN(const Stored stored, Receipt(matrix));
    return Solved{name, result.info, result.convergence, stored};
  }
  ASSIGN_OR_RETURN(const Dense x, Dense::From(result.x));
  if (arguments.output) RETURN_IF_ERROR(WriteArray(*arguments.output, result.x));
  return Solved{name, result.info, result.convergence, x, arguments.output};
}

}  // namespace

absl::StatusOr<Solved> Run(const Client& client, const SolveArguments& arguments) {
  if (arguments.output) RETURN_IF_ERROR(CheckExtension(*arguments.output, Format::kDense));
  if (arguments.store_as) RETURN_IF_ERROR(CheckName(*arguments.store_as));
  ASSIGN_OR_RETURN(const PinnedMatrix a, Pin(client, arguments.reference));
  ASSIGN_OR_RETURN(const DType dtype, DTypeOfSystem(a));
  ASSIGN_OR_RETURN(const Inputs inputs, Open(client, arguments, a.outline.rows()));
  const std::string& name = a.matrix.name();
  // Deliver judges the result, as it can then suit its advice to the cause.
  LinearSystem system = {.a = a.matrix,
                         .op = arguments.op,
                         .settings = arguments.settings,
                         .accept_unconverged = true};
  if (IsComplex(inputs.b.dtype()) && !IsComplex(dtype)) {
    ASSIGN_OR_RETURN(const SolveResult result, SolveByParts(client, system, inputs, dtype));
    return Deliver(client, name, result, arguments);
  }
  ASSIGN_OR_RETURN(system, WithOperands(system, inputs, dtype));
  if (arguments.store_as) return Store(client, name, system, arguments);
  ASSIGN_OR_RETURN(const SolveResult result, client.Solve(system));
  return Deliver(client, name, result, arguments);
}

}  // namespace sparsewire::cli
