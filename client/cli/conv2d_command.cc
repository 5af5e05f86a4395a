#include "client/cli/conv2d_command.h"

#include <array>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/cli/file_commands.h"
#include "client/cli/input.h"
#include "core/io/array_file.h"
#include "core/name.h"
#include "core/product_types.h"

namespace sparsewire::cli {
namespace {

using Extents = std::array<int64_t, 4>;

std::string TextOf(const Extents& extents) { return ShapeText({extents.begin(), extents.end()}); }

Extents FromNchw(const Extents& extents) {
  return ExtentsWithChannelsLast({extents.begin(), extents.end()});
}

absl::Status WithNchwHint(const absl::Status& fault, const Extents& given) {
  return Suffixed(fault, absl::StrCat("; if ", TextOf(given), " is NCHW, transpose it to NHWC, ",
                                      TextOf(FromNchw(given)), ", which fits"));
}

// The operands as the user holds them.
struct Inputs {
  std::optional<Input> x;
  std::optional<Input> dy;
  StatedEpilogue<Input> epilogue;
};

absl::StatusOr<Inputs> Open(const Client& client, const Conv2dArguments& arguments,
                            int64_t channels) {
  Inputs inputs;
  if (arguments.x) {
    ASSIGN_OR_RETURN(inputs.x, Input::OpenImages(client, "x", *arguments.x));
  }
  if (arguments.dy) {
    ASSIGN_OR_RETURN(inputs.dy, Input::OpenImages(client, "dy", *arguments.dy));
  }
  const auto open = [&](const std::string& field, const std::string& source) {
    if (field == "c") return Input::OpenImages(client, field, source);
    return Input::Open(client, field, source,
                       field.ends_with("row") ? std::optional(channels) : std::nullopt);
  };
  ASSIGN_OR_RETURN(inputs.epilogue, Translate<Input>(arguments.epilogue, open));
  return inputs;
}

// The server sees only rows of pixels, so it cannot tell H from W.
absl::Status CheckExtents(const std::optional<Input>& images, const char* source,
                          const Extents& wanted) {
  if (!images || images->extents().value_or(wanted) == wanted) return absl::OkStatus();
  const Extents given = *images->extents();
  const absl::Status fault = Error(reason::kShapeMismatch, images->mention(), " is ", TextOf(given),
                                   ", but ", source, " is ", TextOf(wanted));
  return FromNchw(given) == wanted ? WithNchwHint(fault, given) : fault;
}

// A file with three axes is read as a batch of matrices.
std::optional<Extents> AsOneImage(const Outline& outline) {
  if (!outline.batch) return std::nullopt;
  return Extents{1, *outline.batch, outline.rows(), outline.columns()};
}

// For images that came without their four axes.
absl::Status FitImages(std::optional<Input>& images, const Extents& wanted) {
  if (!images || images->extents()) return absl::OkStatus();
  const Outline& given = images->outline();
  const auto [n, h, w, c] = wanted;
  if (h > 1 && AsOneImage(given) == wanted) return images->Reshape({h * w, c}, 1);
  if (given.batch || h * w == 1 || given.matrix() != MatrixShape{n, SaturatingProduct(h, w, c)}) {
    return absl::OkStatus();
  }
  return Error(reason::kShapeMismatch, images->mention(), " is ", ShapeText(given.shape),
               ", as if its four axes were put as a filter; give the file itself, or put it with a "
               "row for each pixel, as ",
               ShapeText({n * h * w, c}));
}

// The server takes only a vector.
absl::Status FitPerPixel(std::optional<Input>& numbers, const Extents& y) {
  if (!numbers || !numbers->outline().batch) return absl::OkStatus();
  const Outline& given = numbers->outline();
  const auto [n, p, q, k] = y;
  if (given.batch == n && given.matrix() == MatrixShape{p, q}) return numbers->Reshape({n * p * q});
  return Error(reason::kShapeMismatch, numbers->mention(), " is ",
               ShapeText({*given.batch, given.rows(), given.columns()}),
               ", but needs a number for each pixel of y: ", ShapeText({n, p, q}),
               ", or a vector of ", n * p * q);
}

absl::Status Fit(Inputs& inputs, const ConvShape& shape) {
  RETURN_IF_ERROR(FitImages(inputs.x, shape.x_extents()));
  RETURN_IF_ERROR(FitImages(inputs.dy, shape.y_extents()));
  RETURN_IF_ERROR(FitImages(inputs.epilogue.c, shape.y_extents()));
  RETURN_IF_ERROR(FitPerPixel(inputs.epilogue.scale_per_column, shape.y_extents()));
  return FitPerPixel(inputs.epilogue.bias_per_column, shape.y_extents());
}

absl::StatusOr<Extents> ExtentsOfX(const std::optional<Input>& x,
                                   const std::vector<int64_t>& stated) {
  if (!stated.empty()) return Extents{stated[0], stated[1], stated[2], stated[3]};
  if (x->extents()) return *x->extents();
  // Three axes may as well be N, H W and C, so one image is never assumed.
  const std::optional<Extents> image = AsOneImage(x->outline());
  return Error(reason::kInvalidShape, x->mention(), " does not have the four axes N, H, W and C; ",
               image ? "for one image, give --x-shape " + absl::StrJoin(*image, ",")
                     : "for a row a pixel, give --x-shape");
}

absl::StatusOr<ConvShape> CheckShapes(const VersionInfo& filter, const Inputs& inputs,
                                      const Conv2dArguments& arguments) {
  ASSIGN_OR_RETURN(const Extents x, ExtentsOfX(inputs.x, arguments.x_shape));
  RETURN_IF_ERROR(CheckExtents(inputs.x, "--x-shape", x));
  const auto check = [&](const Extents& extents) {
    return CheckConvShape(extents, {filter.rows, filter.columns}, arguments.geometry);
  };
  absl::StatusOr<ConvShape> shape = check(x);
  if (!shape.ok()) return check(FromNchw(x)).ok() ? WithNchwHint(shape.status(), x) : shape;
  RETURN_IF_ERROR(CheckExtents(inputs.dy, "y", shape->y_extents()));
  RETURN_IF_ERROR(CheckExtents(inputs.epilogue.c, "y", shape->y_extents()));
  return shape;
}

absl::StatusOr<DType> DTypeOfImages(const PinnedMatrix& filter, const Inputs& inputs) {
  const DType dtype = filter.outline.dtype;
  if (IsInteger(dtype) || IsComplex(dtype)) {
    return Error(reason::kDTypeMismatch, Quoted(filter.matrix.name()), " is ", NameOf(dtype),
                 ", but a filter is f32, f64, f16 or bf16; put it with --dtype");
  }
  const auto is_f32 = [](const std::optional<Input>& images) {
    return images && images->dtype() == DType::kF32;
  };
  return IsShortFloat(dtype) && (is_f32(inputs.x) || is_f32(inputs.dy)) ? DType::kF32 : dtype;
}

absl::StatusOr<Convolution> ConvolutionOf(const PinnedMatrix& filter, Inputs inputs,
                                          const Conv2dArguments& arguments) {
  ASSIGN_OR_RETURN(const DType dtype, DTypeOfImages(filter, inputs));
  ASSIGN_OR_RETURN(const ConvShape shape, CheckShapes(filter.version, inputs, arguments));
  RETURN_IF_ERROR(Fit(inputs, shape));
  Convolution convolution = {.kind = arguments.kind,
                             .filter = filter.matrix,
                             .x_shape = shape.x_extents(),
                             .geometry = arguments.geometry,
                             .split_k = arguments.split_k,
                             .dense_gradient = arguments.dense_gradient};
  if (inputs.x) {
    ASSIGN_OR_RETURN(convolution.x, inputs.x->ToOperand(dtype));
  }
  if (inputs.dy) {
    ASSIGN_OR_RETURN(convolution.dy, inputs.dy->ToOperand(dtype));
  }
  ASSIGN_OR_RETURN(convolution.epilogue,
                   ForResult(inputs.epilogue, inputs.epilogue.dtype.value_or(dtype)));
  return convolution;
}

absl::StatusOr<Array> InFormat(const Array& array, Format format) {
  if (array.format == format) return array;
  ASSIGN_OR_RETURN(const Canonical source, Canonical::From(array));
  return Convert(source, {format}, Recoder::Host(), CheckMemory);
}

absl::StatusOr<Conv2dOutcome> Deliver(const std::string& name, const ConvResult& result,
                                      const Conv2dArguments& arguments) {
  const std::optional<std::string>& output = arguments.output;
  const bool dense = !output || HoldsFourAxes(*output);
  ASSIGN_OR_RETURN(
      const Array array,
      InFormat(result.array, dense ? Format::kDense : UsualFormat(*output, result.array.format)));
  Convolved report = {name, arguments.kind, result.info, result.shapes, Outline::Of(array), output};
  const Extents& extents = result.shapes.OfResult(arguments.kind);
  if (!output) {
    ASSIGN_OR_RETURN(const Dense values, Dense::From(array));
    report.values = values.Packed();
  } else if (arguments.kind == ConvKind::kWgrad) {
    RETURN_IF_ERROR(WriteFilter(*output, {array, extents}));
  } else {
    RETURN_IF_ERROR(WriteImages(*output, array, extents));
  }
  return report;
}

absl::StatusOr<Conv2dOutcome> Store(const Client& client, const std::string& name,
                                    const Convolution& convolution, const StoreOptions& options) {
  ASSIGN_OR_RETURN(const StoredConvolution result, client.Conv2dInto(name, convolution, options));
  ASSIGN_OR_RETURN(Stored stored, Receipt(result.matrix));
  stored.filter_shape = result.shapes.filter;
  if (convolution.kind != ConvKind::kWgrad)
    stored.images_shape = result.shapes.OfResult(convolution.kind);
  return stored;
}

absl::Status CheckOutput(const std::string& output, ConvKind kind) {
  if (kind != ConvKind::kWgrad) return CheckHoldsImages(output);
  return CheckExtension(output, UsualFormat(output, Format::kCsr));
}

}  // namespace

absl::Status CheckSuitsKind(const Conv2dArguments& arguments) {
  const ConvKind kind = arguments.kind;
  const auto misuse = [kind](const char* fault) {
    return absl::InvalidArgumentError(
        absl::StrCat("--kind ", NameOf(kind), " ", fault, " (see sparsewire conv2d --help)"));
  };
  if (arguments.x.has_value() == (kind == ConvKind::kDgrad)) {
    return misuse(arguments.x ? "takes no X, only --dy and --x-shape" : "needs X");
  }
  if (arguments.dy.has_value() == (kind == ConvKind::kFprop)) {
    return misuse(arguments.dy ? "takes no --dy, as dgrad and wgrad do" : "needs --dy");
  }
  if (!arguments.x && arguments.x_shape.empty()) return misuse("needs --x-shape");
  if (arguments.dense_gradient && kind != ConvKind::kWgrad) {
    return misuse("takes no --dense-gradient, as wgrad does");
  }
  const StatedEpilogue<std::string>& epilogue = arguments.epilogue;
  if (kind == ConvKind::kFprop || epilogue.keeps_values()) return absl::OkStatus();
  return misuse("takes no part of the epilogue but --dtype");
}

const char* ResultNameOf(ConvKind kind) {
  return std::array{"y", "dx", "dfilter"}[static_cast<size_t>(kind)];
}

absl::StatusOr<Conv2dOutcome> Run(const Client& client, const Conv2dArguments& arguments) {
  if (arguments.output) RETURN_IF_ERROR(CheckOutput(*arguments.output, arguments.kind));
  if (arguments.store_as) RETURN_IF_ERROR(CheckName(*arguments.store_as));
  ASSIGN_OR_RETURN(const PinnedMatrix filter, Pin(client, arguments.filter));
  ASSIGN_OR_RETURN(const Inputs inputs, Open(client, arguments, filter.outline.rows()));
  ASSIGN_OR_RETURN(const Convolution convolution, ConvolutionOf(filter, inputs, arguments));
  if (arguments.store_as) {
    return Store(client, *arguments.store_as, convolution, arguments.storing);
  }
  ASSIGN_OR_RETURN(const ConvResult result, client.Conv2d(convolution));
  return Deliver(filter.matrix.name(), result, arguments);
}

}  // namespace sparsewire::cli
