#include "server/ops/multiply.h"

#include <utility>
#include <vector>

#include "core/error.h"
#include "server/ops/batched_product.h"
#include "server/ops/planning.h"

namespace sparsewire {
namespace {

// What checking a call needs to know of A, which for an inline one is known before it is built.
struct Outline {
  std::string label;
  std::vector<int64_t> shape;
  DType dtype;
};

absl::Status CheckDType(const char* field, const Dense& operand, const Outline& a) {
  if (operand.view().dtype == a.dtype) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, field, " is ", NameOf(operand.view().dtype), ", but ",
               a.label, " is ", NameOf(a.dtype), " and the server does not cast");
}

// Returns the layout of y.
absl::StatusOr<Layout> CheckOperands(const Multiplication& request, const Outline& a) {
  const bool transpose = request.op == Op::kTranspose;
  const View x = request.x.view();
  RETURN_IF_ERROR(CheckDType("x", request.x, a));
  if (const int64_t inner = a.shape[transpose ? 0 : 1]; x.rows() != inner) {
    return Error(reason::kShapeMismatch, "x has ", x.rows(), " rows, but ", a.label, " is ",
                 ShapeText(a.shape), transpose ? " and transpose is set" : "", ", so x needs ",
                 inner);
  }
  const Layout y = Layout::RowMajor(a.shape[transpose ? 1 : 0], x.columns());
  if (request.c) {
    RETURN_IF_ERROR(CheckDType("epilogue.c", *request.c, a));
    if (request.c->view().rows() != y.rows || request.c->view().columns() != y.columns) {
      return Error(reason::kShapeMismatch, "epilogue.c is ", ShapeText(request.c->array().shape),
                   ", but the result is ", ShapeText({y.rows, y.columns}));
    }
  }
  if (y.size() > request.most_result_elements) {
    return Error(reason::kTooLarge, "the result is ", ShapeText({y.rows, y.columns}),
                 ", but a reply holds at most ", request.most_result_elements, " elements");
  }
  return y;
}

class MultiplyJob : public Job {
 public:
  MultiplyJob(const Context& context, Multiplication request, ByteBudget::Reservation admitted,
              std::shared_ptr<const Caller> caller, MultiplyCallback done)
      : context_(context),
        request_(std::move(request)),
        caller_(std::move(caller)),
        done_(std::move(done)),
        admitted_(std::move(admitted)) {}

  // Gets the job ready for the scheduler without blocking, if its matrix is in memory.
  absl::StatusOr<bool> PrepareIfResident() {
    const auto* reference = std::get_if<Reference>(&request_.a);
    MatrixHandle matrix = reference != nullptr ? context_.catalog.Find(*reference) : nullptr;
    if (matrix == nullptr) return false;
    RETURN_IF_ERROR(PrepareNamed(std::move(matrix)));
    return true;
  }

  // Gets it ready in any case, by loading a named matrix or checking an inline one.
  absl::Status Prepare() {
    if (const auto* array = std::get_if<Array>(&request_.a)) return PrepareInline(*array);
    ASSIGN_OR_RETURN(MatrixHandle matrix, context_.catalog.Open(std::get<Reference>(request_.a)));
    return PrepareNamed(std::move(matrix));
  }

  Ticket ticket() const override {
    return {.key = {matrix_.get(), static_cast<int>(request_.op)},
            .width = share_.x.columns(),
            .bytes = WorkspaceBytes(share_),
            .deadline = caller_->deadline()};
  }

  bool abandoned() const override { return caller_->has_left(); }

  absl::Status Step(Lane& lane, std::span<Job* const> batch) override {
    std::vector<Share> shares;
    for (Job* job : batch) shares.push_back(static_cast<MultiplyJob*>(job)->ShareWithRoomForY());
    const Use use = {request_.op, WidthOf(shares)};
    if (use.width == 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Planner::Choice choice, matrix_->planner.Choose(lane, use));
    for (Job* job : batch) static_cast<MultiplyJob*>(job)->kernel_ = choice.kernel->name;
    EnqueueBatchedProduct(lane, *choice.plan, shares);
    return lane.Wait();
  }

