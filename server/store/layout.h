// Where a store keeps what. It is the same in a directory and in a bucket, so a copy moves a store.
#pragma once

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "core/io/file.h"
#include "core/name.h"

namespace sparsewire::layout {

inline constexpr const char* kMarker = "sparsewire-format";
inline constexpr const char* kNames = "names";
inline constexpr const char* kData = "data";
inline constexpr const char* kRecordSuffix = ".json";

// Nothing unless this file among the names is a record.
inline std::optional<absl::string_view> NameOfRecord(absl::string_view file) {
  if (absl::ConsumeSuffix(&file, kRecordSuffix) && CheckName(file).ok()) return file;
  return std::nullopt;
}

// The version in a key that is VERSION-HEX and then `suffix`. Empty for any other key.
inline absl::string_view VersionOfKey(absl::string_view key, absl::string_view suffix) {
  const auto is_hex = [](absl::string_view text) {
    return std::ranges::all_of(text, absl::ascii_isxdigit);
  };
  const absl::string_view version = key.substr(0, kVersionDigits);
  key.remove_prefix(version.size());
  const bool fits = is_hex(version) && absl::ConsumePrefix(&key, "-") &&
                    absl::ConsumeSuffix(&key, suffix) && is_hex(key);
  return fits ? version : "";
}

inline bool IsPartial(absl::string_view file) { return absl::StartsWith(file, kPartialFilePrefix); }

// Whether a place that holds this may still become a store. A new volume has a lost+found.
inline bool CountsAsEmpty(absl::string_view file) {
  return file == "lost+found" || IsPartial(file);
}

}  // namespace sparsewire::layout
