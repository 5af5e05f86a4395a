// Changes to files that survive a power cut once they return OK.
#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "server/store/file_system.h"

namespace sparsewire {

// The file appears whole or not at all. Until then it has a name that starts with
// kPartialFilePrefix, and a failure removes that. If only the last step fails, readers see the new
// file but a power cut may bring back the old.
absl::Status WriteDurably(FileSystem& files, const std::filesystem::path& path,
                          const absl::Cord& bytes);

// Makes missing parents too, and finishes what an earlier call left half done.
absl::Status MakeDirectoryDurably(FileSystem& files, const std::filesystem::path& path);

}  // namespace sparsewire
