#include "server/store/notes.h"

#include <openssl/sha.h>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/name.h"

namespace sparsewire {
namespace {

constexpr const char* kSuffix = ".note.json";
constexpr size_t kTopicBytes = 8;

}  // namespace

std::string NoteKey(absl::string_view version, absl::string_view topic) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const uint8_t*>(topic.data()), topic.size(),
         reinterpret_cast<uint8_t*>(digest.data()));
  return absl::StrCat(version, "-", absl::BytesToHexString(digest.substr(0, kTopicBytes)), kSuffix);
}

absl::string_view SubjectOfNote(absl::string_view key) {
  return absl::EndsWith(key, kSuffix) ? key.substr(0, kVersionDigits) : "";
}

}  // namespace sparsewire
