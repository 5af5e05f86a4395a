#include "core/io/element_bytes.h"

#include <algorithm>
#include <cstdint>

namespace sparsewire {

Elements AlignedElements(DType dtype, const Buffer& bytes) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % SizeOf(dtype) == 0) return {dtype, bytes};
  const Buffer copy = Buffer::Allocate(bytes.size());
  std::copy_n(bytes.data(), bytes.size(), copy.data());
  return {dtype, copy};
}

absl::Cord SharedBytes(const Elements& elements) {
  const absl::string_view bytes(reinterpret_cast<const char*>(elements.data()), elements.bytes());
  return absl::MakeCordFromExternal(bytes, [owner = elements] {});
}

}  // namespace sparsewire
