#include "core/io/safetensors.h"

#include "core/error.h"
#include "core/io/element_bytes.h"
#include "core/io/safetensors_header.h"

namespace sparsewire {

absl::StatusOr<Safetensors> ParseSafetensors(const Buffer& file) {
  const auto read = [&](int64_t offset, int64_t size) { return file.Slice(offset, size); };
  ASSIGN_OR_RETURN(const SafetensorsHeader header, ReadSafetensorsHeader(file.size(), read));
  Safetensors contents = {.metadata = header.metadata};
  for (const TensorEntry& tensor : header.tensors) {
    const std::optional<DType> dtype = tensor.dtype();
    if (!dtype) {
      return Error(reason::kInvalidFile, "tensor ", Quoted(tensor.name), ": dtype ",
                   Quoted(tensor.code), " is not supported");
    }
    contents.tensors[tensor.name] = {tensor.shape,
                                     AlignedElements(*dtype, read(tensor.offset, tensor.bytes()))};
  }
  return contents;
}

absl::Cord SerializeSafetensors(const Safetensors& contents) {
  SafetensorsHeader header = {.metadata = contents.metadata};
  for (const auto& [name, tensor] : contents.tensors) {
    header.tensors.push_back({name, SafetensorsCode(tensor.dtype()), tensor.shape});
  }
  absl::Cord bytes(PlaceTensors(header));
  for (const TensorEntry& tensor : header.tensors) {
    bytes.Append(SharedBytes(contents.tensors.at(tensor.name).elements));
  }
  return bytes;
}

}  // namespace sparsewire
