#include "core/dtype.h"

namespace sparsewire {

std::optional<DType> DTypeNamed(std::string_view name) {
  for (DType dtype : kDTypes) {
    if (name == NameOf(dtype)) return dtype;
  }
  return std::nullopt;
}

}  // namespace sparsewire
