#include "server/store/directory_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/io/file.h"
#include "core/name.h"
#include "server/store/format.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarker = "sparsewire-format";
constexpr const char* kLock = "lock";
constexpr const char* kNames = "names";
constexpr const char* kData = "data";
constexpr const char* kRecordSuffix = ".json";

// The system's own codes would mislead a caller: its "not found" is not the name's.
absl::Status AsStoreFailure(const absl::Status& status) {
  return status.ok() ? status : Error(reason::kStoreFailure, status.message());
}

absl::Status Cannot(absl::string_view verb, const fs::path& path, int cause = errno) {
  return Error(reason::kStoreFailure, "cannot ", verb, " ", Quoted(path.native()), ": ",
               std::generic_category().message(cause));
}

bool Exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

// Nothing if there is no such file.
absl::StatusOr<std::optional<Buffer>> ReadIfThere(const fs::path& path) {
  absl::StatusOr<Buffer> bytes = ReadFile(path);
  // A volume that has gone away must not pass for a store with nothing in it.
  if (absl::IsNotFound(bytes.status()) && Exists(path.parent_path())) return std::nullopt;
  RETURN_IF_ERROR(AsStoreFailure(bytes.status()));
  return *std::move(bytes);
}

std::string TextOf(const Buffer& bytes) {
  return {bytes.As<char>().begin(), bytes.As<char>().end()};
}

absl::Status WriteDurably(const fs::path& path, const absl::Cord& bytes) {
  return AsStoreFailure(WriteFile(path, bytes, Durability::kSynced));
}

absl::StatusOr<std::vector<std::string>> FilesIn(const fs::path& directory) {
  std::vector<std::string> files;
  std::error_code failure;
  for (fs::directory_iterator entry(directory, failure), end; entry != end;
       entry.increment(failure)) {
    files.push_back(entry->path().filename());
  }
  if (failure) return Cannot("list", directory, failure.value());
  return files;
}

// Makes missing parents too, all durably.
absl::Status MakeDirectory(const fs::path& path) {
  if (Exists(path)) return absl::OkStatus();
  const fs::path parent = path.has_parent_path() ? path.parent_path() : ".";
  if (parent != path) RETURN_IF_ERROR(MakeDirectory(parent));
  if (mkdir(path.c_str(), ACCESSPERMS) != 0 && errno != EEXIST) return Cannot("create", path);
  return AsStoreFailure(SyncDirectory(parent));
}

// Checks the format marker, or writes it if the directory is empty.
absl::Status Claim(const fs::path& root) {
  // Listing first is what lets two servers start on one empty directory: the marker is made before
  // anything else, so whatever the other has added by now, the read below finds the marker too.
  ASSIGN_OR_RETURN(const std::vector<std::string> files, FilesIn(root));
  ASSIGN_OR_RETURN(const std::optional<Buffer> marker, ReadIfThere(root / kMarker));
  if (marker) {
    return Prefixed(absl::StrCat("the store in ", Quoted(root.native()), ": "),
                    CheckStoreFormat(TextOf(*marker)));
  }
  for (const std::string& file : files) {
    // A freshly formatted volume has a lost+found.
    if (file == "lost+found" || absl::StartsWith(file, kPartialFilePrefix)) continue;
    return Error(reason::kNotAStore, Quoted(root.native()), " holds ", Quoted(file),
                 " but is not a Sparsewire store; give an empty or a new directory");
  }
  return WriteDurably(root / kMarker, absl::Cord(absl::StrCat(kStoreFormat, "\n")));
}

// A record's tag is its text: it is small, and only equal records then have equal tags.
class DirectoryStore final : public Store {
 public:
  explicit DirectoryStore(fs::path root) : root_(std::move(root)) {}

