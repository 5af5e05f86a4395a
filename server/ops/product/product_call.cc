#include "server/ops/product/product_call.h"

#include <utility>

#include "core/error.h"

namespace sparsewire {
namespace {

int64_t BytesOf(const Outline& dense) {
  return SaturatingProduct(dense.size(), SizeOf(dense.dtype));
}

// All but the values of `y`, whose items lie in one matrix.
Array Unjoined(const Outline& y, const Layout& joined, Joining joining) {
  Array strided = {
      .shape = y.shape, .strides = {joined.row_stride, joined.column_stride}, .batch = y.batch};
  strided.strides.resize(y.shape.size());
  if (y.batch) {
    strided.batch_stride =
        joining == Joining::kStacked ? joined.Offset(y.rows(), 0) : joined.Offset(0, y.columns());
  }
  return strided;
}

}  // namespace

absl::Status ProductCall::TakeX(const Dense& x, const CheckedStage& last, Joining joining) {
  x_ = Outline::Of(x.array());
  y_ = last.y;
  joining_ = joining;
  if (!call_.stores() && !x.is_vector()) order_ = last.epilogue.order;
  RETURN_IF_ERROR(call_.CheckResultSize(y_, BytesOf(y_)));
  ASSIGN_OR_RETURN(share_.x, Joined(x));
  return absl::OkStatus();
}

absl::Status ProductCall::AddStage(const CheckedStage& stage) {
  const MatrixShape stacked = {y_.items(), 1};
  ASSIGN_OR_RETURN(
      Stage plain,
      call_.PlainStage(stage, joining_ == Joining::kStacked ? stacked : stacked.Transposed()));
  if (std::optional<Dense> c = stage.epilogue.c) {
    if (y_.batch && !c->batch()) {
      ASSIGN_OR_RETURN(c, c->Repeated(*y_.batch));
    }
    ASSIGN_OR_RETURN(plain.epilogue.c, Joined(*std::move(c)));
  }
  share_.stages.push_back(plain);
  return absl::OkStatus();
}

absl::StatusOr<View> ProductCall::Joined(Dense dense) {
  if (dense.batch()) {
    RETURN_IF_ERROR(call_.Admit(BytesOf(Outline::Of(dense.array()))));
    dense = joining_ == Joining::kStacked ? dense.Stacked() : dense.SideBySide();
  }
  return call_.Hold(std::move(dense));
}

absl::Status ProductCall::AdmitWork(bool deterministic) {
  Backend& backend = call_.context().backend;
  const int64_t width = share_.x.columns();
  const Order order = width == 1 ? Order::kRowMajor : order_;
  share_.y = {nullptr, y_.dtype, Layout::In(order, {share_.stages.back().result_rows(), width})};
  share_.deterministic = deterministic;
  panel_ = FirstPanel(share_, StepBytes(backend));
  const int64_t workspace = panel_.workspace_bytes;
  if (const int64_t limit = backend.budgets().workspace.limit(); workspace > limit) {
    return Error(reason::kTooLarge, "x is ", TextOf(x_), ", and one column needs ", workspace,
                 " bytes of workspace, but the server has ", limit);
  }
  // The items of a batch are copied apart.
  return call_.Admit(SaturatingSum(workspace, BytesOf(y_), y_.batch ? BytesOf(y_) : 0));
}

void ProductCall::Submit(std::vector<Operator> operators, std::string version) {
  int64_t entries = 0;
  for (const Operator& a : operators) entries += a.matrix->array().entries();
  panel_ = WithinWorkOfAStep(share_, std::move(panel_), entries);
  const Context& context = call_.context();
  Tuner* tuner = version.empty() ? nullptr : &context.tuner;
  auto shape = [strided = Unjoined(y_, share_.y.layout, joining_), dtype = y_.dtype,
                order = order_](const Buffer& y, OpResult&) mutable -> absl::StatusOr<Array> {
    strided.values = {dtype, y};
    ASSIGN_OR_RETURN(const Dense dense, Dense::From(std::move(strided)));
    return InOrder(dense, order);
  };
  context.scheduler.Submit(NewProductJob(
      {std::move(operators), tuner, share_, panel_, call_.result_allocator()}, call_.caller(),
      call_.Ending(!y_.batch, {.version = std::move(version)}, std::move(shape))));
}

}  // namespace sparsewire
