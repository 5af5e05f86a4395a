#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace sparsewire {

// The first 16 hexadecimal digits of the SHA-256 of `text`.
std::string ShortHash(absl::string_view text);

}  // namespace sparsewire
