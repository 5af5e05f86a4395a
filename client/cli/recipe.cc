#include "client/cli/recipe.h"

#include <algorithm>
#include <utility>

#include "client/cli/file_commands.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/io/four_axes.h"
#include "core/transpose.h"

namespace sparsewire::cli {

absl::StatusOr<Recipe> Recipe::For(const CompressArguments& arguments, Outline matrix,
                                   const std::optional<Packing>& packing) {
  const bool filter = matrix.shape.size() == 4;
  if ((matrix.shape.size() != 2 && !filter) || matrix.batch) {
    const size_t axes = matrix.shape.size() + (matrix.batch ? 1 : 0);
    return Error(reason::kInvalidShape, "it has ", axes, axes == 1 ? " axis" : " axes",
                 ", not 2 or 4");
  }
  if (!IsValue(matrix.dtype)) {
    return Error(reason::kDTypeMismatch, NameOf(matrix.dtype), " is a dtype of indices");
  }
  Recipe recipe;
  recipe.pattern_ = arguments.pattern;
  if (packing) {
    recipe.pattern_ = arguments.pattern.value_or(packing->pattern());
    recipe.held_axis_ = packing->axis;
  }
  const GroupLayout layout = arguments.layout.value_or(GroupLayout::kDense);
  const bool prunes = arguments.threshold || arguments.top_n;
  if (!recipe.pattern_ && (!prunes || layout != GroupLayout::kDense)) {
    return Error(reason::kInvalidField, "it is not packed, and there is no --pattern");
  }
  recipe.axis_ = arguments.axis.value_or(recipe.held_axis_);
  recipe.compression_ = {arguments.threshold, arguments.top_n, recipe.pattern_};
  if (recipe.pattern_) {
    recipe.compression_.layout = layout;
    recipe.compression_.prune = arguments.prune;
  }
  matrix.dtype = arguments.reading.dtype.value_or(matrix.dtype);
  recipe.dtype_ = matrix.dtype;
  recipe.shape_ = matrix.shape;
  if (filter) {
    if (recipe.axis_ == 0) {
      return Error(reason::kInvalidShape, "it is a filter, whose groups run along axis 1, not 0");
    }
    const auto [k, r, s, c] = ExtentsWithChannelsLast(matrix.shape);
    ASSIGN_OR_RETURN(const FoldedArray folded, Fold({.shape = {k, r, s, c}}, FourAxes::kFilter));
    matrix.shape = folded.array.shape;
  }
  if (recipe.axis_ == 0) std::ranges::reverse(matrix.shape);
  RETURN_IF_ERROR(recipe.Explained(CheckCompression(matrix, recipe.compression_).status()));
  return recipe;
}

CheckpointTensor Recipe::Result(const std::string& name) const {
  if (!packs()) {
    return CheckpointTensor::Whole({name, SafetensorsCode(dtype_), shape_});
  }
  return CheckpointTensor::Packed(
      name, Packing::Of(*pattern_, compression_.layout, dtype_, shape_, axis_));
}

absl::StatusOr<Compressed> Recipe::Apply(Array held) const {
  absl::StatusOr<Compressed> result = CompressRows(std::move(held));
  RETURN_IF_ERROR(Explained(result.status()));
  if (packs()) return result;
  Array& array = result->array;
  if (pattern_) array = {.shape = array.shape, .values = array.values};
  if (axis_ == 1) return result;
  ASSIGN_OR_RETURN(const Canonical rows, Canonical::From(array));
  ASSIGN_OR_RETURN(const Canonical columns, Transposed(rows));
  array = columns.parts();
  return result;
}

absl::StatusOr<Compressed> Recipe::CompressRows(Array held) const {
  if (IsGrouped(held.format)) {
    ASSIGN_OR_RETURN(held, Expand(held));
  }
  absl::StatusOr<Elements> values = CastElements(held.values, dtype_);
  RETURN_IF_ERROR(Prefixed("values", values.status()));
  held.values = *std::move(values);
  ASSIGN_OR_RETURN(Canonical source, Canonical::From(std::exchange(held, {})));
  if (axis_ != held_axis_) {
    ASSIGN_OR_RETURN(source, Transposed(source));
  }
  return Compress(source, compression_, Recoder::Host(), CheckMemory);
}

absl::Status Recipe::Explained(const absl::Status& status) const {
  if (status.ok()) return status;
  const std::string reason = ReasonOf(status);
  if (reason == reason::kDTypeMismatch.name) return Suffixed(status, " (see --dtype)");
  const absl::Status placed = Prefixed(axis_ == 0 ? "transposed for axis 0: " : "", status);
  return reason == reason::kOverfullGroup.name ? Suffixed(placed, " (see --prune and --axis)")
                                               : placed;
}

CompressedTensor Recipe::Describe(const std::string& name, const CompressionReport& report) const {
  const GroupLayout layout = packs() ? compression_.layout : GroupLayout::kDense;
  return {name, shape_, dtype_, pattern_, layout, axis_, report};
}

}  // namespace sparsewire::cli
