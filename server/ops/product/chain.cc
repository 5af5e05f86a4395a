#include "server/ops/product/chain.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/error.h"
#include "server/ops/product/product_call.h"

namespace sparsewire {
namespace {

// A chain holds its lane from its first step to its last.
constexpr int64_t kMostSteps = 256;

// The most that a reply spends on the version and the kernel of one step, with their commas.
constexpr int64_t kStepInfoBytes = kVersionDigits + 32;

absl::StatusOr<CheckedStage> CheckStep(OperandOpener& operands, const ChainInputs::Step& step,
                                       const Outline& x, std::string x_mention) {
  ASSIGN_OR_RETURN(const MatrixHandle matrix, operands.Open(step.matrix));
  const ProductOutline product = {Quoted(step.matrix.name), matrix->array().outline(), step.op, x,
                                  std::move(x_mention)};
  if (product.a.batch) {
    return Error(reason::kShapeMismatch, product.mention, " is a batch of ", *product.a.batch,
                 ", but a step takes one matrix");
  }
  ASSIGN_OR_RETURN(StatedEpilogue<Dense> epilogue, operands.Open(step.epilogue));
  return CheckProduct(product, std::move(epilogue));
}

absl::StatusOr<std::vector<CheckedStage>> CheckSteps(OperandOpener& operands,
                                                     const ChainInputs& request, const Dense& x) {
  std::vector<CheckedStage> stages;
  for (size_t i = 0; i < request.steps.size(); ++i) {
    absl::StatusOr<CheckedStage> stage =
        i == 0 ? CheckStep(operands, request.steps[i], Outline::Of(x.array()), "x")
               : CheckStep(operands, request.steps[i], stages.back().y,
                           absl::StrCat("x, the result of steps[", i - 1, "],"));
    RETURN_IF_ERROR(InStep(i, stage.status()));
    stages.push_back(*std::move(stage));
  }
  return stages;
}

absl::Status Submit(Computation& call, const ChainInputs& request) {
  ASSIGN_OR_RETURN(const Dense x, call.operands().OpenDense("x", request.x));
  ASSIGN_OR_RETURN(const auto stages, CheckSteps(call.operands(), request, x));
  // Every reply has room for one step's.
  const int64_t info_bytes = (std::ssize(stages) - 1) * kStepInfoBytes;
  const Outline& y = stages.back().y;
  RETURN_IF_ERROR(call.CheckResultSize(
      y, SaturatingSum(SaturatingProduct(y.size(), SizeOf(y.dtype)), info_bytes)));
  ProductCall plain(call);
  RETURN_IF_ERROR(plain.TakeX(x, stages.back(), Joining::kSideBySide));
  for (size_t i = 0; i < stages.size(); ++i) {
    RETURN_IF_ERROR(InStep(i, plain.AddStage(stages[i])));
  }
  RETURN_IF_ERROR(plain.AdmitWork(request.deterministic));
  std::vector<Operator> operators;
  std::vector<std::string> versions;
  for (const ChainInputs::Step& step : request.steps) {
    ASSIGN_OR_RETURN(const MatrixHandle matrix, call.operands().Open(step.matrix));
    ASSIGN_OR_RETURN(operators.emplace_back(),
                     call.Arrange(matrix, Arrangement::kStacked, step.op));
    versions.push_back(matrix->version());
  }
  plain.Submit(std::move(operators), absl::StrJoin(versions, ","));
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckStepCount(int64_t count) {
  if (count >= 1 && count <= kMostSteps) return absl::OkStatus();
  return Error(reason::kInvalidField, "there are ", count, " steps, but a chain has from 1 to ",
               kMostSteps);
}

absl::Status InStep(size_t index, const absl::Status& fault) {
  return fault.ok() ? fault : Prefixed(absl::StrCat("steps[", index, "]: "), fault);
}

void Chain(const Context& context, ChainInputs request, AdmittedCall call) {
  const auto computation = std::make_shared<Computation>(context, std::move(call));
  OperandOpener& operands = computation->operands();
  const bool quick =
      operands.HasAtHand(request.x) &&
      std::ranges::all_of(request.steps, [&](const ChainInputs::Step& step) {
        return operands.HasMatrixAtHand(step.matrix) && operands.HasAtHand(step.epilogue);
      });
  computation->Run(
      quick, [request = std::move(request)](Computation& self) { return Submit(self, request); });
}

}  // namespace sparsewire
