#include "client/cli/input.h"

#include "absl/strings/strip.h"
#include "client/cli/catalog_commands.h"
#include "client/cli/transfers.h"
#include "core/cast.h"
#include "core/io/array_file.h"

namespace sparsewire::cli {
namespace {

absl::Status CheckDense(const std::string& mention, Format format) {
  if (format == Format::kDense) return absl::OkStatus();
  return Error(reason::kInvalidField, mention,
               " is sparse, but must be dense; convert or get it with --format dense");
}

}  // namespace

absl::StatusOr<Input> Input::Open(const Client& client, const std::string& role,
                                  const std::string& source, std::optional<int64_t> wanted_rows) {
  return OpenAs(FourAxes::kRefused, client, role, source, wanted_rows);
}

absl::StatusOr<Input> Input::OpenImages(const Client& client, const std::string& role,
                                        const std::string& source) {
  return OpenAs(FourAxes::kImages, client, role, source, std::nullopt);
}

absl::StatusOr<Input> Input::OpenAs(FourAxes meaning, const Client& client, const std::string& role,
                                    const std::string& source, std::optional<int64_t> wanted_rows) {
  const std::string mention = absl::StrCat(role, " (", Quoted(source), ")");
  if (absl::string_view name = source; absl::ConsumePrefix(&name, "stored:")) {
    ASSIGN_OR_RETURN(const PinnedMatrix stored, Pin(client, std::string(name)));
    RETURN_IF_ERROR(CheckDense(mention, stored.outline.format));
    return Input(mention, stored.outline, stored.matrix);
  }
  ASSIGN_OR_RETURN(
      const FoldedArray file,
      Read(source, meaning, {.table = HoldsTable(source), .wanted_rows = wanted_rows}));
  RETURN_IF_ERROR(CheckDense(mention, file.array.format));
  Input input(mention, Outline::Of(file.array), file.array);
  input.extents_ = file.extents;
  return input;
}

absl::StatusOr<Operand> Input::ToOperand(DType dtype) const {
  if (dtype == outline_.dtype) return operand_;
  ASSIGN_OR_RETURN(const Dense cast, ToDense(dtype));
  return cast.array();
}

absl::StatusOr<Dense> Input::ToDense(DType dtype) const {
  const auto* stored = std::get_if<Matrix>(&operand_);
  // The integers of most files are read as f64, so there only the values can tell.
  const bool maybe_integers =
      IsInteger(outline_.dtype) || (stored == nullptr && outline_.dtype == DType::kF64);
  if (IsInteger(dtype) && !maybe_integers) {
    return Error(reason::kDTypeMismatch, mention_, " is ", NameOf(outline_.dtype), ", but must be ",
                 NameOf(dtype),
                 ", and a float is never cast to an integer unasked; convert it with --dtype ",
                 NameOf(dtype));
  }
  ASSIGN_OR_RETURN(Array array, stored != nullptr ? Download(*stored) : std::get<Array>(operand_));
  const absl::StatusOr<Elements> values = CastElements(array.values, dtype);
  RETURN_IF_ERROR(Prefixed(mention_ + ": values", values.status()));
  array.values = *values;
  return Dense::From(std::move(array));
}

absl::Status Input::Reshape(std::vector<int64_t> shape, std::optional<int64_t> batch) {
  ASSIGN_OR_RETURN(const Dense dense, ToDense(dtype()));
  Array array = {
      .shape = std::move(shape), .values = dense.Packed().array().values, .batch = batch};
  outline_ = Outline::Of(array);
  operand_ = std::move(array);
  return absl::OkStatus();
}

absl::StatusOr<StatedEpilogue<Operand>> ForResult(const StatedEpilogue<Input>& epilogue,
                                                  DType result) {
  return Translate<Operand>(epilogue, [&](absl::string_view field, const Input& input) {
    return input.ToOperand(field == "c" ? result : input.dtype());
  });
}

}  // namespace sparsewire::cli
