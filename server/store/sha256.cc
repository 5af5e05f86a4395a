#include "server/store/sha256.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>

#include "absl/strings/escaping.h"

namespace sparsewire {
namespace {

void Check(int result) {
  if (result != 1) throw std::runtime_error("OpenSSL cannot compute SHA-256");
}

}  // namespace

std::string Sha256(const absl::Cord& bytes) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (state == nullptr) throw std::bad_alloc();
  Check(EVP_DigestInit_ex(state.get(), EVP_sha256(), nullptr));
  for (const absl::string_view chunk : bytes.Chunks()) {
    Check(EVP_DigestUpdate(state.get(), chunk.data(), chunk.size()));
  }
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  Check(EVP_DigestFinal(state.get(), reinterpret_cast<uint8_t*>(digest.data()), nullptr));
  return absl::BytesToHexString(digest);
}

std::string ShortHash(absl::string_view text) {
  constexpr size_t kDigits = 16;
  return Sha256(absl::Cord(text)).substr(0, kDigits);
}

}  // namespace sparsewire
