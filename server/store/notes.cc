#include "server/store/notes.h"

#include "absl/strings/str_cat.h"
#include "server/store/layout.h"
#include "server/store/sha256.h"

namespace sparsewire {
namespace {

constexpr const char* kSuffix = ".note.json";

}  // namespace

std::string NoteKey(absl::string_view version, absl::string_view topic) {
  return absl::StrCat(version, "-", ShortHash(topic), kSuffix);
}

absl::string_view SubjectOfNote(absl::string_view key) {
  return layout::VersionOfKey(key, kSuffix);
}

}  // namespace sparsewire
