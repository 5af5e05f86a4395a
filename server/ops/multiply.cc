// Every Multiply becomes the product of one matrix and one x. For the items of a batch:
//
//   A x_b      the x_b side by side, as one wider x
//   A_b x      the A_b stacked; or side by side, if they are to be transposed
//   A_b x_b    the A_b along a diagonal, and the x_b stacked
#include "server/ops/multiply.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"
#include "server/ops/panels.h"
#include "server/ops/product_checks.h"
#include "server/ops/product_job.h"
#include "server/ops/put.h"

namespace sparsewire {
namespace {

int64_t BytesOf(const Outline& dense) {
  return SaturatingProduct(dense.size(), SizeOf(dense.dtype));
}

// One call, from its operands to its result.
class MultiplyCall : public std::enable_shared_from_this<MultiplyCall> {
 public:
  MultiplyCall(const Context& context, Multiplication request, ByteBudget::Reservation admitted,
               std::shared_ptr<const Caller> caller, MultiplyCallback done)
      : context_(context),
        request_(std::move(request)),
        admitted_(std::move(admitted)),
        caller_(std::move(caller)),
        done_(std::move(done)) {}

  void Start() {
    // Most calls have a plain x and a sparse matrix that is in memory, and need no other thread.
    const auto* reference = std::get_if<Reference>(&request_.a);
    if (reference != nullptr) a_ = context_.catalog.Find(*reference);
    const auto is_plain = [](const Operand& operand) {
      return std::holds_alternative<Array>(operand) && !std::get<Array>(operand).batch;
    };
    const bool quick = a_ != nullptr && !a_->array().outline().batch &&
                       a_->IsArranged(Arrangement::kStacked) && is_plain(request_.x) &&
                       (!request_.c || is_plain(*request_.c));
    Step(quick, [](MultiplyCall& call) { return call.Submit(); });
  }

 private:
  // Runs `step` here if it is quick, and else on a worker. If it fails, so does the call.
  template <typename Body>
  void Step(bool quick, Body step) {
    auto run = [self = shared_from_this(), step = std::move(step)] {
      absl::Status status = CatchBadAlloc([&] { return step(*self); });
      if (!status.ok()) self->done_(std::move(status));
    };
    quick ? run() : context_.workers.Run(std::move(run));
  }

  absl::Status Submit() {
    ProductOutline outline = {
        .op = request_.op, .alpha = request_.alpha, .beta = request_.beta, .dtype = request_.dtype};
    RETURN_IF_ERROR(OpenOperands(outline));
    ASSIGN_OR_RETURN(y_, CheckProduct(outline));
    if (absl::Status size = request_.delivery.CheckSize(BytesOf(y_), y_.dtype); !size.ok()) {
      return Prefixed(absl::StrCat("the result is ", ShapeText(y_.shape, y_.batch), ": "), size);
    }
    ASSIGN_OR_RETURN(const Share share, FlattenOperands(outline));
    const Panel panel = FirstPanel(share, PanelBytes(context_.backend));
    RETURN_IF_ERROR(AdmitWorkspace(outline, panel.workspace_bytes));
    ASSIGN_OR_RETURN(Operator a, ArrangeA(outline));

    Tuner* tuner = std::holds_alternative<Reference>(request_.a) ? &context_.tuner : nullptr;
    // A result that is stored must not keep a block of the staging pool.
    const auto allocate = [this](int64_t bytes) {
      return request_.delivery.store_as ? Buffer::Allocate(bytes)
                                        : context_.backend.staging().Lend(bytes);
    };
    context_.scheduler.Submit(NewProductJob(
        {std::move(a), tuner, share, panel, allocate}, caller_,
        [self = shared_from_this()](absl::StatusOr<PlainResult> result) {
          if (!result.ok()) return self->done_(result.status());
          self->Step(
              !self->y_.batch && !self->request_.delivery.store_as,
              [result = *std::move(result)](MultiplyCall& call) { return call.Deliver(result); });
        }));
    return absl::OkStatus();
  }

