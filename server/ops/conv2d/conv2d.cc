// fprop is the product of the filter and a window on x, and dgrad that of its transpose and a
// window on dy. wgrad samples the product of dy and the window on x.
#include "server/ops/conv2d/conv2d.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "server/ops/conv2d/conv_checks.h"
#include "server/ops/conv2d/conv_job.h"
#include "server/ops/conv2d/wgrad_job.h"

namespace sparsewire {
namespace {

// All the images as one row-major matrix, which lives as long as the call.
absl::StatusOr<View> Contiguous(Computation& call, const Dense& images) {
  const Array& array = images.array();
  const Layout item = LayoutOf(array);
  const bool is_so =
      item.IsRowMajor() && (array.items() <= 1 || BatchStrideOf(array) == item.size());
  if (!is_so) RETURN_IF_ERROR(call.Admit(SaturatingProduct(images.size(), SizeOf(images.dtype()))));
  View all = call.Hold(is_so ? images : images.Packed());
  all.layout = Layout::RowMajor(array.items() * item.rows, item.columns);
  return all;
}

// It has no images yet, so that a call can be refused before any is copied.
Window WindowOf(const Conv2dInputs& request, const ConvShape& shape, const Dense& images) {
  const MatrixShape all = request.kind == ConvKind::kDgrad ? shape.y() : shape.x();
  Window window =
      Window::Of(shape, request.kind, {nullptr, images.dtype(), Layout::In(Order::kRowMajor, all)});
  window.split_hint = static_cast<int32_t>(std::min(request.split_k, kMaxExtent));
  return window;
}

absl::StatusOr<PixelSteps> AdmitSteps(Computation& call, const Window& window,
                                      const PixelCosts& costs, const Dense& images) {
  ASSIGN_OR_RETURN(PixelSteps steps, PixelSteps::Create(window, costs, call.context().backend));
  RETURN_IF_ERROR(call.Admit(steps.workspace_bytes()));
  ASSIGN_OR_RETURN(const View view, Contiguous(call, images));
  steps.SetImages(view);
  return steps;
}

Order OrderOf(const Computation& call, const CheckedConvolution& conv) {
  return call.stores() ? Order::kRowMajor : conv.stage.epilogue.order;
}

absl::StatusOr<Array> DenseResult(const Outline& outline, Elements values, Order order) {
  ASSIGN_OR_RETURN(
      const Dense dense,
      Dense::From({.shape = outline.shape, .values = std::move(values), .batch = outline.batch}));
  return InOrder(dense, order);
}

absl::Status SubmitProduct(Computation& call, const Conv2dInputs& request,
                           const CheckedConvolution& conv) {
  const bool backward = request.kind == ConvKind::kDgrad;
  const Dense& images = backward ? *conv.dy : *conv.x;
  const auto [count, height, width, channels] =
      backward ? conv.shape.x_extents() : conv.shape.y_extents();
  const Outline y = {Format::kDense,
                     conv.stage.y.dtype,
                     {(images.batch() ? 1 : count) * height * width, channels},
                     images.batch()};
  const int64_t y_bytes = SaturatingProduct(y.size(), SizeOf(y.dtype));
  RETURN_IF_ERROR(call.CheckResultSize(y, y_bytes));
  const Order order = OrderOf(call, conv);
  RETURN_IF_ERROR(call.Admit(SaturatingProduct(y_bytes, order == Order::kRowMajor ? 1 : 2)));

  ASSIGN_OR_RETURN(Stage stage, call.PlainStage(conv.stage));
  stage.rows = channels;
  ASSIGN_OR_RETURN(const MatrixHandle matrix, call.OpenMatrix("filter", request.filter));
  const Window window = WindowOf(request, conv.shape, images);
  const PixelCosts costs = CostsOfConvolving(window, stage, matrix->array().entries());
  ASSIGN_OR_RETURN(const PixelSteps steps, AdmitSteps(call, window, costs, images));
  if (conv.c) {
    ASSIGN_OR_RETURN(const View c, Contiguous(call, *conv.c));
    stage.epilogue.c = c.Transposed();
  }
  ASSIGN_OR_RETURN(Operator filter, call.Arrange(matrix, Arrangement::kStacked,
                                                 backward ? Op::kTranspose : Op::kNone));
  call.context().scheduler.Submit(
      NewConvolutionJob({std::move(filter), steps, stage, call.result_allocator()}, call.caller(),
                        call.Ending(order == Order::kRowMajor,
                                    {.version = matrix->version(), .convolution = conv.shape},
                                    [y, order](const Buffer& values, OpResult&) {
                                      return DenseResult(y, {y.dtype, values}, order);
                                    })));
  return absl::OkStatus();
}

// Sums that a dtype cannot hold become infinite, as in a kernel.
Elements Rounded(const Elements& sums, DType dtype) {
  if (sums.dtype() == dtype) return sums;
  const Buffer rounded = Buffer::Allocate(sums.size() * SizeOf(dtype));
  VisitRealFloat(dtype, [&]<typename Y>(Y) {
    std::ranges::transform(sums.As<float>(), rounded.As<Y>().begin(), Cast<Y, float>);
  });
  return {dtype, rounded};
}

// A sparse filter with other values, which come in the order of its entries as `csr`.
Array WithValues(Array filter, const CanonicalCsr& csr, const Elements& values) {
  if (values.size() == filter.values.size()) {
    filter.values = values;
    return filter;
  }
  // The ragged last group of a 2:4 row may keep positions past the last column, which hold zero.
  const int64_t size = SizeOf(values.dtype());
  const Buffer padded = Buffer::Allocate(filter.values.size() * size);
  std::ranges::fill(padded.As<std::byte>(), std::byte{});
  const std::span<const int32_t> offsets = csr.offsets();
  for (int64_t row = 0; row < csr.rows(); ++row) {
    std::copy(values.data() + offsets[row] * size, values.data() + offsets[row + 1] * size,
              padded.data() + padded.size() / csr.rows() * row);
  }
  filter.values = {values.dtype(), padded};
  return filter;
}

absl::Status SubmitWgrad(Computation& call, const Conv2dInputs& request,
                         const CheckedConvolution& conv) {
  ASSIGN_OR_RETURN(const MatrixHandle matrix, call.OpenMatrix("filter", request.filter));
  const Canonical& filter = matrix->array();
  const Outline y = {
      Format::kDense, conv.stage.y.dtype, {conv.shape.filters, conv.shape.filter().columns}};
  Positions positions = Positions::AllOf(y.matrix());
  std::optional<CanonicalCsr> csr;
  int64_t index_bytes = 0;
  if (!request.dense_gradient && filter.dense() == nullptr) {
    ASSIGN_OR_RETURN(csr, call.HostCsr(*matrix));
    positions = {y.matrix(), csr->entries(), csr->offsets().data(), csr->column_indices().data()};
    index_bytes = filter.parts().bytes() - filter.parts().values.bytes();
  }
  RETURN_IF_ERROR(call.CheckResultSize(
      y, SaturatingSum(SaturatingProduct(positions.count, SizeOf(y.dtype)), index_bytes)));
  // The sums so far and those of a step, and later the sums and two forms of the result.
  const DType sums = conv.stage.p.dtype;
  RETURN_IF_ERROR(call.Admit(SaturatingProduct(positions.count, 2 * SizeOf(sums))));

  const Window window = WindowOf(request, conv.shape, *conv.x);
  ASSIGN_OR_RETURN(const PixelSteps steps,
                   AdmitSteps(call, window, CostsOfWgrad(window, positions), *conv.x));
  ASSIGN_OR_RETURN(const View dy, Contiguous(call, *conv.dy));
  auto shape = [matrix, csr, y, sums, order = OrderOf(call, conv)](
                   const Buffer& total, OpResult&) -> absl::StatusOr<Array> {
    const Elements values = Rounded({sums, total}, y.dtype);
    if (csr) return WithValues(matrix->array().parts(), *csr, values);
    return DenseResult(y, values, order);
  };
  call.context().scheduler.Submit(NewWgradJob(
      {positions, steps, dy}, call.caller(),
      call.Ending(/*quick=*/false, {.version = matrix->version(), .convolution = conv.shape},
                  std::move(shape))));
  return absl::OkStatus();
}

}  // namespace

void Conv2d(const Context& context, Conv2dInputs request, AdmittedCall call) {
  std::make_shared<Computation>(context, std::move(call))
      ->Run(/*quick=*/false, [request = std::move(request)](Computation& self) -> absl::Status {
        ASSIGN_OR_RETURN(const CheckedConvolution conv, CheckConvolution(self.operands(), request));
        return (request.kind == ConvKind::kWgrad ? SubmitWgrad : SubmitProduct)(self, request,
                                                                                conv);
      });
}

}  // namespace sparsewire
