#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "core/dense.h"
#include "core/epilogue.h"
#include "core/name.h"
#include "server/ops/context.h"

namespace sparsewire {

// y = alpha op(A) x + beta c.
struct Multiplication {
  std::variant<Reference, Array> a;  // An inline array is not checked yet.
  Op op = Op::kNone;
  Dense x;
  double alpha = 1;
  double beta = 0;
  std::optional<Dense> c;                     // Present if beta is not 0.
  int64_t most_result_elements = kSaturated;  // What the reply can hold.
};

struct MultiplyResult {
  Array y;  // Its memory counts as admitted until it is released.
  std::string version;
  const char* kernel;
  Ride ride;
};

using MultiplyCallback = absl::AnyInvocable<void(absl::StatusOr<MultiplyResult>)>;

// Never blocks. The memory of the request has been `admitted` already. `done` runs exactly once, on
// any thread.
void Multiply(const Context& context, Multiplication request, ByteBudget::Reservation admitted,
              std::shared_ptr<const Caller> caller, MultiplyCallback done);

}  // namespace sparsewire
