#include "client/cpp/sources.h"

#include <algorithm>
#include <string>
#include <utility>

#include "client/cpp/slices.h"
#include "core/canonical.h"
#include "core/index_checks.h"

namespace sparsewire {
namespace {

absl::Status CheckNotNull(const char* field, const Elements& elements) {
  if (elements.data() != nullptr || elements.empty()) return absl::OkStatus();
  return Error(reason::kInvalidField, field, " has ", elements.size(),
               " elements, but its data is null");
}

absl::Status CheckNotNull(const char* prefix, const std::optional<Labels>& labels) {
  if (!labels) return absl::OkStatus();
  RETURN_IF_ERROR(Prefixed(prefix, CheckNotNull("values", labels->values)));
  return Prefixed(prefix, CheckNotNull("offsets", labels->offsets));
}

absl::Status CheckReadable(const Array& array) {
  RETURN_IF_ERROR(CheckOutline(array));
  RETURN_IF_ERROR(CheckNotNull("values", array.values));
  RETURN_IF_ERROR(CheckNotNull("row_labels.", array.row_labels));
  RETURN_IF_ERROR(CheckNotNull("column_labels.", array.column_labels));
  if (array.batch_offsets.empty()) return absl::OkStatus();
  return CheckOffsets("batch_offsets", array.batch_offsets,
                      array.values.size() / array.block_size());
}

}  // namespace

absl::Status CheckArray(const char* field, const Array& array) {
  const absl::Status fault = CheckReadable(array);
  return fault.ok() ? fault : Prefixed(absl::StrCat(field, "."), fault);
}

absl::StatusOr<Source> SourceOf(const char* field, const Operand& operand) {
  if (const auto* matrix = std::get_if<Matrix>(&operand)) {
    return Reference{matrix->name(), matrix->version()};
  }
  RETURN_IF_ERROR(CheckArray(field, std::get<Array>(operand)));
  return std::get<Array>(operand);
}

absl::StatusOr<Source> RowsSourceOf(const char* field, const WeightedRows& rows, DType dtype) {
  if (const auto* array = std::get_if<Array>(&rows)) return SourceOf(field, *array);
  if (const auto* matrix = std::get_if<Matrix>(&rows)) return SourceOf(field, *matrix);
  return Prefixed(absl::StrCat(field, ": "), std::get<ByLabel>(rows).ToArray(dtype));
}

absl::StatusOr<Source> UnlabelledSourceOf(const char* field, const Operand& operand) {
  ASSIGN_OR_RETURN(Source source, SourceOf(field, operand));
  if (auto* array = std::get_if<Array>(&source)) *array = WithoutLabels(std::move(*array));
  return source;
}

absl::StatusOr<Source> DenseSourceOf(const char* field, const Operand& operand) {
  const auto* array = std::get_if<Array>(&operand);
  if (array == nullptr || array->format == Format::kDense)
    return UnlabelledSourceOf(field, operand);
  return Error(reason::kInvalidField, field, ".format is ", NameOf(array->format),
               ", but must be dense");
}

int64_t InlineBytes(const Source& source) {
  const auto* array = std::get_if<Array>(&source);
  return array != nullptr ? BytesToSend(*array) : 0;
}

int64_t InlineBytes(const std::optional<Source>& source) {
  return source ? InlineBytes(*source) : 0;
}

absl::Status CheckVector(const char* field, const std::optional<Source>& array, int64_t size,
                         const char* what) {
  if (!array) return absl::OkStatus();
  const Outline vector = Outline::Of(std::get<Array>(*array));
  if (vector.size() == size && (vector.rows() == 1 || vector.columns() == 1)) {
    return absl::OkStatus();
  }
  return Error(reason::kShapeMismatch, field, " is ", ShapeText(vector.shape, vector.batch),
               ", but must be a vector of ", size, ", one for each ", what);
}

std::vector<Source*> SourcesOf(std::vector<Source*> required,
                               std::initializer_list<std::optional<Source>*> optional) {
  for (std::optional<Source>* source : optional) {
    if (*source) required.push_back(&**source);
  }
  return required;
}

Intent IntentOf(std::vector<absl::string_view> names, std::span<const Source* const> sources,
                const v1::Destination* store_as) {
  for (const Source* source : sources) {
    if (const auto* reference = std::get_if<Reference>(source)) names.emplace_back(reference->name);
  }
  Intent intent = {names.empty() ? "" : std::string(names[0])};
  if (store_as == nullptr) return intent;
  if (names.empty()) intent.matrix = store_as->name();
  // Run twice, x = A x would give A A x.
  intent.effect = std::ranges::count(names, store_as->name()) > 0
                      ? Intent::Effect::kSingleWrite
                      : Intent::OfWrite(store_as->has_if_generation());
  return intent;
}

}  // namespace sparsewire
