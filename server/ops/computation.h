// What Multiply, Chain and Elementwise have in common: the way from checked operands to a result.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "server/ops/context.h"
#include "server/ops/operand_opener.h"
#include "server/ops/operands.h"
#include "server/ops/product_checks.h"
#include "server/ops/product_job.h"

namespace sparsewire {

// A call whose request has been decoded. `done` runs exactly once, on any thread.
struct AdmittedCall {
  Delivery delivery;
  std::shared_ptr<const Caller> caller;
  absl::AnyInvocable<void(absl::StatusOr<Result>)> done;
};

// How the items of a batch make the one matrix that a lane works on.
enum class Joining : uint8_t { kSideBySide, kStacked };

// One call. An operation opens and checks its operands, and then calls TakeX, AddStage for each
// product, AdmitWork and Submit.
class Computation : public std::enable_shared_from_this<Computation> {
 public:
  Computation(const Context& context, AdmittedCall call)
      : context_(context), call_(std::move(call)), operands_(context.catalog) {}

  // Runs `step` here if it is quick, and else on a worker. If it fails, so does the call.
  void Run(bool quick, absl::AnyInvocable<absl::Status(Computation&)> step);

  const Context& context() const { return context_; }
  OperandOpener& operands() { return operands_; }

  absl::Status Admit(int64_t bytes) { return call_.caller->Admit(bytes); }

  // `last` is the stage that gives the result.
  absl::Status TakeX(const Dense& x, const CheckedStage& last, Joining joining);
  absl::Status AddStage(const CheckedStage& stage);

  // Admits all that the lane will need, and the result.
  absl::Status AdmitWork(bool deterministic);

  // The operator of a matrix, which is arranged now if it has not been.
  absl::StatusOr<Operator> Arrange(const MatrixHandle& matrix, Arrangement arrangement, Op op);

  // `version` is for the result. A matrix that has none is not tuned.
  void Submit(std::vector<Operator> operators, std::string version);

 private:
  // These give memory that lives as long as the call.
  absl::StatusOr<View> Joined(Dense dense);
  absl::StatusOr<const void*> Vector(const char* field, const std::optional<Dense>& vector,
                                     DType dtype, Joining along);

  absl::Status Deliver(const PlainResult& plain);

  const Context& context_;
  AdmittedCall call_;
  OperandOpener operands_;
  std::vector<Dense> held_;
  Outline x_;
  Outline y_;
  Order order_ = Order::kRowMajor;
  Joining joining_ = Joining::kSideBySide;
  Share share_;
  Panel panel_;
  std::string version_;
};

}  // namespace sparsewire
