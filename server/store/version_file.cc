#include "server/store/version_file.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <random>
#include <stdexcept>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/io/safetensors.h"
#include "core/name.h"
#include "server/store/format.h"

namespace sparsewire {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* kFormatKey = "sparsewire_format";
constexpr const char* kKeySuffix = ".safetensors";

std::string NewKey(absl::string_view version) {
  std::random_device random;
  return absl::StrFormat("%s-%08x%08x%s", version, random(), random(), kKeySuffix);
}

bool IsHex(absl::string_view text) { return std::ranges::all_of(text, absl::ascii_isxdigit); }

Tensor Vector(const Elements& elements) { return {{elements.size()}, elements}; }

absl::Cord Encode(const CanonicalCsr& csr) {
  const Array& array = csr.array();
  return SerializeSafetensors({.tensors = {{"shape", Vector(Elements::Own(array.shape))},
                                           {"offsets", Vector(array.offsets)},
                                           {"column_indices", Vector(array.column_indices)},
                                           {"values", Vector(array.values)}},
                               .metadata = {{kFormatKey, absl::StrCat(kStoreFormat)}}});
}

// Whatever is wrong with a file that we wrote is damage, not a fault of the caller's.
template <typename T>
absl::StatusOr<T> OrDamaged(absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return Error(reason::kStoreDamaged, result.status().message());
}

absl::StatusOr<CanonicalCsr> Decode(const Buffer& bytes) {
  ASSIGN_OR_RETURN(Safetensors file, OrDamaged(ParseSafetensors(bytes)));
  RETURN_IF_ERROR(CheckStoreFormat(file.metadata[kFormatKey]));
  const Elements shape = file.tensors["shape"].elements;
  if (shape.dtype() != DType::kI64 || shape.size() != 2) {
    return Error(reason::kStoreDamaged, "its shape is not two int64 extents");
  }
  return OrDamaged(CanonicalCsr::From(
      CsrArray(shape.As<int64_t>()[0], shape.As<int64_t>()[1], file.tensors["offsets"].elements,
               file.tensors["column_indices"].elements, file.tensors["values"].elements)));
}

absl::StatusOr<CanonicalCsr> ReadAndCheck(Store& store, const StoredVersion& stored) {
  ASSIGN_OR_RETURN(const Buffer bytes, store.ReadData(stored.key));
  ASSIGN_OR_RETURN(CanonicalCsr csr, Decode(bytes));
  if (VersionOf(csr) == stored.version) return csr;
  return Error(reason::kStoreDamaged, "its content does not match its hash");
}

}  // namespace

std::string VersionOf(const CanonicalCsr& csr) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const std::string line = absl::StrFormat("csr %s %d %d %d\n", NameOf(csr.dtype()), csr.rows(),
                                           csr.columns(), csr.entries());
  bool hashed = EVP_DigestInit_ex(hash.get(), EVP_sha256(), nullptr) == 1 &&
                EVP_DigestUpdate(hash.get(), line.data(), line.size()) == 1;
  for (const Elements& part : {csr.array().offsets, csr.array().column_indices, csr.values()}) {
    hashed = hashed && EVP_DigestUpdate(hash.get(), part.data(), part.bytes()) == 1;
  }
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  hashed = hashed &&
           EVP_DigestFinal(hash.get(), reinterpret_cast<uint8_t*>(digest.data()), nullptr) == 1;
  // Going on would give every matrix the same version.
  if (!hashed) throw std::runtime_error("OpenSSL cannot compute SHA-256");
  return absl::BytesToHexString(digest);
}

absl::StatusOr<StoredVersion> WriteVersion(Store& store, const CanonicalCsr& csr,
                                           absl::string_view version, absl::Time now) {
  const absl::Cord bytes = Encode(csr);
  std::string key = NewKey(version);
  RETURN_IF_ERROR(store.WriteData(key, bytes));
  return StoredVersion{.version = std::string(version),
                       .dtype = csr.dtype(),
                       .rows = csr.rows(),
                       .columns = csr.columns(),
                       .entries = csr.entries(),
                       .stored_bytes = static_cast<int64_t>(bytes.size()),
                       .created = now,
                       .key = std::move(key)};
}

absl::StatusOr<CanonicalCsr> ReadVersion(Store& store, const StoredVersion& stored) {
  absl::StatusOr<CanonicalCsr> csr = ReadAndCheck(store, stored);
  RETURN_IF_ERROR(Prefixed(absl::StrCat("the file ", stored.key, ": "), csr.status()));
  return csr;
}

bool IsKeyOf(absl::string_view version, absl::string_view key) {
  return version.size() == kVersionDigits && IsHex(version) && absl::ConsumePrefix(&key, version) &&
         absl::ConsumePrefix(&key, "-") && absl::ConsumeSuffix(&key, kKeySuffix) && IsHex(key);
}

}  // namespace sparsewire
