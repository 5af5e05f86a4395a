#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/name.h"
#include "server/catalog/freshness.h"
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
    bool Trusted() const;

    // The store held `record` at `seen` or later. Lets go of the versions that it no longer keeps,
    // of the one that the name has moved from, and of the slots of those that were unloaded.
    void Remember(Record record, absl::Time seen);

    // Ends the read that `Reread` was asked for.
    void Answer(const absl::Status& outcome);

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

  // Has another thread take a turn, read the name's record and Answer. It does not wait.
  using Reread = std::function<void(const std::string& name)>;

  // `budget` outlives it. Without `reread`, records are read only by those who take a turn.
  NameCache(CacheBudget& budget, std::function<absl::Time()> clock, Reread reread)
      : budget_(budget), clock_(std::move(clock)), reread_(std::move(reread)) {}

  // Null unless a record that is fit to serve from leads to a loaded version, which then counts as
  // used. Keeps the records of loaded versions fresh: see Freshness.
  MatrixHandle Find(const Reference& reference);

  // The same, however old the record, and with no effect.
  MatrixHandle Peek(const Reference& reference) const;

  enum class Read : bool { kUnderWay, kNew };

  // The record after such a read, or as it was if the store is down. Nothing if the read found it
  // damaged, and at once if `reference` leads to no loaded version.
  std::optional<Record> Await(const Reference& reference, Read read);

  // How often a record served that was not trusted.
  int64_t stale_reads() const { return stale_reads_; }

  std::vector<std::string> Names() const;

 private:
  // The record and the slots change under both `turn` and `mutex_`, so either allows reading them.
  struct Entry {
    std::mutex turn;
    int users = 0;        // Turns, held or awaited, and calls of Await. Guarded by `mutex_`.
    Freshness freshness;  // Guarded by `mutex_`.
    Record record;
    absl::flat_hash_map<std::string, std::shared_ptr<VersionSlot>> slots;

    VersionSlot* FindSlot(absl::string_view version) const;
    VersionSlot* SlotOf(const Reference& reference) const;
  };

  Entry& Enter(absl::string_view name);

  // The caller of these holds `mutex_`.
  void Leave(Entry& entry);
  Entry* FindEntry(absl::string_view name) const;
  void Ask(Entry& entry, absl::Time now);
  bool MayServe(const Entry& entry, absl::Time now);

  CacheBudget& budget_;
  const std::function<absl::Time()> clock_;
  const Reread reread_;
  std::atomic<int64_t> stale_reads_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable answered_;
  absl::flat_hash_map<std::string, std::unique_ptr<Entry>> entries_;
};

}  // namespace sparsewire
