// Where a store keeps what. It is the same in a directory and in a bucket, so a copy moves a store.
#pragma once

#include <optional>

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

inline bool IsPartial(absl::string_view file) { return absl::StartsWith(file, kPartialFilePrefix); }

// Whether a place that holds this may still become a store. A new volume has a lost+found.
inline bool CountsAsEmpty(absl::string_view file) {
  return file == "lost+found" || IsPartial(file);
}

}  // namespace sparsewire::layout
