// The one seam between the directory store and the operating system.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/buffer.h"

namespace sparsewire {

// A file that is being written from its start. Destroying it closes it.
class NewFile {
 public:
  virtual ~NewFile() = default;

  // Appends some of `bytes`, and returns how many.
  virtual absl::StatusOr<int64_t> Write(absl::string_view bytes) = 0;

  // Makes the bytes survive a power cut, but not the name. If it fails they may be lost for good,
  // whatever a second try says.
  virtual absl::Status Sync() = 0;

  // A network file system may report a full disk no sooner than this.
  virtual absl::Status Close() = 0;
};

// Promises what POSIX does and no more: a power cut may undo any change that has not been synced,
// in any order. Errors are those of FileError. Thread-safe.
class FileSystem {
 public:
  using Path = std::filesystem::path;

  enum class Sharing : bool { kShared, kExclusive };

  static FileSystem& Posix();

  virtual ~FileSystem() = default;

  // These two give nothing if there is no such path. Only a file's size means anything.
  virtual absl::StatusOr<std::optional<int64_t>> SizeOf(const Path& path) = 0;
  virtual absl::StatusOr<std::optional<Buffer>> Read(const Path& file) = 0;

  // In any order.
  virtual absl::StatusOr<std::vector<std::string>> List(const Path& directory) = 0;

  // Fails if it exists.
  virtual absl::StatusOr<std::unique_ptr<NewFile>> Create(const Path& file) = 0;

  // Within one directory. `to` is at all times the old file or the new one.
  virtual absl::Status Rename(const Path& from, const Path& to) = 0;

  // These two are OK if it is so already.
  virtual absl::Status Remove(const Path& file) = 0;
  virtual absl::Status MakeDirectory(const Path& directory) = 0;

  // Makes a directory's entries survive a power cut.
  virtual absl::Status SyncDirectory(const Path& directory) = 0;

  // Whether this process may change a directory's entries.
  virtual bool MayChange(const Path& directory) = 0;

  // Runs `action` under a lock that holds against threads and processes, and ends with its process.
  // Makes the file if need be.
  virtual absl::Status WithLock(const Path& file, Sharing sharing,
                                absl::FunctionRef<absl::Status()> action) = 0;
};

// kStoreFull if the errno `cause` means a full disk, and otherwise kStoreFailure. The system's own
// codes would mislead a caller: its "not found" is not the name's.
absl::Status FileError(absl::string_view verb, const std::filesystem::path& path, int cause);

}  // namespace sparsewire
