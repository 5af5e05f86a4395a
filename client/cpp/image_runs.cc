#include "client/cpp/image_runs.h"

#include <algorithm>

#include "client/cpp/replies.h"
#include "client/cpp/tiled_product.h"
#include "core/dense.h"

namespace sparsewire {
namespace {

// The images that fprop or dgrad reads.
auto& InputOf(auto& terms) { return terms.kind == ConvKind::kFprop ? terms.x : terms.dy; }

absl::Status CheckImages(const char* field, const std::optional<Source>& source,
                         const std::array<int64_t, 4>& extents) {
  if (!source) return absl::OkStatus();
  const auto& array = std::get<Array>(*source);
  if (HoldsImages(array, extents)) return absl::OkStatus();
  const auto [images, height, width, channels] = extents;
  return Error(reason::kShapeMismatch, field, " is ", ShapeText(array.shape, array.batch),
               ", but images of ", ShapeText({extents.begin(), extents.end()}), " need ",
               ShapeText({images * height * width, channels}), " or ",
               ShapeText({height * width, channels}, images));
}

}  // namespace

bool HoldsImages(const Array& dense, const std::array<int64_t, 4>& extents) {
  const auto [images, height, width, channels] = extents;
  if (dense.batch && dense.batch != images) return false;
  return dense.matrix() ==
         MatrixShape{SaturatingProduct(dense.batch ? 1 : images, height, width), channels};
}

bool ImageRuns::CanCut(const ConvTerms& terms) {
  const StatedEpilogue<Source>& epilogue = terms.epilogue;
  const auto is_array = [](const std::optional<Source>* source) {
    return !*source || std::holds_alternative<Array>(**source);
  };
  return terms.kind != ConvKind::kWgrad && InputOf(terms) &&
         std::ranges::all_of(std::array{&InputOf(terms), &epilogue.c, &epilogue.scale_per_column,
                                        &epilogue.bias_per_column},
                             is_array);
}

absl::StatusOr<ImageRuns> ImageRuns::Of(const ConvTerms& terms, const ConvShape& shape) {
  const bool forward = terms.kind == ConvKind::kFprop;
  const ConvExtents shapes = ConvExtents::Of(shape);
  const MatrixShape whole = forward ? shape.y() : shape.x();
  const StatedEpilogue<Source>& epilogue = terms.epilogue;
  RETURN_IF_ERROR(CheckImages(forward ? "x" : "dy", InputOf(terms), forward ? shapes.x : shapes.y));
  RETURN_IF_ERROR(CheckImages("c", epilogue.c, shapes.OfResult(terms.kind)));
  RETURN_IF_ERROR(CheckVector("scale_per_column", epilogue.scale_per_column, whole.rows, "pixel"));
  RETURN_IF_ERROR(CheckVector("bias_per_column", epilogue.bias_per_column, whole.rows, "pixel"));

  const auto& input = std::get<Array>(*InputOf(terms));
  Outline outline = {.dtype = epilogue.dtype.value_or(input.dtype()),
                     .shape = {whole.rows / input.items(), whole.columns},
                     .batch = input.batch};
  ASSIGN_OR_RETURN(Buffer memory, AllocateResult(outline));
  return ImageRuns(shape.images, std::move(outline), std::move(memory));
}

int64_t ImageRuns::HowManyFit(const ConvTerms& terms, int64_t budget) const {
  const StatedEpilogue<Source>& epilogue = terms.epilogue;
  const int64_t divided = InlineBytes(InputOf(terms)) + InlineBytes(epilogue.c) +
                          InlineBytes(epilogue.scale_per_column) +
                          InlineBytes(epilogue.bias_per_column);
  const int64_t shared = InlineBytes(terms.filter) + InlineBytes(epilogue.scale_per_row) +
                         InlineBytes(epilogue.bias_per_row);
  return std::min(SharesThatFit(images_, divided, std::max<int64_t>(budget - shared, 0)),
                  SharesThatFit(images_, memory_.size(), budget));
}

Array ImageRuns::ImagesOf(const Source& all, Run images) const {
  const auto& dense = std::get<Array>(all);
  if (dense.batch) return ItemsOf(dense, images);
  const int64_t pixels = dense.rows() / images_;
  return RowsOf(dense, {images.first * pixels, images.count * pixels});
}

ConvTerms ImageRuns::Cut(const ConvTerms& terms, Run images) const {
  ConvTerms part = terms;
  StatedEpilogue<Source>& epilogue = part.epilogue;
  part.x_shape[0] = images.count;
  epilogue.order = Order::kRowMajor;
  for (std::optional<Source>* all : {&InputOf(part), &epilogue.c}) {
    if (*all) *all = ImagesOf(**all, images);
  }
  const Run pixels = {images.first * pixels_per_image(), images.count * pixels_per_image()};
  for (std::optional<Source>* vector : {&epilogue.scale_per_column, &epilogue.bias_per_column}) {
    if (*vector) *vector = ColumnsOf(AsRow(std::get<Array>(**vector)), pixels);
  }
  return part;
}

absl::Status ImageRuns::Take(Run images, const absl::StatusOr<ConvResult>& answer) {
  absl::Status fault = answer.ok() ? Accept(images, *answer) : answer.status();
  if (fault.ok() || images.count == images_) return fault;
  // The server counts positions from the start of the run.
  return Suffixed(fault, absl::StrCat(" (in the part with images ", images.first, " to ",
                                      images.end() - 1, ")"));
}

absl::Status ImageRuns::Accept(Run images, const ConvResult& answer) {
  const int64_t pixels = pixels_per_image();
  const MutableView place = MutableView(memory_.data(), outline_.dtype,
                                        Layout::RowMajor(images_ * pixels, outline_.columns()))
                                .Rows(images.first * pixels, images.count * pixels);
  ASSIGN_OR_RETURN(const Dense dense, BlameServer(Dense::From(answer.array)));
  const Dense rows = dense.Stacked();
  RETURN_IF_ERROR(
      BlameServer(CheckHolds({.dtype = place.dtype, .shape = {place.rows(), place.columns()}},
                             Outline::Of(rows.array()))));
  CopyElements(rows.view(), place);
  if (!info_) {
    info_ = answer.info;
    return absl::OkStatus();
  }
  info_->queue_time += answer.info.queue_time;
  info_->compute_time += answer.info.compute_time;
  return absl::OkStatus();
}

Result ImageRuns::result() const {
  return {{.shape = outline_.shape, .values = {outline_.dtype, memory_}, .batch = outline_.batch},
          *info_};
}

}  // namespace sparsewire
