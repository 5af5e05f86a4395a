#include "core/io/safetensors_array.h"

#include <array>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/io/element_bytes.h"
#include "core/io/safetensors.h"

namespace sparsewire {
namespace {

// Keys of __metadata__. They have a prefix because PyTorch's files use "format" for "pt".
constexpr const char* kFormatKey = "sparsewire.format";
constexpr const char* kShapeKey = "sparsewire.shape";
constexpr const char* kBlockShapeKey = "sparsewire.block_shape";
constexpr const char* kBatchKey = "sparsewire.batch";
constexpr const char* kBatchStrideKey = "sparsewire.batch_stride";
constexpr const char* kPaddedKey = "sparsewire.padded";
constexpr const char* kComplexKey = "sparsewire.complex";

constexpr const char* kValues = "values";
constexpr const char* kEntries = "entries";

constexpr std::array<std::pair<const char*, Elements Array::*>, 4> kIndexParts = {{
    {"offsets", &Array::offsets},
    {"row_indices", &Array::row_indices},
    {"column_indices", &Array::column_indices},
    {"batch_offsets", &Array::batch_offsets},
}};

bool Says(const Safetensors& file, const char* key, absl::string_view value) {
  const auto found = file.metadata.find(key);
  return found != file.metadata.end() && found->second == value;
}

// The `size` numbers of a key, or none if the file lacks it.
absl::StatusOr<std::vector<int64_t>> NumbersAt(const Safetensors& file, const char* key,
                                               size_t size) {
  const auto found = file.metadata.find(key);
  std::vector<int64_t> numbers;
  if (found == file.metadata.end()) return numbers;
  bool parsed = true;
  for (const absl::string_view word : absl::StrSplit(found->second, ',')) {
    parsed = parsed && absl::SimpleAtoi(word, &numbers.emplace_back());
  }
  if (parsed && numbers.size() == size) return numbers;
  return Error(reason::kInvalidFile, key, " is ", Quoted(found->second), ", but must be ",
               size == 1 ? "a whole number" : "two whole numbers with a comma between");
}

absl::StatusOr<std::optional<int64_t>> NumberAt(const Safetensors& file, const char* key) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> numbers, NumbersAt(file, key, 1));
  return numbers.empty() ? std::nullopt : std::optional(numbers[0]);
}

// `stored`, with its pairs joined if the file says that they are complex numbers.
absl::StatusOr<Tensor> ValuesOf(const Safetensors& file, Tensor stored) {
  if (!file.metadata.contains(kComplexKey)) return stored;
  const bool single = stored.dtype() == DType::kF32;
  if (!Says(file, kComplexKey, "pairs") || stored.shape.empty() || stored.shape.back() != 2 ||
      !(single || stored.dtype() == DType::kF64)) {
    return Error(reason::kInvalidFile, kComplexKey,
                 " must be \"pairs\", and the values F32 or F64 with a last axis of 2");
  }
  stored.shape.pop_back();
  stored.elements = AlignedElements(single ? DType::kC64 : DType::kC128, stored.elements.buffer());
  return stored;
}

absl::StatusOr<Array> DenseIn(const Safetensors& file) {
  if (file.tensors.size() != 1) {
    return Error(reason::kInvalidFile, "a dense array is one tensor, but the file has ",
                 file.tensors.size());
  }
  ASSIGN_OR_RETURN(Tensor values, ValuesOf(file, file.tensors.begin()->second));
  ASSIGN_OR_RETURN(const std::optional<int64_t> batch, NumberAt(file, kBatchKey));
  // By its shape alone, a batch of vectors would be a matrix.
  if (batch && values.shape.size() == 2) {
    return Array{.shape = {values.shape[1]}, .values = values.elements, .batch = batch};
  }
  return DenseArrayOf(std::move(values));
}

