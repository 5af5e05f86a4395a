#include "core/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "core/error.h"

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

// Has `fill` write a temporary file, which then takes the place of `path`.
absl::Status Replace(const fs::path& path, absl::FunctionRef<absl::Status(int file)> fill) {
  std::error_code failure;
  const fs::path target = fs::weakly_canonical("." / path, failure);
  if (failure) return Cannot("write", path, failure.value());

  const fs::path partial = PartialFileBeside(target);
  const int file = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (file < 0) return Cannot("write", path);
  absl::Cleanup remove_partial = [&] { unlink(partial.c_str()); };
  absl::Cleanup close_file = [file] { close(file); };

  RETURN_IF_ERROR(InheritPermissions(file, path));
  RETURN_IF_ERROR(fill(file));
  // A network file system may report a full disk no sooner than at close.
  std::move(close_file).Cancel();
  if (close(file) != 0 || rename(partial.c_str(), target.c_str()) != 0) {
    return Cannot("write", path);
  }
  std::move(remove_partial).Cancel();
  return absl::OkStatus();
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

absl::Status WriteFile(const fs::path& path, const absl::Cord& bytes) {
  return WriteFile(path, [&](ByteSink sink) { return Pour(bytes, sink); });
}

absl::Status WriteFile(const fs::path& path, absl::FunctionRef<absl::Status(ByteSink)> produce) {
  return Replace(path, [&](int file) {
    return produce([&](absl::string_view bytes) { return WriteAll(file, bytes, path); });
  });
}

absl::Status WriteFileInAnyOrder(const fs::path& path,
                                 absl::FunctionRef<absl::Status(PlacedByteSink)> produce) {
  return Replace(path, [&](int file) {
    return produce([&](int64_t offset, absl::string_view bytes) {
      return lseek(file, offset, SEEK_SET) < 0 ? Cannot("write", path)
                                               : WriteAll(file, bytes, path);
    });
  });
}

}  // namespace sparsewire
