#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/canonical.h"
#include "core/name.h"
#include "server/catalog/cache_budget.h"
#include "server/catalog/loaded_version.h"
#include "server/catalog/name_cache.h"
#include "server/store/collector.h"
#include "server/store/record.h"
#include "server/store/store.h"
#include "server/store/version_hash.h"

namespace sparsewire {

// Names and their versions: a cache of a store that other servers may share. Its own writes are
// seen at once, and another server's within a second. While the store is down, the versions that
// are in memory go on serving, by the records last seen. It checks every name that it is given.
//
// Thread-safe. Every call but Find may wait for the store. A write that returns OK is durable; one
// that fails with kStoreFailure has happened either wholly or not at all.
class Catalog {
 public:
  struct Options {
    int keep_versions = 10;
    // The least time for which a replaced or staged version is kept, and then its unlisted data.
    absl::Duration grace = absl::Minutes(10);
    std::function<absl::Time()> clock = absl::Now;
    Planner::Options planning;
    // Host memory for all the versions that are alive, replaced ones that calls still hold too.
    // Those that no call holds are unloaded to make room, the least recently used first.
    int64_t cache_bytes = kSaturated;
    // Runs a task on another thread, which may block, and before the catalog is destroyed. Without
    // it, calls read the records themselves, and fail while the store is down.
    std::function<void(absl::AnyInvocable<void()>)> in_background;
  };

  struct PutOptions {
    bool stage = false;                    // Keeps the version without moving the name to it.
    std::optional<int64_t> if_generation;  // 0 means that the name must not exist.
  };

  struct PutResult {
    StoredVersion version;
    int64_t generation = 0;
    MatrixHandle matrix;  // If the cache had no room, it is the caller's alone, and not counted.
  };

  struct Description {
    Record record;
    StoredVersion version;
    MatrixHandle loaded;  // Null if the version is not in memory.
  };

  struct Page {
    std::vector<Record> records;
    std::string next_token;  // Empty on the last page.
  };

  Catalog(std::unique_ptr<Store> store, Options options);

  // kTooLarge if the cache could never hold an array that has passed Canonical::CheckOutline. It
  // reads no element, so it counts duplicate entries apart, and passes an array with padding.
  absl::Status CheckFits(const Array& outlined) const;

  // Content that the name keeps already is not written again, unless its file is missing or of
  // another size, or a load has found it damaged. If nothing changes, neither does the generation,
  // so a Put is safe to repeat. A version that the cache could never hold is kTooLarge, but a cache
  // that is merely full fails no Put.
  absl::StatusOr<PutResult> Put(absl::string_view name, Canonical array, const PutOptions& options,
                                EarlyHash* early = nullptr);

  // Never waits for the store. Null if only Open can tell.
  MatrixHandle Find(const Reference& reference);

  // Loads the version if need be. Concurrent callers share one load. kOverloaded, with a retry
  // hint, if versions in use leave no room for it; kTooLarge if the `held_bytes` of the caller's
  // own other versions do.
  absl::StatusOr<MatrixHandle> Open(const Reference& reference, int64_t held_bytes = 0);

  // The pinned version, or else the current one, or else the newest staged one. Loads nothing.
  absl::StatusOr<Description> Describe(const Reference& reference);

  // Names in byte order. `token` is empty or a `next_token`. A `size` of 0 means 100, and one over
  // 1000 means 1000.
  absl::StatusOr<Page> List(absl::string_view prefix, absl::string_view token, int size);

  // Moves the name to the pinned version.
  absl::StatusOr<Record> Promote(const Reference& reference, std::optional<int64_t> if_generation);

  // Removes the name with all its versions.
  absl::Status Delete(absl::string_view name, std::optional<int64_t> if_generation);

  // Housekeeping, to be called about once a minute: removes unlisted data, prunes versions whose
  // grace has run out, deletes temporaries that are a day old, and lets go of the versions that
  // another server has replaced.
  absl::Status Collect();

  int64_t cached_bytes() const { return budget_->used(); }
  int64_t unloads() const { return budget_->unloads(); }
  int64_t stale_reads() const { return cache_.stale_reads(); }

  // For notes on versions.
  Store& store() { return *store_; }

 private:
  using Turn = NameCache::Turn;

  // The record that should follow this one, or nothing to leave the store as it is.
  using Change = absl::StatusOr<std::optional<Record>>;

  struct NewCopy {
    StoredVersion written;
    std::string broken_key;  // Of the copy that it replaces, if that is missing or of another size.
  };

  // Reads the record into the turn, and returns its tag.
  absl::StatusOr<std::optional<std::string>> Refresh(Turn& turn);

  NameCache::Reread Rereader();

  // The record as of now, unless the store is down.
  absl::StatusOr<Record> LatestRecord(const Reference& reference);

  // Swaps in the changed record, starting over whenever another server got there first or the swap
  // was held up. Returns false if `change` declined.
  absl::StatusOr<bool> Update(Turn& turn, std::optional<int64_t> if_generation,
                              absl::FunctionRef<Change(const Record&)> change);

  // The name's copy of `version` as of now, unless a load has found it damaged. Checks the
  // generation too, so that a Put which is bound to fail writes nothing.
  absl::StatusOr<std::optional<StoredVersion>> KeptCopy(absl::string_view name,
                                                        absl::string_view version,
                                                        std::optional<int64_t> if_generation);

  // Enters `matrix` in the name's record. Returns nothing if that needs a `copy` and it is null.
  absl::StatusOr<std::optional<PutResult>> Commit(absl::string_view name,
                                                  const MatrixHandle& matrix, const NewCopy* copy,
                                                  const PutOptions& options);

  // Puts a version that has just been committed into the cache, if there is room. Returns the one
  // to use.
  MatrixHandle Cache(Turn& turn, const MatrixHandle& matrix);

  absl::StatusOr<MatrixHandle> Load(const StoredVersion& stored);

  absl::Status Tidy(absl::string_view name);
  Record Tidied(const Record& record) const;
  Record Pruned(Record record, absl::Time now) const;

  // The one place where a LoadedVersion is made.
  MatrixHandle MakeHandle(std::string version, Canonical array) const;

  const std::unique_ptr<Store> store_;
  const Options options_;
  Collector collector_;
  const std::shared_ptr<CacheBudget> budget_;
  NameCache cache_;
};

}  // namespace sparsewire
