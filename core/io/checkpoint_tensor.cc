#include "core/io/checkpoint_tensor.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/io/element_bytes.h"
#include "core/io/json_object.h"

namespace sparsewire {
namespace {

using nlohmann::json;
using Entries = std::map<std::string, TensorEntry>;

constexpr const char* kRecordKey = "sparsewire.packed";

// The suffixes of compressed-tensors, which take the place of the first.
constexpr const char* kWeight = ".weight";
constexpr const char* kCompressed = ".compressed";
constexpr const char* kBitmask = ".bitmask";
constexpr const char* kShape = ".shape";

TensorEntry ShapePart(const std::string& layer) { return {layer + kShape, "I64", {2, 1}}; }

// The file's entry for `wanted`, if it has that dtype and shape.
absl::StatusOr<TensorEntry> FindPart(const Entries& entries, const TensorEntry& wanted) {
  const auto found = entries.find(wanted.name);
  if (found != entries.end() && found->second.code == wanted.code &&
      found->second.shape == wanted.shape) {
    return found->second;
  }
  return Error(reason::kInvalidFile, "it needs ", Quoted(wanted.name), " as ",
               ShapeText(wanted.shape), " ", wanted.code, ", but the file has ",
               found == entries.end()
                   ? "none"
                   : ShapeText(found->second.shape) + " " + Quoted(found->second.code));
}

// Moves the parts of a packed tensor out of `entries`.
absl::StatusOr<CheckpointTensor> TakeParts(const std::string& name, const Packing& packing,
                                           Entries& entries) {
  const Grouping& grouping = packing.grouping;
  const auto is_extent = [](int64_t extent) { return extent >= 0 && extent <= kMaxExtent; };
  if (!is_extent(grouping.rows) || !is_extent(grouping.columns) ||
      !std::ranges::all_of(packing.filter_shape, is_extent)) {
    return Error(reason::kInvalidFile, "its extents",
                 packing.filter_shape.empty() ? "" : ", and R S C,", " must be from 0 to ",
                 kMaxExtent);
  }
  RETURN_IF_ERROR(CheckGrouping(grouping));
  CheckpointTensor tensor = CheckpointTensor::Packed(name, packing);
  for (TensorEntry& part : tensor.parts) {
    ASSIGN_OR_RETURN(part, FindPart(entries, part));
    entries.erase(part.name);
  }
  if (!entries.contains(name)) return tensor;
  return Error(reason::kInvalidFile, "the file also has a whole tensor of that name");
}

json RecordOf(const CheckpointTensor& tensor) {
  const Grouping& grouping = tensor.packing->grouping;
  return {{"pattern", NameOf(tensor.packing->pattern())},
          {"layout", NameOf(grouping.layout)},
          {"dtype", NameOf(grouping.dtype)},
          {"shape", tensor.shape},
          {"axis", tensor.packing->axis}};
}

std::optional<Packing> ParsePacking(const json& record) try {
  const auto pattern = FormatNamed(record.at("pattern").get<std::string>());
  const auto layout = GroupLayoutNamed(record.at("layout").get<std::string>());
  const auto dtype = DTypeNamed(record.at("dtype").get<std::string>());
  const json& shape = record.at("shape");
  const int axis = record.at("axis") == 0 ? 0 : 1;
  if (!pattern || !IsGrouped(*pattern) || !layout || layout == GroupLayout::kDense || !dtype ||
      record.at("axis") != axis || (shape.size() != 2 && (shape.size() != 4 || axis == 0)) ||
      !std::all_of(shape.begin(), shape.end(), std::mem_fn(&json::is_number_integer))) {
    return std::nullopt;
  }
  return Packing::Of(*pattern, *layout, *dtype, shape.get<std::vector<int64_t>>(), axis);
} catch (const json::exception&) {
  return std::nullopt;
}

absl::Status InPacked(const std::string& name, const absl::Status& status) {
  return Prefixed(absl::StrCat("packed tensor ", Quoted(name), ": "), status);
}

absl::Status TakeRecorded(const std::string& text, Entries& entries,
                          std::vector<CheckpointTensor>& tensors) {
  const absl::StatusOr<json> records = ParseJsonObject(text);
  RETURN_IF_ERROR(Prefixed(absl::StrCat(kRecordKey, " "), records.status()));
  for (const auto& [name, record] : records->get_ref<const json::object_t&>()) {
    const std::optional<Packing> packing = ParsePacking(record);
    absl::StatusOr<CheckpointTensor> tensor =
        packing ? TakeParts(name, *packing, entries)
                : Error(reason::kInvalidFile, "its record in ", kRecordKey,
                        " needs a valid pattern, layout, dtype, shape and axis");
    RETURN_IF_ERROR(InPacked(name, tensor.status()));
    tensors.push_back(*std::move(tensor));
  }
  return absl::OkStatus();
}

absl::StatusOr<CheckpointTensor> TakeLayer(const std::string& layer, DType dtype, ReadRange read,
                                           Entries& entries) {
  ASSIGN_OR_RETURN(const TensorEntry part, FindPart(entries, ShapePart(layer)));
  ASSIGN_OR_RETURN(const Buffer bytes, read(part.offset, part.bytes()));
  std::array<int64_t, 2> shape = {};
  std::memcpy(shape.data(), bytes.data(), sizeof(shape));
  return TakeParts(layer + kWeight, {{shape[0], shape[1], 4, dtype, GroupLayout::kBitmask}},
                   entries);
}

// Unstructured bitmasks have the same names, but flat values, and stay as they are. So do values in
// a dtype that our 2:4 lacks.
absl::Status TakeUnrecorded(const std::vector<TensorEntry>& candidates, ReadRange read,
                            Entries& entries, std::vector<CheckpointTensor>& tensors) {
  for (const TensorEntry& values : candidates) {
    absl::string_view stem = values.name;
    const std::optional<DType> dtype = values.dtype();
    if (!absl::ConsumeSuffix(&stem, kCompressed) || values.shape.size() != 2 || !dtype) continue;
    if (!CheckGrouping({.dtype = *dtype}).ok()) continue;
    const std::string layer(stem);
    if (!entries.contains(layer + kBitmask) || !entries.contains(layer + kShape)) continue;
    absl::StatusOr<CheckpointTensor> tensor = TakeLayer(layer, *dtype, read, entries);
    RETURN_IF_ERROR(InPacked(layer + kWeight, tensor.status()));
    tensors.push_back(*std::move(tensor));
  }
  return absl::OkStatus();
}

}  // namespace

Packing Packing::Of(Format pattern, GroupLayout layout, DType dtype,
                    const std::vector<int64_t>& shape, int axis) {
  const int width = GroupWidthOf(pattern);
  if (shape.size() == 2) return {{shape[1 - axis], shape[axis], width, dtype, layout}, axis};
  return {
      {shape[0], SaturatingProduct(shape[1], shape[2], shape[3]), width, dtype, layout}, 1, shape};
}

CheckpointTensor CheckpointTensor::Whole(const TensorEntry& entry) {
  return {.name = entry.name, .shape = entry.shape, .parts = {entry}};
}

CheckpointTensor CheckpointTensor::Packed(const std::string& name, const Packing& packing) {
  const Grouping& grouping = packing.grouping;
  CheckpointTensor tensor = {name, {grouping.rows, grouping.columns}, packing};
  if (packing.axis == 0) std::ranges::reverse(tensor.shape);
  if (!packing.filter_shape.empty()) tensor.shape = packing.filter_shape;
  TensorEntry values = {name + ".values",
                        SafetensorsCode(grouping.dtype),
                        {grouping.rows, grouping.values_per_row()}};
  TensorEntry meta = {name + ".meta", "U8", {grouping.rows, grouping.meta_bytes_per_row()}};
  if (grouping.layout == GroupLayout::kCutlass) {
    meta.code = absl::StrCat("I", 8 * grouping.word_bytes());
    meta.shape[1] /= grouping.word_bytes();
  }
  tensor.parts = {values, meta};
  if (grouping.layout == GroupLayout::kBitmask) {
    const std::string layer(absl::StripSuffix(name, kWeight));
    tensor.parts[0].name = layer + kCompressed;
    tensor.parts[1].name = layer + kBitmask;
    tensor.parts.push_back(ShapePart(layer));
  }
  return tensor;
}

int64_t CheckpointTensor::bytes() const {
  int64_t total = 0;
  for (const TensorEntry& part : parts) total += part.bytes();
  return total;
}

std::vector<absl::Cord> CheckpointTensor::PartsOf(const Array& array) const {
  std::vector<absl::Cord> bytes = {SharedBytes(array.values), SharedBytes(array.meta),
                                   SharedBytes(Elements::Own(array.shape))};
  bytes.resize(parts.size());
  return bytes;
}

absl::StatusOr<CheckpointContents> JoinParts(SafetensorsHeader header, ReadRange read) {
  Entries entries;
  for (const TensorEntry& entry : header.tensors) entries[entry.name] = entry;
  std::vector<CheckpointTensor> tensors;
  if (const auto record = header.metadata.extract(kRecordKey)) {
    RETURN_IF_ERROR(TakeRecorded(record.mapped(), entries, tensors));
  }
  RETURN_IF_ERROR(TakeUnrecorded(header.tensors, read, entries, tensors));
  for (const auto& [name, entry] : entries) tensors.push_back(CheckpointTensor::Whole(entry));
  std::ranges::stable_sort(tensors, [](const CheckpointTensor& a, const CheckpointTensor& b) {
    return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
  return CheckpointContents{std::move(tensors), std::move(header.metadata)};
}

absl::StatusOr<SafetensorsHeader> SplitIntoParts(const CheckpointContents& contents) {
  SafetensorsHeader header = {.metadata = contents.metadata};
  // A packed tensor keeps its own name from others too, or the file could not be read again.
  std::map<std::string, std::string> owners;
  for (const CheckpointTensor& tensor : contents.tensors) owners[tensor.name] = tensor.name;
  json records = json::object();
  for (const CheckpointTensor& tensor : contents.tensors) {
    if (tensor.packing) records[tensor.name] = RecordOf(tensor);
    for (const TensorEntry& part : tensor.parts) {
      const std::string& owner = owners.try_emplace(part.name, tensor.name).first->second;
      if (owner != tensor.name) {
        return Error(reason::kInvalidName, "tensors ", Quoted(tensor.name), " and ", Quoted(owner),
                     " both need the name ", Quoted(part.name));
      }
      header.tensors.push_back(part);
    }
  }
  if (!records.empty()) header.metadata[kRecordKey] = records.dump();
  return header;
}

}  // namespace sparsewire
