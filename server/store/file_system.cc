#include "server/store/file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/error.h"
#include "core/io/file.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

using Path = FileSystem::Path;

absl::Status Check(bool succeeded, absl::string_view verb, const Path& path) {
  return succeeded ? absl::OkStatus() : FileError(verb, path, errno);
}

class PosixFile final : public NewFile {
 public:
  PosixFile(int descriptor, Path path) : descriptor_(descriptor), path_(std::move(path)) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override {
    if (descriptor_ >= 0) close(descriptor_);
  }

  absl::StatusOr<int64_t> Write(absl::string_view bytes) override {
    // The disk takes each stretch while the next is copied, which leaves Sync little to wait for.
    constexpr size_t kStretch = 16 * kMiB;
    const ssize_t count =
        TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), std::min(bytes.size(), kStretch)));
    RETURN_IF_ERROR(Check(count >= 0, "write", path_));
    // Only a hint: Sync reports any failure.
    if (bytes.size() > kStretch) sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
    return count;
  }

  absl::Status Sync() override { return Check(fsync(descriptor_) == 0, "sync", path_); }

  absl::Status Close() override {
    return Check(close(std::exchange(descriptor_, -1)) == 0, "write", path_);
  }

 private:
  int descriptor_;
  const Path path_;
};

class PosixFileSystem final : public FileSystem {
 public:
  absl::StatusOr<std::optional<int64_t>> SizeOf(const Path& path) override {
    struct stat about {};
    if (stat(path.c_str(), &about) == 0) return about.st_size;
    RETURN_IF_ERROR(Check(errno == ENOENT, "find", path));
    return std::nullopt;
  }

  absl::StatusOr<std::optional<Buffer>> Read(const Path& file) override {
    absl::StatusOr<Buffer> bytes = ReadFile(file);
    if (bytes.ok()) return *std::move(bytes);
    if (absl::IsNotFound(bytes.status())) return std::nullopt;
    return Error(reason::kStoreFailure, bytes.status().message());
  }

  absl::StatusOr<std::vector<std::string>> List(const Path& directory) override {
    std::vector<std::string> files;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(directory, failure), end; entry != end;
         entry.increment(failure)) {
      files.push_back(entry->path().filename());
    }
    if (failure) return FileError("list", directory, failure.value());
    return files;
  }

  absl::StatusOr<std::unique_ptr<NewFile>> Create(const Path& file) override {
    const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    RETURN_IF_ERROR(Check(descriptor >= 0, "create", file));
    return std::make_unique<PosixFile>(descriptor, file);
  }

  absl::Status Rename(const Path& from, const Path& to) override {
    return Check(rename(from.c_str(), to.c_str()) == 0, "write", to);
  }

  absl::Status Remove(const Path& file) override {
    return Check(unlink(file.c_str()) == 0 || errno == ENOENT, "remove", file);
  }

  absl::Status MakeDirectory(const Path& directory) override {
    return Check(mkdir(directory.c_str(), ACCESSPERMS) == 0 || errno == EEXIST, "create",
                 directory);
  }

  absl::Status SyncDirectory(const Path& directory) override {
    const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    RETURN_IF_ERROR(Check(descriptor >= 0, "sync", directory));
    return PosixFile(descriptor, directory).Sync();
  }

  bool MayChange(const Path& directory) override {
    return faccessat(AT_FDCWD, directory.c_str(), R_OK | W_OK, AT_EACCESS) == 0;
  }

  // Each call opens the file anew, so that flock excludes threads as well as processes.
  absl::Status WithLock(const Path& file, Sharing sharing,
                        absl::FunctionRef<absl::Status()> action) override {
    // A reader may be on a read-only mount, while NFS locks exclusively only what is open to write.
    const int mode = sharing == Sharing::kShared ? O_RDONLY : O_RDWR;
    const int descriptor = open(file.c_str(), mode | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    RETURN_IF_ERROR(Check(descriptor >= 0, "lock", file));
    const absl::Cleanup unlock = [descriptor] { close(descriptor); };
    const int kind = sharing == Sharing::kShared ? LOCK_SH : LOCK_EX;
    RETURN_IF_ERROR(Check(TEMP_FAILURE_RETRY(flock(descriptor, kind)) == 0, "lock", file));
    return action();
  }
};

}  // namespace

FileSystem& FileSystem::Posix() {
  static auto* const files = new PosixFileSystem;
  return *files;
}

absl::Status FileError(absl::string_view verb, const std::filesystem::path& path, int cause) {
  return Error(cause == ENOSPC || cause == EDQUOT ? reason::kStoreFull : reason::kStoreFailure,
               "cannot ", verb, " ", Quoted(path.native()), ": ",
               std::generic_category().message(cause));
}

}  // namespace sparsewire
