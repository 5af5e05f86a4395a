#include "client/cpp/conv2d.h"

#include <algorithm>
#include <utility>

#include "client/cpp/by_name.h"
#include "client/cpp/image_runs.h"
#include "client/cpp/pinning.h"
#include "client/cpp/tiled_product.h"
#include "core/two_four.h"

namespace sparsewire {
namespace {

absl::StatusOr<ConvExtents> DecodeExtents(const ConvTerms& terms,
                                          const v1::Conv2dResponse& response) {
  if (response.filter_shape_size() != 4 || response.y_shape_size() != 4) {
    return BlameServer(
        Error(reason::kInvalidShape, "filter_shape and y_shape must have four extents each"));
  }
  ConvExtents shapes = {.x = terms.x_shape};
  std::ranges::copy(response.filter_shape(), shapes.filter.begin());
  std::ranges::copy(response.y_shape(), shapes.y.begin());
  return shapes;
}

// The caller will index the array by these extents.
absl::Status CheckFills(const Array& array, ConvKind kind, const ConvExtents& shapes) {
  const std::array<int64_t, 4>& extents = shapes.OfResult(kind);
  const auto [first, height, width, last] = extents;
  const bool fills =
      kind == ConvKind::kWgrad
          ? !array.batch &&
                array.matrix() == MatrixShape{first, SaturatingProduct(height, width, last)}
          : array.format == Format::kDense && HoldsImages(array, extents);
  if (fills && std::ranges::min(extents) >= 0) return absl::OkStatus();
  return BlameServer(Error(reason::kShapeMismatch, "the result is ",
                           ShapeText(array.shape, array.batch), ", but its extents are ",
                           ShapeText({extents.begin(), extents.end()})));
}

absl::StatusOr<ConvResult> SendWhole(Session& session, ConvTerms& terms, absl::Time deadline) {
  v1::Conv2dResponse response;
  ASSIGN_OR_RETURN(const auto payloads,
                   session.Send(ConvTerms::kMethod, terms.Request(session.server.max_message_bytes),
                                response, deadline, IntentOf(terms)));
  ASSIGN_OR_RETURN(Result result, Decode(response.y(), payloads, response.info()));
  ASSIGN_OR_RETURN(const ConvExtents shapes, DecodeExtents(terms, response));
  RETURN_IF_ERROR(CheckFills(result.array, terms.kind, shapes));
  return ConvResult{std::move(result.array), std::move(result.info), shapes};
}

// A stored 2:4 array has the codes that its own non-zeros give. The values of a gradient must line
// up with the filter's even where they are zero, as they do in a reply.
absl::StatusOr<Array> InCodesOf(const Array& filter, const Array& gradient) {
  ASSIGN_OR_RETURN(const CanonicalTwoFour canonical, CanonicalTwoFour::From(filter));
  ASSIGN_OR_RETURN(const Array dense, BlameServer(Expand(gradient)));
  Array result = canonical.array();
  RETURN_IF_ERROR(
      BlameServer(CheckHolds({.dtype = dense.dtype(), .shape = result.shape}, Outline::Of(dense))));
  const CanonicalCsr positions = canonical.ToCsr();
  const int64_t width = SizeOf(dense.dtype());
  const int64_t per_row = GroupingOf(result).values_per_row();
  const Buffer values = Buffer::Allocate(result.values.size() * width);
  // A ragged last group may keep a position past the last column, which is no entry.
  std::ranges::fill(values.As<std::byte>(), std::byte{});
  for (int64_t row = 0; row < result.rows(); ++row) {
    const std::byte* from = dense.values.data() + row * dense.columns() * width;
    std::byte* to = values.data() + row * per_row * width;
    for (int64_t at = positions.offsets()[row]; at < positions.offsets()[row + 1]; ++at) {
      to = std::copy_n(from + positions.column_indices()[at] * width, width, to);
    }
  }
  result.values = {dense.dtype(), values};
  return result;
}

// A convolution that has proved too large for one message.
class LargeConvolution {
 public:
  LargeConvolution(Session& session, ConvTerms terms, Temporaries& temporaries)
      : session_(session), terms_(std::move(terms)), temporaries_(temporaries) {}