  void Finish(absl::Status status, const Ride& ride) override {
    if (!status.ok()) return done_(std::move(status));
    Array y = {.shape = {share_.y.rows(), share_.y.columns()},
               .values = {share_.y.dtype, std::exchange(y_, {}).Holding(std::move(admitted_))}};
    if (request_.x.is_vector()) y.shape.pop_back();
    done_(MultiplyResult{std::move(y), matrix_->version, kernel_, ride});
  }

 private:
  absl::Status PrepareNamed(MatrixHandle matrix) {
    const CanonicalCsr& csr = matrix->csr;
    RETURN_IF_ERROR(CheckAndAdmit(
        {Quoted(std::get<Reference>(request_.a).name), csr.array().shape, csr.dtype()}, 0));
    matrix_ = std::move(matrix);
    if (const int64_t width = share_.x.columns(); width > 0) {
      PlanInBackground(context_.scheduler, matrix_, {request_.op, width});
    }
    return absl::OkStatus();
  }

  // An inline matrix is a version of its own, with no hash, that lives as long as the call.
  absl::Status PrepareInline(const Array& array) {
    RETURN_IF_ERROR(Prefixed("a.array.", CanonicalCsr::CheckOutline(array)));
    RETURN_IF_ERROR(
        CheckAndAdmit({"a", array.shape, array.dtype()}, CanonicalCsr::BytesToBuild(array)));
    const absl::StatusOr<CanonicalCsr> csr = CanonicalCsr::From(array);
    RETURN_IF_ERROR(Prefixed("a.array.", csr.status()));
    matrix_ = std::make_shared<LoadedVersion>("", *csr, context_.kernels);
    return absl::OkStatus();
  }

  absl::Status CheckAndAdmit(const Outline& a, int64_t matrix_bytes) {
    ASSIGN_OR_RETURN(const Layout y, CheckOperands(request_, a));
    share_ = {request_.x.view(),
              {request_.alpha, request_.beta, request_.c ? request_.c->view() : View()},
              {nullptr, a.dtype, y}};
    const int64_t workspace = WorkspaceBytes(share_);
    if (const int64_t limit = context_.backend.budgets().workspace.limit(); workspace > limit) {
      return Error(reason::kTooLarge, "x is ", ShapeText(request_.x.array().shape), ", and needs ",
                   workspace, " bytes of workspace, but the server has ", limit);
    }
    const int64_t result = SaturatingProduct(y.size(), SizeOf(a.dtype));
    return context_.admission.AdmitMore(admitted_, SaturatingSum(workspace, result, matrix_bytes));
  }

  // The result's memory is taken only now, so that queued calls hold none.
  Share ShareWithRoomForY() {
    y_ = context_.backend.staging().Lend(share_.y.layout.size() * SizeOf(share_.y.dtype));
    share_.y.data = y_.data();
    return share_;
  }

  const Context& context_;
  const Multiplication request_;
  const std::shared_ptr<const Caller> caller_;
  MultiplyCallback done_;
  ByteBudget::Reservation admitted_;
  MatrixHandle matrix_;
  Share share_;
  Buffer y_;
  const char* kernel_ = "";
};

}  // namespace

void Multiply(const Context& context, Multiplication request, ByteBudget::Reservation admitted,
              std::shared_ptr<const Caller> caller, MultiplyCallback done) {
  auto job = std::make_unique<MultiplyJob>(context, std::move(request), std::move(admitted),
                                           std::move(caller), std::move(done));
  const absl::StatusOr<bool> ready = job->PrepareIfResident();
  if (!ready.ok()) return job->Finish(ready.status(), {});
  if (*ready) return context.scheduler.Submit(std::move(job));
  context.workers.Run([&context, job = std::move(job)]() mutable {
    const absl::Status status = CatchBadAlloc([&] { return job->Prepare(); });
    if (!status.ok()) return job->Finish(status, {});
    context.scheduler.Submit(std::move(job));
  });
}

}  // namespace sparsewire
