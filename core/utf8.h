#pragma once

#include <cstddef>

#include "absl/strings/string_view.h"

namespace sparsewire {

// How many bytes at the start of `text` are whole UTF-8 characters.
size_t Utf8Length(absl::string_view text);

inline bool IsUtf8(absl::string_view text) { return Utf8Length(text) == text.size(); }

}  // namespace sparsewire
