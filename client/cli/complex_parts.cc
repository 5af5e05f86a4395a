#include "client/cli/complex_parts.h"

#include <utility>

#include "core/error.h"

namespace sparsewire::cli {
namespace {

template <typename T>
Elements ScaleAndAddAs(Epilogue epilogue, const Dense& p, const std::optional<Dense>& c) {
  std::vector<T> y;
  y.reserve(p.size());
  for (int64_t item = 0; item < p.array().items(); ++item) {
    const View sums = p.view(item);
    if (c) epilogue.c = c->view(c->batch() ? item : 0);
    for (int64_t row = 0; row < sums.rows(); ++row) {
      for (int64_t column = 0; column < sums.columns(); ++column) {
        y.push_back(epilogue.Apply<T>(sums.At<T>(row, column), row, column));
      }
    }
  }
  return Elements::Own(std::move(y));
}

}  // namespace

// In row-major order the parts already lie as those columns do, so only the description changes.
Array SplitParts(const Dense& complex) {
  Array parts = complex.Packed().array();
  parts.shape = {parts.rows(), 2 * parts.columns()};
  parts.values = {complex.dtype() == DType::kC64 ? DType::kF32 : DType::kF64,
                  parts.values.buffer()};
  return parts;
}

absl::StatusOr<Dense> JoinParts(const Array& parts, bool as_vector) {
  return Dense::From(
      {.shape =
           as_vector ? std::vector{parts.rows()} : std::vector{parts.rows(), parts.columns() / 2},
       .values = {parts.dtype() == DType::kF32 ? DType::kC64 : DType::kC128, parts.values.buffer()},
       .batch = parts.batch});
}

absl::StatusOr<Array> ScaleAndAdd(Scalar alpha, const Dense& p, Scalar beta,
                                  const std::optional<Dense>& c) {
  const std::vector<int64_t>& shape = p.array().shape;
  if (c && (c->array().rows() != p.array().rows() || c->array().columns() != p.array().columns() ||
            (c->batch() && c->batch() != p.batch()))) {
    return Error(reason::kShapeMismatch, "c is ", ShapeText(c->array().shape, c->batch()),
                 ", but the result is ", ShapeText(shape, p.batch()));
  }
  const Epilogue epilogue = {.alpha = alpha, .beta = c ? beta : 0};
  return Array{.shape = shape,
               .values = p.dtype() == DType::kC64 ? ScaleAndAddAs<Complex<float>>(epilogue, p, c)
                                                  : ScaleAndAddAs<Complex<double>>(epilogue, p, c),
               .batch = p.batch()};
}

}  // namespace sparsewire::cli
