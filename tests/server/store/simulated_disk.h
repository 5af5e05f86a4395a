#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "core/sizes.h"
#include "server/store/file_system.h"

namespace sparsewire {

// Files in memory that keep no more through a power cut than POSIX promises. Paths are absolute.
// For one thread.
class SimulatedDisk final : public FileSystem {
 public:
  // What becomes of the changes that had not been synced.
  enum class Loss {
    kEverything,
    kBytes,     // Every entry stays, but a file ends where it was last synced.
    kArrivals,  // Only removals stay.
    kAnything,  // Each entry has any state that it has had, and bytes are cut off or zeroed.
  };

  // What an operation does in place of its job: fail with an errno, or write half of its bytes.
  // One that fails has no effect, except that a failed Sync loses its bytes for good.
  static constexpr int kNoFault = 0;
  static constexpr int kShortWrite = -1;
  std::function<int(absl::string_view operation)> fault;

  // The bytes that all files together may have.
  int64_t capacity = kSaturated;

  SimulatedDisk();

  // A disk of its own, with no faults.
  SimulatedDisk AfterPowerCut(Loss loss, std::mt19937& random) const;

  int64_t used() const;
  std::vector<std::string> Paths() const;

  absl::StatusOr<std::optional<int64_t>> SizeOf(const Path& path) override;
  absl::StatusOr<std::optional<Buffer>> Read(const Path& file) override;
  absl::StatusOr<std::vector<std::string>> List(const Path& directory) override;
  absl::StatusOr<std::unique_ptr<NewFile>> Create(const Path& file) override;
  absl::Status Rename(const Path& from, const Path& to) override;
  absl::Status Remove(const Path& file) override;
  absl::Status MakeDirectory(const Path& directory) override;
  absl::Status SyncDirectory(const Path& directory) override;
  bool MayChange(const Path& /*directory*/) override { return true; }
  absl::Status WithLock(const Path& file, Sharing sharing,
                        absl::FunctionRef<absl::Status()> action) override;

 private:
  struct Node;
  class File;

  // Where a path leads: the node, which is null if there is none, and the entry that it would have.
  struct Place {
    std::shared_ptr<Node> node;
    std::shared_ptr<Node> directory;
    std::string name;

    void Enter(std::shared_ptr<Node> entered) const;
  };

  Place Find(const Path& path) const;

  // Asks `fault`, and returns what it said unless that is an error.
  absl::StatusOr<int> Begin(absl::string_view operation, const Path& path) const;

  // These also fail unless the path's directory exists, or the path itself.
  absl::StatusOr<Place> BeginAt(absl::string_view operation, const Path& path) const;
  absl::StatusOr<Place> BeginOn(absl::string_view operation, const Path& path) const;

  std::shared_ptr<Node> root_;
};

}  // namespace sparsewire
