#include "core/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

absl::Status Cannot(absl::string_view verb, const fs::path& path, int cause = errno) {
  return absl::ErrnoToStatus(cause, absl::StrCat("cannot ", verb, " ", Quoted(path.native())));
}

absl::Status NotRegular(const fs::path& path) {
  return Error(reason::kInvalidFile, Quoted(path.native()), " is not a regular file");
}

fs::path PartialFileBeside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() /
         absl::StrCat(kPartialFilePrefix, absl::Hex(random()), absl::Hex(random()));
}

// Gives `file` the permissions of the file at `path`, if there is one.
absl::Status InheritPermissions(int file, const fs::path& path) {
  struct stat replaced {};
  if (stat(path.c_str(), &replaced) != 0) return absl::OkStatus();
  if (!S_ISREG(replaced.st_mode)) return NotRegular(path);
  return fchmod(file, replaced.st_mode & ACCESSPERMS) == 0 ? absl::OkStatus()
                                                           : Cannot("write", path);
}

absl::Status WriteAll(int file, absl::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file, bytes.data(), bytes.size()));
    if (count < 0) return Cannot("write", path);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

// Has the disk take each stretch while the next is copied, which leaves fsync little to wait for.
absl::Status WriteAndStartFlushing(int file, absl::string_view bytes, const fs::path& path) {
  constexpr size_t kStretch = 16 * kMiB;
  for (; bytes.size() > kStretch; bytes.remove_prefix(kStretch)) {
    RETURN_IF_ERROR(WriteAll(file, bytes.substr(0, kStretch), path));
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);  // Only a hint: fsync reports any failure.
  }
  return WriteAll(file, bytes, path);
}

// Has `fill` write a temporary file, which then takes the place of `path`.
absl::Status Replace(const fs::path& path, Durability durability,
                     absl::FunctionRef<absl::Status(int file)> fill) {
  std::error_code failure;
  const fs::path target = fs::weakly_canonical("." / path, failure);
  if (failure) return Cannot("write", path, failure.value());

  const fs::path partial = PartialFileBeside(target);
  const int file = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (file < 0) return Cannot("write", path);
  absl::Cleanup remove_partial = [&] { unlink(partial.c_str()); };
  absl::Cleanup close_file = [file] { close(file); };

  RETURN_IF_ERROR(InheritPermissions(file, path));
  const bool synced = durability == Durability::kSynced;
  RETURN_IF_ERROR(fill(file));
  if (synced && fsync(file) != 0) return Cannot("write", path);
  // A network file system may report a full disk no sooner than at close.
  std::move(close_file).Cancel();
  if (close(file) != 0 || rename(partial.c_str(), target.c_str()) != 0) {
    return Cannot("write", path);
  }
  std::move(remove_partial).Cancel();
  return synced ? SyncDirectory(target.parent_path()) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<int64_t> SizeOfFile(const fs::path& path) {
  struct stat about {};
  if (stat(path.c_str(), &about) != 0) return Cannot("read", path);
  if (!S_ISREG(about.st_mode)) return NotRegular(path);
  return about.st_size;
}

absl::StatusOr<Buffer> ReadFile(const fs::path& path) {
  ASSIGN_OR_RETURN(const RandomAccessFile file, RandomAccessFile::Open(path));
  return file.Read(0, file.size());
}

absl::StatusOr<RandomAccessFile> RandomAccessFile::Open(const fs::path& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return Cannot("read", path);
  RandomAccessFile file;
  file.path_ = path;
  file.descriptor_ = std::shared_ptr<const int>(new int(descriptor), [](const int* owned) {
    close(*owned);
    delete owned;
  });
  struct stat about {};
  if (fstat(descriptor, &about) != 0) return Cannot("read", path);
  if (!S_ISREG(about.st_mode)) return NotRegular(path);
  file.size_ = about.st_size;
  return file;
}

absl::StatusOr<Buffer> RandomAccessFile::Read(int64_t offset, int64_t size) const {
  Buffer bytes = Buffer::Allocate(size);
  for (int64_t filled = 0; filled < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(*descriptor_, bytes.data() + filled, size - filled, offset + filled));
    if (count < 0) return Cannot("read", path_);
    if (count == 0) {
      return Error(reason::kInvalidFile, Quoted(path_.native()), " was cut short as it was read");
    }
    filled += count;
  }
  return bytes;
}

absl::Status Pour(const absl::Cord& bytes, ByteSink sink) {
  for (absl::string_view chunk : bytes.Chunks()) RETURN_IF_ERROR(sink(chunk));
  return absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path, const absl::Cord& bytes, Durability durability) {
  return WriteFile(
      path, [&](ByteSink sink) { return Pour(bytes, sink); }, durability);
}

absl::Status WriteFile(const fs::path& path, absl::FunctionRef<absl::Status(ByteSink)> produce,
                       Durability durability) {
  const auto put = durability == Durability::kSynced ? WriteAndStartFlushing : WriteAll;
  return Replace(path, durability, [&](int file) {
    return produce([&](absl::string_view bytes) { return put(file, bytes, path); });
  });
}

absl::Status WriteFileInAnyOrder(const fs::path& path,
                                 absl::FunctionRef<absl::Status(PlacedByteSink)> produce) {
  return Replace(path, Durability::kCached, [&](int file) {
    return produce([&](int64_t offset, absl::string_view bytes) {
      return lseek(file, offset, SEEK_SET) < 0 ? Cannot("write", path)
                                               : WriteAll(file, bytes, path);
    });
  });
}

absl::Status SyncDirectory(const fs::path& directory) {
  const int file = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (file < 0) return Cannot("sync", directory);
  const absl::Cleanup close_file = [file] { close(file); };
  return fsync(file) == 0 ? absl::OkStatus() : Cannot("sync", directory);
}

}  // namespace sparsewire
