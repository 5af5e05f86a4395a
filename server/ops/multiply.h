#pragma once

#include <memory>
#include <optional>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "core/epilogue.h"
#include "server/ops/context.h"
#include "server/ops/operands.h"

namespace sparsewire {

// y = alpha op(A) x + beta c. If A or x is a batch, so is y.
struct Multiplication {
  Operand a;
  Op op = Op::kNone;
  Operand x;
  Scalar alpha = 1;
  Scalar beta = 0;
  std::optional<Operand> c;    // Present if beta is not 0.
  std::optional<DType> dtype;  // Of the result.
  bool deterministic = false;
  Delivery delivery;
};

using MultiplyCallback = absl::AnyInvocable<void(absl::StatusOr<Result>)>;

// Never blocks. The memory of the request has been `admitted` already. `done` runs exactly once, on
// any thread.
void Multiply(const Context& context, Multiplication request, ByteBudget::Reservation admitted,
              std::shared_ptr<const Caller> caller, MultiplyCallback done);

}  // namespace sparsewire
