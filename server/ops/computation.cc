#include "server/ops/computation.h"

#include <utility>

#include "core/cast.h"
#include "core/error.h"
#include "server/ops/put.h"

namespace sparsewire {
namespace {

// Entries times columns. More go in panels, between which others have their turns on the lane.
constexpr int64_t kMostWorkOfAStep = int64_t{1} << 36;

int64_t BytesOf(const Outline& dense) {
  return SaturatingProduct(dense.size(), SizeOf(dense.dtype));
}

Scalar ScalarOf(std::complex<double> number) { return {number.real(), number.imag()}; }

}  // namespace

void Computation::Run(bool quick, absl::AnyInvocable<absl::Status(Computation&)> step) {
  auto run = [self = shared_from_this(), step = std::move(step)]() mutable {
    absl::Status status = self->call_.caller->CheckStillWaits();
    if (status.ok()) status = CatchBadAlloc([&] { return step(*self); });
    if (!status.ok()) self->call_.done(std::move(status));
  };
  quick ? run() : context_.workers.Run(std::move(run), call_.caller->principal());
}

absl::Status Computation::TakeX(const Dense& x, const CheckedStage& last, Joining joining) {
  x_ = Outline::Of(x.array());
  y_ = last.y;
  joining_ = joining;
  if (!call_.delivery.store_as && !x.is_vector()) order_ = last.epilogue.order;
  if (absl::Status size = call_.delivery.CheckSize(BytesOf(y_), y_.dtype); !size.ok()) {
    return Prefixed(absl::StrCat("the result is ", ShapeText(y_.shape, y_.batch), ": "), size);
  }
  ASSIGN_OR_RETURN(share_.x, Joined(x));
  return absl::OkStatus();
}

absl::Status Computation::AddStage(const CheckedStage& stage) {
  const StatedEpilogue<Dense>& stated = stage.epilogue;
  const int64_t items = joining_ == Joining::kStacked ? y_.items() : 1;
  Stage plain = {.epilogue = {.alpha = ScalarOf(stated.alpha),
                              .beta = ScalarOf(stated.beta),
                              .activation = stated.activation,
                              .gate = stated.gate,
                              .pairing = stated.pairing},
                 .rows = items * stage.p.rows(),
                 .sums = stage.p.dtype,
                 .dtype = stage.y.dtype,
                 .items = items};
  Epilogue& epilogue = plain.epilogue;
  if (std::optional<Dense> c = stated.c) {
    if (y_.batch && !c->batch()) {
      ASSIGN_OR_RETURN(c, c->Repeated(*y_.batch));
    }
    ASSIGN_OR_RETURN(epilogue.c, Joined(*std::move(c)));
  }
  const DType dtype = plain.working();
  ASSIGN_OR_RETURN(epilogue.scale_per_row,
                   Vector("scale_per_row", stated.scale_per_row, dtype, Joining::kStacked));
  ASSIGN_OR_RETURN(epilogue.bias_per_row,
                   Vector("bias_per_row", stated.bias_per_row, dtype, Joining::kStacked));
  ASSIGN_OR_RETURN(epilogue.scale_per_column, Vector("scale_per_column", stated.scale_per_column,
                                                     dtype, Joining::kSideBySide));
  ASSIGN_OR_RETURN(epilogue.bias_per_column,
                   Vector("bias_per_column", stated.bias_per_column, dtype, Joining::kSideBySide));
  share_.stages.push_back(plain);
  return absl::OkStatus();
}

absl::StatusOr<View> Computation::Joined(Dense dense) {
  if (dense.batch()) {
    RETURN_IF_ERROR(Admit(BytesOf(Outline::Of(dense.array()))));
    dense = joining_ == Joining::kStacked ? dense.Stacked() : dense.SideBySide();
  }
  return held_.emplace_back(std::move(dense)).view();
}

// A vector that runs the way the items are joined is repeated for each.
absl::StatusOr<const void*> Computation::Vector(const char* field,
                                                const std::optional<Dense>& vector, DType dtype,
                                                Joining along) {
  if (!vector) return nullptr;
  const int64_t copies = joining_ == along ? y_.items() : 1;
  RETURN_IF_ERROR(Admit(
      SaturatingProduct(vector->size(), SizeOf(vector->dtype()) + (1 + copies) * SizeOf(dtype))));
  const absl::StatusOr<Elements> cast = CastElements(vector->Packed().array().values, dtype);
  RETURN_IF_ERROR(Prefixed(absl::StrCat("epilogue.", field), cast.status()));
  ASSIGN_OR_RETURN(
      const Dense repeated,
      Dense::From({.shape = {copies, vector->size()}, .strides = {0, 1}, .values = *cast}));
  return held_.emplace_back(repeated.Packed()).view().data;
}

absl::Status Computation::AdmitWork(bool deterministic) {
  const int64_t width = share_.x.columns();
  const Order order = width == 1 ? Order::kRowMajor : order_;
  share_.y = {nullptr, y_.dtype, Layout::In(order, {share_.stages.back().result_rows(), width})};
  share_.deterministic = deterministic;
  panel_ = FirstPanel(share_, PanelBytes(context_.backend));
  const int64_t workspace = panel_.workspace_bytes;
  if (const int64_t limit = context_.backend.budgets().workspace.limit(); workspace > limit) {
    return Error(reason::kTooLarge, "x is ", ShapeText(x_.shape, x_.batch),
                 ", and one column needs ", workspace, " bytes of workspace, but the server has ",
                 limit);
  }
  // The items of a batch are copied apart.
  return Admit(SaturatingSum(workspace, BytesOf(y_), y_.batch ? BytesOf(y_) : 0));
}

absl::StatusOr<Operator> Computation::Arrange(const MatrixHandle& matrix, Arrangement arrangement,
                                              Op op) {
  if (!matrix->IsArranged(arrangement)) {
    RETURN_IF_ERROR(Admit(CanonicalCsr::BytesToBuild(matrix->array().parts())));
    RETURN_IF_ERROR(matrix->Arrange(arrangement));
  }
  const bool as_transpose = op == Op::kAdjoint && !IsComplex(matrix->array().outline().dtype);
  return Operator{matrix, arrangement, as_transpose ? Op::kTranspose : op};
}

void Computation::Submit(std::vector<Operator> operators, std::string version) {
  int64_t work = 0;
  for (const Operator& a : operators) {
    work = SaturatingSum(work,
                         SaturatingProduct(a.matrix->array().entries(), panel_.share.x.columns()));
  }
  if (work > kMostWorkOfAStep && panel_.share.x.columns() > 1) {
    panel_ = FirstPanel(share_, panel_.workspace_bytes / DivideUp(work, kMostWorkOfAStep));
  }
  Tuner* tuner = version.empty() ? nullptr : &context_.tuner;
  // A result that is stored must not keep a block of the staging pool.
  const auto allocate = [this](int64_t bytes) {
    return call_.delivery.store_as ? Buffer::Allocate(bytes)
                                   : context_.backend.staging().Lend(bytes);
  };
  version_ = std::move(version);
  context_.scheduler.Submit(NewProductJob(
      {std::move(operators), tuner, share_, panel_, allocate}, call_.caller,
      [self = shared_from_this()](absl::StatusOr<PlainResult> result) {
        if (!result.ok()) return self->call_.done(result.status());
        self->Run(
            !self->y_.batch && !self->call_.delivery.store_as,
            [result = *std::move(result)](Computation& call) { return call.Deliver(result); });
      }));
}

absl::Status Computation::Deliver(const PlainResult& plain) {
  const Layout& joined = share_.y.layout;
  Array strided = {.shape = y_.shape,
                   .strides = {joined.row_stride, joined.column_stride},
                   .values = {y_.dtype, plain.y},
                   .batch = y_.batch};
  strided.strides.resize(y_.shape.size());
  if (y_.batch) {
    strided.batch_stride = joining_ == Joining::kStacked ? joined.Offset(y_.rows(), 0)
                                                         : joined.Offset(0, y_.columns());
  }
  ASSIGN_OR_RETURN(const Dense dense, Dense::From(std::move(strided)));
  Array y = InOrder(dense, order_);
  Result result = {{}, version_, plain.kernels, plain.ride};
  if (call_.delivery.store_as) {
    ASSIGN_OR_RETURN(result.value, Put(context_, *call_.delivery.store_as, y));
  } else {
    result.value = std::move(y);
  }
  call_.done(std::move(result));
  return absl::OkStatus();
}

}  // namespace sparsewire
