#include "server/store/directory_store.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/strings/match.h"
#include "core/error.h"
#include "core/io/file.h"
#include "core/sizes.h"
#include "server/store/durable_files.h"
#include "server/store/format.h"
#include "server/store/layout.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

using enum FileSystem::Sharing;

using layout::kData;
using layout::kMarker;
using layout::kNames;

constexpr const char* kLock = "lock";

// Well inside the 30 s that the collector leaves for a swap. Only the wait counts: while the swap
// has the lock, no collector can begin a scan.
constexpr absl::Duration kLongestWaitToSwap = absl::Seconds(10);

// A Delete has to write a record, so on a full disk this file makes way for it. A record that
// replaces another gives its blocks back, so the room need only last for one.
constexpr const char* kReserve = "reserve";
constexpr int64_t kReserveBytes = 64 * kKiB;

std::string TextOf(const Buffer& bytes) {
  return {bytes.As<char>().begin(), bytes.As<char>().end()};
}

// A record's tag is its text: it is small, and only equal records then have equal tags.
class DirectoryStore final : public Store {
 public:
  DirectoryStore(fs::path root, FileSystem& files, std::function<absl::Time()> clock)
      : root_(std::move(root)), files_(files), clock_(std::move(clock)) {}

  // Makes whatever the store still lacks, if it is ours to use.
  absl::Status Prepare() {
    RETURN_IF_ERROR(MakeDirectoryDurably(files_, root_));
    RETURN_IF_ERROR(Claim());
    RETURN_IF_ERROR(CheckNamesAreNotLost());
    // The marker may be the work of a process that ended before it could sync, and without it
    // nothing else may survive.
    RETURN_IF_ERROR(SyncRoot());
    RETURN_IF_ERROR(files_.MakeDirectory(root_ / kNames));
    RETURN_IF_ERROR(files_.MakeDirectory(root_ / kData));
    return SyncRoot();
  }

