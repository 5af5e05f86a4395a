#include "server/store/notes.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/name.h"
#include "server/store/short_hash.h"

namespace sparsewire {
namespace {

constexpr const char* kSuffix = ".note.json";

}  // namespace

std::string NoteKey(absl::string_view version, absl::string_view topic) {
  return absl::StrCat(version, "-", ShortHash(topic), kSuffix);
}

absl::string_view SubjectOfNote(absl::string_view key) {
  return absl::EndsWith(key, kSuffix) ? key.substr(0, kVersionDigits) : "";
}

}  // namespace sparsewire