  absl::Status OpenOperands(ProductOutline& outline) {
    if (const auto* reference = std::get_if<Reference>(&request_.a)) {
      if (a_ == nullptr) {
        ASSIGN_OR_RETURN(a_, context_.catalog.Open(*reference));
      }
      opened_.emplace_back(reference->ToString(), a_);
      outline.label = Quoted(reference->name);
      outline.a = a_->array().outline();
    } else {
      RETURN_IF_ERROR(
          Prefixed("a.array.", CanonicalCsr::CheckOutline(std::get<Array>(request_.a))));
      outline.a = Outline::Of(std::get<Array>(request_.a));
    }
    ASSIGN_OR_RETURN(x_, OpenDense("x", request_.x));
    outline.x = Outline::Of(x_->array());
    if (request_.c) {
      ASSIGN_OR_RETURN(c_, OpenDense("epilogue.c", *request_.c));
      outline.c = Outline::Of(c_->array());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Dense> OpenDense(const char* field, const Operand& operand) {
    if (const auto* array = std::get_if<Array>(&operand)) {
      absl::StatusOr<Dense> dense = Dense::From(*array);
      if (!dense.ok()) return Prefixed(absl::StrCat(field, ".array."), dense.status());
      return dense;
    }
    // A name that the call uses twice means one version.
    const std::string name = std::get<Reference>(operand).ToString();
    auto known = std::ranges::find(opened_, name, &std::pair<std::string, MatrixHandle>::first);
    if (known == opened_.end()) {
      ASSIGN_OR_RETURN(MatrixHandle version, context_.catalog.Open(std::get<Reference>(operand)));
      known = opened_.emplace(known, name, std::move(version));
    }
    if (const Dense* dense = known->second->array().dense()) return *dense;
    return Error(reason::kInvalidField, field, " is ", Quoted(name),
                 ", which is sparse, but must be dense");
  }

  // Makes one matrix each of x and c.
  absl::StatusOr<Share> FlattenOperands(ProductOutline& outline) {
    // An inline A that its whole batch shares is one matrix, with a batch of x. A deterministic
    // call must see the same matrix as it would if A were stored.
    if (auto* a = std::get_if<Array>(&request_.a); a != nullptr && a->batch_stride == 0 &&
                                                   a->items() > 0 && a->batch_offsets.empty() &&
                                                   !request_.deterministic) {
      a->batch = a->batch_stride = outline.a.batch = std::nullopt;
      if (!x_->batch()) {
        ASSIGN_OR_RETURN(x_, x_->Repeated(*y_.batch));
      }
    }
    side_by_side_ = y_.batch && !outline.a.batch;
    if (y_.batch) {
      // Room for a copy each of x, c and y.
      RETURN_IF_ERROR(
          Admit(SaturatingSum(BytesOf(Outline::Of(x_->array())), BytesOf(y_), BytesOf(y_))));
      if (c_ && !c_->batch()) {
        ASSIGN_OR_RETURN(c_, c_->Repeated(*y_.batch));
      }
      x_ = side_by_side_ ? x_->SideBySide() : x_->Stacked();
      if (c_) c_ = side_by_side_ ? c_->SideBySide() : c_->Stacked();
    }
    const int64_t rows = side_by_side_ ? y_.rows() : y_.items() * y_.rows();
    return Share{x_->view(),
                 {request_.alpha, request_.beta, c_ ? c_->view() : View()},
                 {nullptr, y_.dtype, Layout::RowMajor(rows, x_->view().columns())},
                 request_.deterministic};
  }

  // Admits all that the lane will need, and the result.
  absl::Status AdmitWorkspace(const ProductOutline& outline, int64_t workspace) {
    if (const int64_t limit = context_.backend.budgets().workspace.limit(); workspace > limit) {
      return Error(reason::kTooLarge, "x is ", ShapeText(outline.x.shape, outline.x.batch),
                   ", and one column needs ", workspace, " bytes of workspace, but the server has ",
                   limit);
    }
    return Admit(SaturatingSum(workspace, BytesOf(y_)));
  }

  absl::StatusOr<Operator> ArrangeA(const ProductOutline& outline) {
    // An inline matrix is a version of its own, with no hash, that lives as long as the call.
    if (const auto* array = std::get_if<Array>(&request_.a)) {
      RETURN_IF_ERROR(Admit(Canonical::BytesToBuild(*array)));
      absl::StatusOr<Canonical> canonical = Canonical::From(*array);
      RETURN_IF_ERROR(Prefixed("a.array.", canonical.status()));
      a_ = std::make_shared<LoadedVersion>("", *std::move(canonical), context_.planning);
    }
    Arrangement arrangement = Arrangement::kStacked;
    if (outline.a.batch && y_.size() > 0) {
      if (outline.op != Op::kNone) arrangement = Arrangement::kSideBySide;
      if (outline.x.batch) arrangement = Arrangement::kBlockDiagonal;
    }
    if (!a_->IsArranged(arrangement)) {
      RETURN_IF_ERROR(Admit(CanonicalCsr::BytesToBuild(a_->array().parts())));
      RETURN_IF_ERROR(a_->Arrange(arrangement));
    }
    const bool as_transpose = outline.op == Op::kAdjoint && !IsComplex(outline.a.dtype);
    return Operator{a_, arrangement, as_transpose ? Op::kTranspose : outline.op};
  }

  absl::Status Deliver(const PlainResult& plain) {
    Array y = {.shape = y_.shape, .values = {y_.dtype, plain.y}, .batch = y_.batch};
    if (side_by_side_) {
      y.strides = {y_.items() * y_.columns(), 1};
      y.strides.resize(y.shape.size());
      y.batch_stride = y_.columns();
      ASSIGN_OR_RETURN(const Dense strided, Dense::From(std::move(y)));
      y = strided.Packed().array();
    }
    Result result = {{}, a_->version(), plain.kernel, plain.ride};
    if (request_.delivery.store_as) {
      ASSIGN_OR_RETURN(result.value, Put(context_, *request_.delivery.store_as, y));
    } else {
      y.values = {y_.dtype, y.values.buffer().Holding(std::move(admitted_))};
      result.value = std::move(y);
    }
    done_(std::move(result));
    return absl::OkStatus();
  }

  absl::Status Admit(int64_t bytes) { return context_.admission.AdmitMore(admitted_, bytes); }

  const Context& context_;
  Multiplication request_;
  ByteBudget::Reservation admitted_;
  const std::shared_ptr<const Caller> caller_;
  MultiplyCallback done_;
  std::vector<std::pair<std::string, MatrixHandle>> opened_;
  MatrixHandle a_;
  std::optional<Dense> x_;
  std::optional<Dense> c_;
  Outline y_;
  bool side_by_side_ = false;  // Whether the items of x, c and y lie that way on the lane.
};

}  // namespace

void Multiply(const Context& context, Multiplication request, ByteBudget::Reservation admitted,
              std::shared_ptr<const Caller> caller, MultiplyCallback done) {
  std::make_shared<MultiplyCall>(context, std::move(request), std::move(admitted),
                                 std::move(caller), std::move(done))
      ->Start();
}

}  // namespace sparsewire
