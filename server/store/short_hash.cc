#include "server/store/short_hash.h"

#include <openssl/sha.h>

#include "absl/strings/escaping.h"

namespace sparsewire {

std::string ShortHash(absl::string_view text) {
  constexpr size_t kBytes = 8;
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const uint8_t*>(text.data()), text.size(),
         reinterpret_cast<uint8_t*>(digest.data()));
  return absl::BytesToHexString(digest.substr(0, kBytes));
}

}  // namespace sparsewire
