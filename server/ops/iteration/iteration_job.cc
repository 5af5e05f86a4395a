#include "server/ops/iteration/iteration_job.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "core/error.h"
#include "core/iteration_settings.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

// Long enough that the wait at its end costs little, and short enough that no other caller notices.
constexpr absl::Duration kStepTime = absl::Milliseconds(2);

// Each vector of a step has to be loaded and unloaded in one.
constexpr int64_t kMostVectorBytes = 256 * kMiB;

int64_t VectorBytes(const Recurrence& recurrence, int64_t columns) {
  return SaturatingProduct(recurrence.rows, columns, SizeOf(recurrence.dtype));
}

class IterationJob : public CallerJob {
 public:
  IterationJob(PlainIteration plain, int64_t width, ByteBudget::Reservation room, Tuner* tuner,
               std::shared_ptr<const Caller> caller, PlainCallback done)
      : CallerJob(std::move(caller), std::move(done)),
        plain_(std::move(plain)),
        width_(width),
        room_(std::move(room)),
        tuner_(tuner) {}

  Ticket Needs() const override {
    return {.key = {this}, .bytes = VectorBytes(plain_.recurrence, width_) + 16};
  }

  absl::StatusOr<StepOutcome> Work(Lane& lane, std::span<Job* const> /*batch*/) override {
    if (plain_.recurrence.rows == 0) convergence_.resize(plain_.columns);
    if (first() == plain_.columns) return StepOutcome::kDone;
    if (!iteration_) RETURN_IF_ERROR(Attempt(lane, [&] { return Load(lane); }));
    RETURN_IF_ERROR(
        plain_.a.planner().residency().Run(lane, [&] { return Advance(lane, *iteration_); }));
    if (iteration_->done())
      RETURN_IF_ERROR(Attempt(lane, [&] { return Unload(lane, *iteration_); }));
    if (first() == plain_.columns) return StepOutcome::kDone;
    return StepOutcome::kAgain;
  }

  PlainResult TakeResult() override {
    iteration_.reset();
    room_ = {};
    return {.kernels = kernel_, .convergence = std::move(convergence_)};
  }

 private:
  int64_t first() const { return std::ssize(convergence_); }
  int64_t width() const { return std::min(width_, plain_.columns - first()); }

  absl::Status Load(Lane& lane) {
    iteration_ = std::make_unique<Iteration>(lane, plain_.recurrence, width());
    RETURN_IF_ERROR(plain_.operation->Load(lane, *iteration_, first()));
    // A long iteration changes to the tuned plan as soon as there is one.
    if (tuner_ != nullptr) tuner_->Note(plain_.a, {width()});
    return absl::OkStatus();
  }

  absl::Status Advance(Lane& lane, Iteration& iteration) {
    ASSIGN_OR_RETURN(const Choice choice, plain_.a.planner().Choose(lane, {width()}));
    kernel_ = choice.kernel->name;
    const bool iterates = iteration.running();
    const absl::Time start = absl::Now();
    RETURN_IF_ERROR(Attempt(lane, [&] { return iteration.Advance(lane, *choice.plan, pace_); }));
    // What follows the last iteration in a step is wasted, so the pace at most doubles.
    const absl::Duration each = std::max((absl::Now() - start) / pace_, absl::Nanoseconds(1));
    if (iterates) pace_ = std::clamp<int64_t>(kStepTime / each, 1, 2 * pace_);
    return absl::OkStatus();
  }

  absl::Status Unload(Lane& lane, const Iteration& iteration) {
    RETURN_IF_ERROR(plain_.operation->Unload(lane, iteration.x(), first()));
    for (int64_t j = 0; j < iteration.x().columns(); ++j)
      convergence_.push_back(iteration.convergence(j));
    iteration_.reset();
    return absl::OkStatus();
  }

  const PlainIteration plain_;
  const int64_t width_;
  ByteBudget::Reservation room_;
  Tuner* const tuner_;
  std::unique_ptr<Iteration> iteration_;
  std::vector<Convergence> convergence_;  // Of the columns that are done.
  int64_t pace_ = 1;
  const char* kernel_ = "";
};

}  // namespace

absl::Status SubmitIteration(Computation& call, PlainIteration plain) {
  const Context& context = call.context();
  ByteBudget& budget = context.backend.budgets().iterations;
  const auto bytes = [&](int64_t width) {
    return SaturatingSum(Iteration::Bytes(plain.recurrence, width),
                         plain.operation->BytesToLoad(width));
  };
  // One call leaves half for others, if it can.
  int64_t width = std::clamp<int64_t>(plain.columns, 1, kMostSweepColumns);
  while (width > 1 && (bytes(width) > budget.limit() / 2 ||
                       VectorBytes(plain.recurrence, width) > kMostVectorBytes)) {
    width = DivideUp(width, 2);
  }
  if (bytes(width) > budget.limit()) {
    return Error(reason::kTooLarge, "one ", plain.each, " of ", plain.recurrence.rows,
                 " rows needs ", bytes(width), " bytes, but iterations may hold ", budget.limit(),
                 ", a quarter of the workspace");
  }
  // Loading and unloading take a vector on each side.
  RETURN_IF_ERROR(call.Admit(bytes(width) + 2 * VectorBytes(plain.recurrence, width)));
  std::optional<ByteBudget::Reservation> room = budget.Reserve(bytes(width));
  if (!room)
    return Overloaded("other iterations hold their share of the workspace",
                      absl::Milliseconds(100));

  const std::string& version = plain.a.matrix->version();
  auto conclude = [operation = plain.operation, each = plain.each,
                   must_converge = call.stores() && !plain.store_unconverged](
                      const Buffer&, OpResult& result) -> absl::StatusOr<Array> {
    ASSIGN_OR_RETURN(Array array, operation->Conclude(result));
    if (must_converge) RETURN_IF_ERROR(CheckConverged(result.convergence, each));
    return array;
  };
  PlainCallback done = call.Ending(/*quick=*/false, {.version = version}, std::move(conclude));
  Tuner* tuner = version.empty() ? nullptr : &context.tuner;
  context.scheduler.Submit(std::make_unique<IterationJob>(std::move(plain), width, *std::move(room),
                                                          tuner, call.caller(), std::move(done)));
  return absl::OkStatus();
}

absl::StatusOr<MatrixHandle> OpenSquareMatrix(Computation& call, const Operand& a) {
  if (const auto* array = std::get_if<Array>(&a)) {
    RETURN_IF_ERROR(Prefixed("a.array.", CanonicalCsr::CheckOutline(*array)));
  }
  ASSIGN_OR_RETURN(MatrixHandle matrix, call.OpenMatrix("a", a));
  const Outline& outline = matrix->array().outline();
  if (!outline.batch && outline.rows() == outline.columns()) return matrix;
  return Error(reason::kShapeMismatch, MentionOf(a, "a"), " is ", TextOf(outline),
               ", but must be one square matrix");
}

}  // namespace sparsewire
