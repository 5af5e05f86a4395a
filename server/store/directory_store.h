#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "server/store/file_system.h"
#include "server/store/store.h"

namespace sparsewire {

// Opens the store in `root`, making one if the directory is missing or empty. A store of a later
// format is kStoreTooNew, and a directory that holds anything else kNotAStore; neither is touched.
// `files` must outlive the store. `clock` times the wait for the lock, and like the collector's
// must run on while the machine is suspended.
absl::StatusOr<std::unique_ptr<Store>> OpenDirectoryStore(
    const std::filesystem::path& root, FileSystem& files = FileSystem::Posix(),
    std::function<absl::Time()> clock = absl::Now);

}  // namespace sparsewire
