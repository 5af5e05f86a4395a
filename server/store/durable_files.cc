#include "server/store/durable_files.h"

#include <random>

#include "absl/cleanup/cleanup.h"
#include "core/error.h"
#include "core/io/file.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

absl::Status CreateSynced(FileSystem& files, const fs::path& path, const absl::Cord& bytes) {
  ASSIGN_OR_RETURN(const std::unique_ptr<NewFile> file, files.Create(path));
  for (absl::string_view chunk : bytes.Chunks()) {
    while (!chunk.empty()) {
      ASSIGN_OR_RETURN(const int64_t count, file->Write(chunk));
      chunk.remove_prefix(count);
    }
  }
  RETURN_IF_ERROR(file->Sync());
  return file->Close();
}

}  // namespace

absl::Status WriteDurably(FileSystem& files, const fs::path& path, const absl::Cord& bytes) {
  std::random_device random;
  const fs::path partial = fs::path(path).replace_filename(
      absl::StrCat(kPartialFilePrefix, absl::Hex(random()), absl::Hex(random())));
  // If this fails too, the collector finds the file.
  absl::Cleanup remove_partial = [&] { files.Remove(partial).IgnoreError(); };
  RETURN_IF_ERROR(CreateSynced(files, partial, bytes));
  RETURN_IF_ERROR(files.Rename(partial, path));
  std::move(remove_partial).Cancel();
  return files.SyncDirectory(path.parent_path());
}

absl::Status MakeDirectoryDurably(FileSystem& files, const fs::path& path) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> found, files.SizeOf(path));
  if (!found) {
    const fs::path parent = path.has_parent_path() ? path.parent_path() : ".";
    if (parent != path) RETURN_IF_ERROR(MakeDirectoryDurably(files, parent));
    RETURN_IF_ERROR(files.MakeDirectory(path));
  }
  // One that exists may be the work of a process that ended before it could sync.
  const fs::path holder = path / "..";
  return files.MayChange(holder) ? files.SyncDirectory(holder) : absl::OkStatus();
}

}  // namespace sparsewire
