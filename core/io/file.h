// Files in and out. Errors name the path, and have the code that fits the system's errno.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/strings/string_view.h"
#include "core/buffer.h"

namespace sparsewire {

// The size of a regular file. NotFound if there is no such file.
absl::StatusOr<int64_t> SizeOfFile(const std::filesystem::path& path);

// All of a regular file, aligned to a cache line. NotFound if there is no such file.
absl::StatusOr<Buffer> ReadFile(const std::filesystem::path& path);

// A regular file that is read a part at a time. Copies share it, and it stays the same file even if
// its path is given to another.
class RandomAccessFile {
 public:
  static absl::StatusOr<RandomAccessFile> Open(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  int64_t size() const { return size_; }  // When it was opened.

  // Exactly `size` bytes, aligned to a cache line.
  absl::StatusOr<Buffer> Read(int64_t offset, int64_t size) const;

 private:
  RandomAccessFile() = default;

  std::filesystem::path path_;
  std::shared_ptr<const int> descriptor_;
  int64_t size_ = 0;
};

// How the temporary files of WriteFile begin. Only a process that is killed leaves one behind.
inline constexpr absl::string_view kPartialFilePrefix = ".partial-";

// Writes a file that appears whole or not at all: the bytes go to a temporary file beside `path`,
// which is then renamed. A symbolic link is followed, and a replaced file's permissions are kept.
// A failure leaves `path` as it was. Nothing is synced: the store has its own writer for that.
absl::Status WriteFile(const std::filesystem::path& path, const absl::Cord& bytes);

// Takes the next bytes of a stream.
using ByteSink = absl::FunctionRef<absl::Status(absl::string_view)>;

// Gives `sink` all of `bytes`.
absl::Status Pour(const absl::Cord& bytes, ByteSink sink);

// As WriteFile above, for bytes that `produce` gives piece by piece. If it fails, nothing is
// written.
absl::Status WriteFile(const std::filesystem::path& path,
                       absl::FunctionRef<absl::Status(ByteSink)> produce);

// Takes bytes for any place in a file.
using PlacedByteSink = absl::FunctionRef<absl::Status(int64_t offset, absl::string_view)>;

// As WriteFile above, for pieces that come in any order.
absl::Status WriteFileInAnyOrder(const std::filesystem::path& path,
                                 absl::FunctionRef<absl::Status(PlacedByteSink)> produce);

}  // namespace sparsewire
