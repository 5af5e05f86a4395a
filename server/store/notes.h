// Notes: what a server has worked out about a version, and could work out again. No record lists
// one, any server may replace it, and it is collected once no name keeps its version.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace sparsewire {

// The key in the store's data of the note on `topic`, which may be any text.
std::string NoteKey(absl::string_view version, absl::string_view topic);

// The version that a note is about. Empty if `key` is not a note's.
absl::string_view SubjectOfNote(absl::string_view key);

}  // namespace sparsewire
