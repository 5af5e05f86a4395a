#pragma once

#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

// In hexadecimal. Throws if OpenSSL fails, since going on would give all bytes the same hash.
std::string Sha256(const absl::Cord& bytes);

// The first 16 hexadecimal digits of the SHA-256 of `text`.
std::string ShortHash(absl::string_view text);

}  // namespace sparsewire
