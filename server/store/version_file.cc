#include "server/store/version_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/error.h"
#include "core/io/safetensors.h"
#include "core/name.h"
#include "server/store/format.h"
#include "server/store/layout.h"

namespace sparsewire {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* kFormatKey = "sparsewire_format";
constexpr const char* kPatternKey = "sparsewire_pattern";
constexpr const char* kKeySuffix = ".safetensors";

std::string NewKey(absl::string_view version) {
  std::random_device random;
  return absl::StrFormat("%s-%08x%08x%s", version, random(), random(), kKeySuffix);
}

Tensor Vector(const Elements& elements) { return {{elements.size()}, elements}; }

// Safetensors has no c128, so complex values are pairs: the only ones with a second axis.
constexpr std::array<std::pair<DType, DType>, 2> kComplexAndPart = {
    {{DType::kC64, DType::kF32}, {DType::kC128, DType::kF64}}};

Tensor EncodeValues(const Elements& values) {
  for (const auto& [complex, part] : kComplexAndPart) {
    if (values.dtype() == complex) return {{values.size(), 2}, {part, values.buffer()}};
  }
  return Vector(values);
}

Elements DecodeValues(const Tensor& values) {
  for (const auto& [complex, part] : kComplexAndPart) {
    if (values.shape.size() == 2 && values.dtype() == part)
      return {complex, values.elements.buffer()};
  }
  return values.elements;
}

void EncodeLabels(const std::string& name, const std::optional<LabelIndex>& index,
                  Safetensors& file) {
  if (!index) return;
  const Labels& labels = index->labels();
  file.tensors[name + ".values"] = Vector(labels.values);
  if (!labels.offsets.empty()) file.tensors[name + ".offsets"] = Vector(labels.offsets);
}

std::optional<Labels> DecodeLabels(const std::string& name, Safetensors& file) {
  if (!file.tensors.contains(name + ".values")) return std::nullopt;
  return Labels{file.tensors[name + ".values"].elements, file.tensors[name + ".offsets"].elements};
}

Safetensors Encode(const Canonical& array) {
  const Outline& outline = array.outline();
  Safetensors file = {.tensors = {{"shape", Vector(Elements::Own(outline.shape))},
                                  {"values", EncodeValues(array.parts().values)}},
                      .metadata = {{kFormatKey, absl::StrCat(kStoreFormat)}}};
  if (outline.batch) file.tensors["batch"] = Vector(Elements::Own(std::vector{*outline.batch}));
  if (array.csr() != nullptr) {
    file.tensors["offsets"] = Vector(array.parts().offsets);
    file.tensors["column_indices"] = Vector(array.parts().column_indices);
  }
  if (array.two_four() != nullptr) {
    file.metadata[kPatternKey] = NameOf(outline.format);
    file.tensors["meta"] = Vector(array.parts().meta);
  }
  EncodeLabels("row_labels", array.labels().rows, file);
  EncodeLabels("column_labels", array.labels().columns, file);
  return file;
}

// Whatever is wrong with a file that we wrote is damage, not a fault of the caller's.
template <typename T>
absl::StatusOr<T> OrDamaged(absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return Error(reason::kStoreDamaged, result.status().message());
}

absl::StatusOr<Canonical> Decode(Safetensors file) {
  // A record has the latest format of its files, and this one's record has been understood.
  if (!CheckStoreFormat(file.metadata[kFormatKey]).ok()) {
    return Error(reason::kStoreDamaged, "it states the format ", Quoted(file.metadata[kFormatKey]),
                 ", unlike its record");
  }
  const Elements shape = file.tensors["shape"].elements;
  const Elements batch = file.tensors["batch"].elements;
  if (shape.dtype() != DType::kI64 || (!batch.empty() && batch.dtype() != DType::kI64)) {
    return Error(reason::kStoreDamaged, "its shape or its batch is not int64");
  }
  Array array = {.shape = {shape.As<int64_t>().begin(), shape.As<int64_t>().end()},
                 .values = DecodeValues(file.tensors["values"]),
                 .row_labels = DecodeLabels("row_labels", file),
                 .column_labels = DecodeLabels("column_labels", file)};
  if (!batch.empty()) array.batch = batch.IndexAt(0);
  if (file.tensors.contains("meta")) {
    const std::optional<Format> pattern = FormatNamed(file.metadata[kPatternKey]);
    if (!pattern) return Error(reason::kStoreDamaged, "it has codes, but names no pattern");
    array.format = *pattern;
    array.meta = file.tensors["meta"].elements;
  }
  if (!file.tensors.contains("offsets")) return OrDamaged(Canonical::From(array));

  if (array.shape.size() != 2) return Error(reason::kStoreDamaged, "its shape is not two extents");
  ASSIGN_OR_RETURN(CanonicalCsr stacked,
                   OrDamaged(CanonicalCsr::From(
                       CsrArray(SaturatingProduct(array.items(), array.rows()), array.columns(),
                                file.tensors["offsets"].elements,
                                file.tensors["column_indices"].elements, array.values))));
  ASSIGN_OR_RETURN(AxisLabels labels, OrDamaged(AxisLabels::Of(array)));
  return Canonical(Outline::Of(array), std::move(stacked)).With(std::move(labels));
}

absl::StatusOr<Canonical> ReadAndCheck(Store& store, const StoredVersion& stored) {
  ASSIGN_OR_RETURN(const Buffer bytes, store.ReadData(stored.key));
  ASSIGN_OR_RETURN(const Safetensors file, OrDamaged(ParseSafetensors(bytes)));
  ASSIGN_OR_RETURN(Canonical array, Decode(file));
  // The hash cannot tell an empty tensor from one that has lost its name.
  for (const auto& [name, tensor] : Encode(array).tensors) {
    if (!file.tensors.contains(name)) return Error(reason::kStoreDamaged, "it has no ", name);
  }
  if (VersionOf(array) == stored.version) return array;
  return Error(reason::kStoreDamaged, "its content does not match its hash");
}

}  // namespace

absl::StatusOr<StoredVersion> WriteVersion(Store& store, const Canonical& array,
                                           absl::string_view version, absl::Time now) {
  const absl::Cord bytes = SerializeSafetensors(Encode(array));
  std::string key = NewKey(version);
  RETURN_IF_ERROR(store.WriteData(key, bytes));
  return StoredVersion{.version = std::string(version),
                       .outline = array.outline(),
                       .entries = array.entries(),
                       .labels = array.labels().outline(),
                       .stored_bytes = static_cast<int64_t>(bytes.size()),
                       .created = now,
                       .key = std::move(key)};
}

absl::StatusOr<Canonical> ReadVersion(Store& store, const StoredVersion& stored) {
  return Prefixed(absl::StrCat("the file ", stored.key, ": "), ReadAndCheck(store, stored));
}

bool IsKeyOf(absl::string_view version, absl::string_view key) {
  return !version.empty() && layout::VersionOfKey(key, kKeySuffix) == version;
}

bool IsVersionKey(absl::string_view key) { return IsKeyOf(key.substr(0, kVersionDigits), key); }

}  // namespace sparsewire
