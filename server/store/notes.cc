#include "server/store/notes.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/name.h"
#include "server/store/sha256.h"

namespace sparsewire {
namespace {

constexpr const char* kSuffix = ".note.json";

bool IsHex(absl::string_view text) { return std::ranges::all_of(text, absl::ascii_isxdigit); }

}  // namespace

std::string NoteKey(absl::string_view version, absl::string_view topic) {
  return absl::StrCat(version, "-", ShortHash(topic), kSuffix);
}

absl::string_view SubjectOfNote(absl::string_view key) {
  const absl::string_view version = key.substr(0, kVersionDigits);
  key.remove_prefix(version.size());
  const bool is_note = IsHex(version) && absl::ConsumePrefix(&key, "-") &&
                       absl::ConsumeSuffix(&key, kSuffix) && IsHex(key);
  return is_note ? version : "";
}

}  // namespace sparsewire