  FoundRecord ReadRecord(absl::string_view name) override {
    ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, ReadIfThere(RecordPath(name)));
    if (!bytes) return std::nullopt;
    return TaggedText{.text = TextOf(*bytes), .tag = TextOf(*bytes)};
  }

  absl::StatusOr<bool> SwapRecord(absl::string_view name, const std::optional<std::string>& tag,
                                  absl::string_view text) override {
    const absl::Time began = clock_();
    bool swapped = false;
    RETURN_IF_ERROR(IfTagged(name, tag, [&] {
      // A clock that has been set far back hides how long the wait was.
      swapped = absl::AbsDuration(clock_() - began) <= kLongestWaitToSwap;
      return swapped ? WriteRecord(name, absl::Cord(text)) : absl::OkStatus();
    }));
    return swapped;
  }

  absl::Status RemoveRecord(absl::string_view name, absl::string_view tag) override {
    return IfTagged(name, std::string(tag), [&] { return files_.Remove(RecordPath(name)); });
  }

  absl::Status ScanRecords(absl::string_view prefix, absl::string_view after,
                           RecordVisitor visit) override {
    // A listing may miss a file that is being replaced, and the collector must miss no record.
    std::vector<std::string> files;
    RETURN_IF_ERROR(files_.WithLock(root_ / kLock, kShared, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(files, files_.List(root_ / kNames));
      return absl::OkStatus();
    }));
    std::vector<std::string> names;
    for (const std::string& file : files) {
      const std::optional<absl::string_view> name = layout::NameOfRecord(file);
      if (name && absl::StartsWith(*name, prefix) && *name > after) names.emplace_back(*name);
    }
    std::ranges::sort(names);
    for (const std::string& name : names) {
      if (!visit(name, ReadRecord(name))) break;
    }
    return absl::OkStatus();
  }

  absl::Status WriteData(absl::string_view key, const absl::Cord& bytes) override {
    RETURN_IF_ERROR(KeepReserve());
    return WriteDurably(files_, DataPath(key), bytes);
  }

  absl::StatusOr<Buffer> ReadData(absl::string_view key) override {
    ASSIGN_OR_RETURN(std::optional<Buffer> bytes, ReadIfThere(DataPath(key)));
    if (!bytes) return Error(reason::kStoreDamaged, "it is missing");
    return *std::move(bytes);
  }

  absl::StatusOr<std::optional<int64_t>> SizeOfData(absl::string_view key) override {
    return files_.SizeOf(DataPath(key));
  }

  absl::StatusOr<Sizes> MeasureData() override {
    ASSIGN_OR_RETURN(std::vector<std::string> keys, files_.List(root_ / kData));
    for (const fs::path directory : {kNames, "."}) {
      ASSIGN_OR_RETURN(const std::vector<std::string> files, files_.List(root_ / directory));
      for (const std::string& file : files) {
        if (layout::IsPartial(file)) keys.push_back(directory / file);
      }
    }
    Sizes sizes;
    for (std::string& key : keys) {
      // One file that cannot be measured must not stop the server or its collection.
      const std::optional<int64_t> bytes = files_.SizeOf(DataPath(key)).value_or(0);
      if (bytes) sizes.emplace(std::move(key), *bytes);
    }
    return sizes;
  }

  absl::Status RemoveData(absl::string_view key) override {
    // The record that dropped this key may come from a swap that failed at its last step.
    RETURN_IF_ERROR(files_.SyncDirectory(root_ / kNames));
    return files_.Remove(DataPath(key));
  }

 private:
  fs::path RecordPath(absl::string_view name) const {
    return root_ / kNames / absl::StrCat(name, layout::kRecordSuffix);
  }

  // The key of a half-written file outside the data is its path from the root.
  fs::path DataPath(absl::string_view key) const {
    const fs::path path = std::string(key);
    return path.has_parent_path() ? root_ / path : root_ / kData / path;
  }

  // Nothing if there is no such file.
  absl::StatusOr<std::optional<Buffer>> ReadIfThere(const fs::path& path) {
    ASSIGN_OR_RETURN(std::optional<Buffer> bytes, files_.Read(path));
    if (bytes) return bytes;
    // A volume that has gone away must not pass for a store with nothing in it.
    ASSIGN_OR_RETURN(const std::optional<int64_t> directory, files_.SizeOf(path.parent_path()));
    if (!directory) return FileError("read", path, ENOENT);
    return std::nullopt;
  }

  // Runs `change` under the lock if the record has `tag`.
  absl::Status IfTagged(absl::string_view name, const std::optional<std::string>& tag,
                        absl::FunctionRef<absl::Status()> change) {
    return files_.WithLock(root_ / kLock, kExclusive, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const std::optional<TaggedText> found, ReadRecord(name));
      const bool tagged = found ? tag == found->tag : !tag;
      return tagged ? change() : absl::OkStatus();
    });
  }

  absl::Status WriteRecord(absl::string_view name, const absl::Cord& text) {
    absl::Status status = WriteDurably(files_, RecordPath(name), text);
    if (!absl::IsResourceExhausted(status)) return status;
    RETURN_IF_ERROR(files_.Remove(root_ / kReserve));
    status = WriteDurably(files_, RecordPath(name), text);
    // Before whatever filled the disk takes that room too.
    KeepReserve().IgnoreError();
    return status;
  }

  absl::Status KeepReserve() {
    ASSIGN_OR_RETURN(const std::optional<int64_t> kept, files_.SizeOf(root_ / kReserve));
    if (kept) return absl::OkStatus();
    return WriteDurably(files_, root_ / kReserve, absl::Cord(std::string(kReserveBytes, '\n')));
  }

  // A file system that can only be read may have no way to sync.
  absl::Status SyncRoot() {
    return files_.MayChange(root_) ? files_.SyncDirectory(root_) : absl::OkStatus();
  }

  // Checks the format marker, or writes it if the directory is empty.
  absl::Status Claim() {
    // Listing first is what lets two servers start on one empty directory: the marker is made
    // before anything else, so whatever the other has added by now, the read finds the marker too.
    ASSIGN_OR_RETURN(const std::vector<std::string> files, files_.List(root_));
    ASSIGN_OR_RETURN(const std::optional<Buffer> marker, ReadIfThere(root_ / kMarker));
    if (marker) {
      return Prefixed(absl::StrCat("the store in ", Quoted(root_.native()), ": "),
                      CheckStoreFormat(TextOf(*marker)));
    }
    for (const std::string& file : files) {
      if (layout::CountsAsEmpty(file)) continue;
      return Error(reason::kNotAStore, Quoted(root_.native()), " holds ", Quoted(file),
                   " but is not a Sparsewire store; give an empty or a new directory");
    }
    return WriteDurably(files_, root_ / kMarker, absl::Cord(absl::StrCat(kStoreFormat, "\n")));
  }

  // With a new, empty directory of names, the collector would remove every version.
  absl::Status CheckNamesAreNotLost() {
    ASSIGN_OR_RETURN(const std::optional<int64_t> data, files_.SizeOf(root_ / kData));
    ASSIGN_OR_RETURN(const std::optional<int64_t> names, files_.SizeOf(root_ / kNames));
    if (names || !data) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::vector<std::string> keys, files_.List(root_ / kData));
    if (keys.empty()) return absl::OkStatus();
    return Error(reason::kStoreDamaged, "the store in ", Quoted(root_.native()),
                 " has data but no directory \"names\"; restore it, or make an empty one to give "
                 "up every name");
  }

  const fs::path root_;
  FileSystem& files_;
  const std::function<absl::Time()> clock_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenDirectoryStore(const fs::path& root, FileSystem& files,
                                                          std::function<absl::Time()> clock) {
  auto store = std::make_unique<DirectoryStore>(root, files, std::move(clock));
  RETURN_IF_ERROR(store->Prepare());
  return store;
}

}  // namespace sparsewire
