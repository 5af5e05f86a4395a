#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/name.h"
#include "server/catalog/loaded_version.h"
#include "server/catalog/version_slot.h"
#include "server/store/record.h"

namespace sparsewire {

// The versions that are in memory, with the record that each of their names had when last seen. A
// name with no version here takes no room once its next turn is over. Thread-safe.
class NameCache {
  struct Entry;

 public:
  // The sole right in this process to read or swap one name's record and to remember the outcome.
  // Records therefore reach the cache in the order in which the store held them, however slow a
  // read is. Find never waits for a turn.
  class Turn {
   public:
    Turn(NameCache& cache, absl::string_view name);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    // As last remembered; it always has the name.
    const Record& record() const;

    // Whether record() is recent enough to serve from.
    bool Trusted(absl::Time now) const;

    // The store held `record` at `seen` or later. Lets go of the versions that it no longer keeps,
    // of the one that the name has moved from, and of the slots of those that were unloaded.
    void Remember(Record record, absl::Time seen);

    // Null if the version has no slot.
    const VersionSlot* FindSlot(absl::string_view version) const;

    // The slot of a version that record() keeps, made if need be.
    std::shared_ptr<VersionSlot> Slot(absl::string_view version);

    // Frees now what Remember has let go of, for a caller that needs the room.
    void FreeDropped() { dropped_.clear(); }

   private:
    NameCache& cache_;
    Entry& entry_;
    // Freeing a matrix is slow, so it waits until the destructor has released every lock.
    std::vector<std::shared_ptr<VersionSlot>> dropped_;
  };

  // `budget` outlives it.
  explicit NameCache(CacheBudget& budget) : budget_(budget) {}

  // Null unless a trusted record leads to a loaded version, which then counts as used.
  MatrixHandle Find(const Reference& reference, absl::Time now) const;

  std::vector<std::string> Names() const;

 private:
  // The record, `seen` and the slots change under both `turn` and `mutex_`, so either allows
  // reading them.
  struct Entry {
    std::mutex turn;
    int turns = 0;  // Held or awaited. Guarded by `mutex_`.
    Record record;
    absl::Time seen = absl::InfinitePast();
    absl::flat_hash_map<std::string, std::shared_ptr<VersionSlot>> slots;

    bool Trusted(absl::Time now) const;
    VersionSlot* FindSlot(absl::string_view version) const;
  };

  Entry& Enter(absl::string_view name);
  void Leave(Entry& entry);

  CacheBudget& budget_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, std::unique_ptr<Entry>> entries_;
};

}  // namespace sparsewire