  absl::StatusOr<std::optional<TaggedText>> ReadRecord(absl::string_view name) override {
    ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, ReadIfThere(RecordPath(name)));
    if (!bytes) return std::nullopt;
    return TaggedText{.text = TextOf(*bytes), .tag = TextOf(*bytes)};
  }

  absl::StatusOr<bool> SwapRecord(absl::string_view name, const std::optional<std::string>& tag,
                                  absl::string_view text) override {
    return WithLock<bool>(LOCK_EX, [&]() -> absl::StatusOr<bool> {
      ASSIGN_OR_RETURN(const std::optional<TaggedText> found, ReadRecord(name));
      if (found ? tag != found->tag : tag.has_value()) return false;
      RETURN_IF_ERROR(WriteDurably(RecordPath(name), absl::Cord(text)));
      return true;
    });
  }

  absl::StatusOr<std::vector<std::string>> ListNames(absl::string_view prefix,
                                                     absl::string_view after, int limit) override {
    // A listing may miss a file that is being replaced, and the collector must miss no record.
    ASSIGN_OR_RETURN(
        const std::vector<std::string> files,
        WithLock<std::vector<std::string>>(LOCK_SH, [&] { return FilesIn(root_ / kNames); }));
    std::vector<std::string> names;
    for (absl::string_view name : files) {
      if (absl::ConsumeSuffix(&name, kRecordSuffix) && absl::StartsWith(name, prefix) &&
          name > after && CheckName(name).ok()) {
        names.emplace_back(name);
      }
    }
    const auto end = names.begin() + std::min<int64_t>(limit, std::ssize(names));
    std::ranges::partial_sort(names, end);
    names.erase(end, names.end());
    return names;
  }

  absl::Status WriteData(absl::string_view key, const absl::Cord& bytes) override {
    return WriteDurably(DataPath(key), bytes);
  }

  absl::StatusOr<Buffer> ReadData(absl::string_view key) override {
    ASSIGN_OR_RETURN(std::optional<Buffer> bytes, ReadIfThere(DataPath(key)));
    if (!bytes) return Error(reason::kStoreDamaged, "it is missing");
    return *std::move(bytes);
  }

  absl::StatusOr<std::vector<std::string>> ListData() override {
    ASSIGN_OR_RETURN(std::vector<std::string> keys, FilesIn(root_ / kData));
    ASSIGN_OR_RETURN(const std::vector<std::string> records, FilesIn(root_ / kNames));
    for (const std::string& file : records) {
      if (absl::StartsWith(file, kPartialFilePrefix)) keys.push_back(fs::path(kNames) / file);
    }
    return keys;
  }

  absl::Status RemoveData(absl::string_view key) override {
    const fs::path path = DataPath(key);
    return unlink(path.c_str()) == 0 || errno == ENOENT ? absl::OkStatus() : Cannot("remove", path);
  }

 private:
  fs::path RecordPath(absl::string_view name) const {
    return root_ / kNames / absl::StrCat(name, kRecordSuffix);
  }

  // The key of a half-written record is its path from the root.
  fs::path DataPath(absl::string_view key) const {
    const fs::path path = std::string(key);
    return path.has_parent_path() ? root_ / path : root_ / kData / path;
  }

  // Each call opens the file anew, so that flock excludes threads as well as processes. The kernel
  // releases the lock of a process that dies.
  template <typename T>
  absl::StatusOr<T> WithLock(int kind, absl::FunctionRef<absl::StatusOr<T>()> action) const {
    const fs::path path = root_ / kLock;
    const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (file < 0) return Cannot("lock", path);
    const absl::Cleanup unlock = [file] { close(file); };
    if (TEMP_FAILURE_RETRY(flock(file, kind)) != 0) return Cannot("lock", path);
    return action();
  }

  const fs::path root_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenDirectoryStore(const fs::path& root) {
  RETURN_IF_ERROR(MakeDirectory(root));
  RETURN_IF_ERROR(Claim(root));
  RETURN_IF_ERROR(MakeDirectory(root / kNames));
  RETURN_IF_ERROR(MakeDirectory(root / kData));
  return std::make_unique<DirectoryStore>(root);
}

}  // namespace sparsewire
