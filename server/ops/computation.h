// What the operations that queue a job have in common: their operands, their memory and their end.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "server/ops/caller_job.h"
#include "server/ops/context.h"
#include "server/ops/operand_opener.h"
#include "server/ops/operands.h"
#include "server/ops/product_checks.h"
#include "server/ops/stage.h"

namespace sparsewire {

// A call whose request has been decoded. `done` runs exactly once, on any thread.
struct AdmittedCall {
  Delivery delivery;
  std::shared_ptr<const Caller> caller;
  absl::AnyInvocable<void(absl::StatusOr<OpResult>)> done;
};

// One call.
class Computation : public std::enable_shared_from_this<Computation> {
 public:
  Computation(const Context& context, AdmittedCall call)
      : context_(context), call_(std::move(call)), operands_(context.catalog) {}

  // Runs `step` here if it is quick, and else on a worker. If it fails, so does the call.
  void Run(bool quick, absl::AnyInvocable<absl::Status(Computation&)> step);

  const Context& context() const { return context_; }
  const std::shared_ptr<const Caller>& caller() const { return call_.caller; }
  OperandOpener& operands() { return operands_; }
  bool stores() const { return call_.delivery.store_as.has_value(); }

  absl::Status Admit(int64_t bytes) { return call_.caller->Admit(bytes); }

  // Refuses a result that takes `bytes`, if the reply could not hold it.
  absl::Status CheckResultSize(const Outline& result, int64_t bytes) const;

  // An inline matrix becomes a version of its own, with no hash. Errors call it `field`.
  absl::StatusOr<MatrixHandle> OpenMatrix(const char* field, const Operand& operand);

  // The operator of a matrix, which is arranged now if it has not been.
  absl::StatusOr<Operator> Arrange(const MatrixHandle& matrix, Arrangement arrangement, Op op);

  // It is admitted, unless the version holds it already.
  absl::StatusOr<CanonicalCsr> HostCsr(const LoadedVersion& matrix);

  // Keeps the memory for as long as the call lives.
  View Hold(Dense dense) { return held_.emplace_back(std::move(dense)).view(); }

  // For a P that holds so many items down and across. It leaves c to the caller.
  absl::StatusOr<Stage> PlainStage(const CheckedStage& stage, MatrixShape items = {1, 1});

  ResultAllocator result_allocator() const;

  // For a ranking. If it is stored it gets both; a vector, those of the columns. Otherwise they
  // become OpResult::labels.
  void LabelResult(AxisLabels labels) { labels_ = std::move(labels); }

  // What a job calls at its end. Unless it failed, `shape` then makes an array of its result, as a
  // step of Run, and the call stores or returns that. `result` has all that the job does not tell.
  PlainCallback Ending(bool quick, OpResult result,
                       absl::AnyInvocable<absl::StatusOr<Array>(const Buffer&, OpResult&)> shape);

 private:
  absl::StatusOr<const void*> Vector(const char* field, const std::optional<Dense>& vector,
                                     DType dtype, int64_t copies);

  absl::Status AddLabels(const Array& y, OpResult& result);
  absl::Status Deliver(Array y, OpResult result);

  const Context& context_;
  AdmittedCall call_;
  OperandOpener operands_;
  std::vector<Dense> held_;
  AxisLabels labels_;
};

}  // namespace sparsewire