  absl::StatusOr<ConvResult> Fetch() {
    const bool filter_is_inline = std::holds_alternative<Array>(terms_.filter);
    ASSIGN_OR_RETURN(const Outline filter, PinSource(session_, terms_.filter, deadline()));
    // Sizes that overflow are TOO_LARGE as well, and no way of sending them would help.
    ASSIGN_OR_RETURN(const ConvShape shape,
                     CheckConvShape(terms_.x_shape, filter.matrix(), terms_.geometry));
    ASSIGN_OR_RETURN(Result result, InRunsOrByName(shape));
    const ConvExtents shapes = ConvExtents::Of(shape);
    RETURN_IF_ERROR(CheckFills(result.array, terms_.kind, shapes));
    if (result.array.format == Format::kDense) {
      ASSIGN_OR_RETURN(result, InOrder(std::move(result), terms_.epilogue.order));
    }
    // The version of a temporary name means nothing to the caller.
    if (filter_is_inline) result.info.version.clear();
    return ConvResult{std::move(result.array), std::move(result.info), shapes};
  }

 private:
  absl::Time deadline() const { return temporaries_.deadline(); }

  absl::StatusOr<Result> InRunsOrByName(const ConvShape& shape) {
    if (shape.images > 0 && ImageRuns::CanCut(terms_)) {
      absl::StatusOr<Result> result = InRuns(shape);
      if (!temporaries_.NoteTooLarge(result.status())) return result;
    }
    return ByName();
  }

  absl::StatusOr<Result> ByName() {
    Source filter = terms_.filter;
    ASSIGN_OR_RETURN(Result result, FetchByName(session_, terms_, temporaries_));
    if (!IsGrouped(result.array.format)) return result;
    if (const auto* reference = std::get_if<Reference>(&filter)) {
      ASSIGN_OR_RETURN(Result stored, temporaries_.Get(*reference));
      filter = std::move(stored.array);
    }
    ASSIGN_OR_RETURN(result.array, InCodesOf(std::get<Array>(filter), result.array));
    return result;
  }

  // Runs go one after another, since together they could overload the server.
  absl::StatusOr<Result> InRuns(const ConvShape& shape) {
    ASSIGN_OR_RETURN(ImageRuns runs, ImageRuns::Of(terms_, shape));
    const int64_t budget = TileBudget(session_.server);
    RETURN_IF_ERROR(FixSharedOperands(budget));
    int64_t most = runs.HowManyFit(terms_, budget);
    for (int64_t done = 0; done < shape.images;) {
      const Run run = {done, std::min(most, shape.images - done)};
      ConvTerms part = runs.Cut(terms_, run);
      const absl::StatusOr<ConvResult> answer = SendWhole(session_, part, deadline());
      if (IsTooLarge(answer.status()) && run.count > 1) {
        most = run.count / 2;
        continue;
      }
      RETURN_IF_ERROR(runs.Take(run, answer));
      done = run.end();
    }
    return runs.result();
  }

  // What goes again with each run must be the same each time, and leave half of it to the images.
  absl::Status FixSharedOperands(int64_t budget) {
    for (auto* vector : {&terms_.epilogue.scale_per_row, &terms_.epilogue.bias_per_row}) {
      if (*vector) RETURN_IF_ERROR(PinSource(session_, **vector, deadline()).status());
    }
    if (InlineBytes(terms_.filter) <= budget / 2) return absl::OkStatus();
    return temporaries_.Put(terms_.filter);
  }

  Session& session_;
  ConvTerms terms_;
  Temporaries& temporaries_;
};

}  // namespace

absl::StatusOr<ConvResult> FetchConvolution(Session& session, const Convolution& convolution,
                                            const CallOptions& options) {
  ASSIGN_OR_RETURN(ConvTerms terms, ConvTerms::Of(convolution));
  const Deadlines deadlines = session.DeadlinesOf(options.timeout);
  absl::StatusOr<ConvResult> whole = SendWhole(session, terms, deadlines.message);
  Temporaries temporaries(session, deadlines.transfer);
  if (!temporaries.NoteTooLarge(whole.status())) return whole;
  return LargeConvolution(session, std::move(terms), temporaries).Fetch();
}

absl::StatusOr<StoredVersion> StoreConvolution(Session& session, absl::string_view name,
                                               const Convolution& convolution,
                                               const StoreOptions& options, ConvExtents& shapes) {
  ASSIGN_OR_RETURN(const v1::Destination destination, DestinationOf(name, options));
  ASSIGN_OR_RETURN(ConvTerms terms, ConvTerms::Of(convolution));
  Temporaries temporaries(session, session.TransferDeadline(options.timeout));
  ASSIGN_OR_RETURN(const auto response, StoreAs(session, terms, destination, temporaries));
  ASSIGN_OR_RETURN(shapes, DecodeExtents(terms, response));
  return Decode(response.stored());
}

}  // namespace sparsewire
