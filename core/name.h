#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

inline constexpr size_t kLongestName = 128;

// A version is a SHA-256 in lower-case hex. A pin may give only its start, as listings show it.
inline constexpr size_t kVersionDigits = 64;
inline constexpr size_t kShortVersionDigits = 12;

// A name is 1 to 128 of A-Za-z0-9_.- with no leading dot, so it is safe in a path or a header.
absl::Status CheckName(absl::string_view name);

// A name that ends in "tmp-" and 32 hexadecimal digits holds an operand or a result for one call.
// Whoever may write it may delete it, and the server does so once it is a day old.
inline constexpr absl::string_view kTemporaryMark = "tmp-";
inline constexpr size_t kTemporaryDigits = 32;
bool IsTemporary(absl::string_view name);

// What "name" or "name@version" refers to.
struct Reference {
  std::string name;
  std::string version;  // Empty to follow the name.

  static absl::StatusOr<Reference> Parse(absl::string_view text);

  bool pinned() const { return !version.empty(); }
  std::string ToString() const { return pinned() ? name + "@" + version : name; }
};

}  // namespace sparsewire