absl::StatusOr<Array> SparseIn(const Safetensors& file, Format format) {
  if (!file.tensors.contains(kValues) || !file.metadata.contains(kShapeKey)) {
    return Error(reason::kInvalidFile, "a sparse array needs the tensor \"", kValues, "\" and ",
                 kShapeKey);
  }
  ASSIGN_OR_RETURN(const Tensor values, ValuesOf(file, file.tensors.at(kValues)));
  Array array = {
      .format = format, .values = values.elements, .padded = Says(file, kPaddedKey, "true")};
  ASSIGN_OR_RETURN(array.shape, NumbersAt(file, kShapeKey, 2));
  ASSIGN_OR_RETURN(array.block_shape, NumbersAt(file, kBlockShapeKey, 2));
  ASSIGN_OR_RETURN(array.batch, NumberAt(file, kBatchKey));
  ASSIGN_OR_RETURN(array.batch_stride, NumberAt(file, kBatchStrideKey));
  for (const auto& [name, part] : kIndexParts) {
    if (file.tensors.contains(name)) array.*part = file.tensors.at(name).elements;
  }
  if (file.tensors.contains(kEntries)) {
    const auto counts = CastElements(file.tensors.at(kEntries).elements, DType::kI64);
    RETURN_IF_ERROR(Prefixed(kEntries, counts.status()));
    array.entries.assign(counts->As<int64_t>().begin(), counts->As<int64_t>().end());
  }
  return array;
}

// The tensors borrow from `sparse`.
void AddSparseFields(const Array& sparse, Safetensors& file) {
  file.metadata[kFormatKey] = NameOf(sparse.format);
  file.metadata[kShapeKey] = absl::StrJoin(sparse.shape, ",");
  if (sparse.format == Format::kBsr) {
    file.metadata[kBlockShapeKey] = absl::StrJoin(sparse.block_shape, ",");
  }
  if (sparse.batch_stride) file.metadata[kBatchStrideKey] = absl::StrCat(*sparse.batch_stride);
  if (sparse.padded) file.metadata[kPaddedKey] = "true";
  for (const auto& [name, part] : kIndexParts) {
    if (!(sparse.*part).empty()) file.tensors[name] = Tensor::Flat(sparse.*part);
  }
  if (!sparse.entries.empty()) {
    file.tensors[kEntries] = Tensor::Flat(Elements::Borrow(sparse.entries));
  }
}

// The tensor borrows from `values`.
void AddValues(const Tensor& values, Safetensors& file) {
  Tensor& stored = file.tensors[kValues] = values;
  if (values.dtype() != DType::kC128) return;
  file.metadata[kComplexKey] = "pairs";
  stored.shape.push_back(2);
  stored.elements =
      Elements::Borrow(DType::kF64, values.elements.data(), 2 * values.elements.size());
}

}  // namespace

absl::StatusOr<Array> ReadSafetensorsArray(const Buffer& file) {
  ASSIGN_OR_RETURN(const Safetensors contents, ParseSafetensors(file));
  const auto named = contents.metadata.find(kFormatKey);
  const std::optional<Format> format =
      named == contents.metadata.end() ? Format::kDense : FormatNamed(named->second);
  if (!format) {
    return Error(reason::kInvalidFile, kFormatKey, " is ", Quoted(named->second),
                 ", but must be dense, coo, csr, csc or bsr");
  }
  return format == Format::kDense ? DenseIn(contents) : SparseIn(contents, *format);
}

absl::Status WriteSafetensorsArray(const Array& array, ByteSink sink) {
  Safetensors file;
  Tensor values = Tensor::Flat(array.values);
  if (array.format == Format::kDense) {
    ASSIGN_OR_RETURN(const Dense dense, Dense::From(array));
    values = Tensor::Of(dense);
  } else {
    AddSparseFields(array, file);
  }
  if (array.batch) file.metadata[kBatchKey] = absl::StrCat(*array.batch);
  AddValues(values, file);
  return Pour(SerializeSafetensors(file), sink);
}

absl::Status WriteSafetensorsTensor(const Tensor& tensor, ByteSink sink) {
  if (tensor.dtype() == DType::kC128) {
    return Error(reason::kDTypeMismatch, "safetensors has no c128; write .npy, or cast to c64");
  }
  return Pour(SerializeSafetensors({.tensors = {{kValues, tensor}}}), sink);
}

}  // namespace sparsewire
