#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/store/record.h"
#include "server/store/store.h"

namespace sparsewire {

// Removes data that no record has listed for a grace period: pruned and deleted versions, their
// notes, and what failed writes left, but no other kind of file. It counts from when it first saw a
// key unlisted, by its own clock, so servers need not agree on the time and a restart only delays
// it. Thread-safe.
class Collector {
 public:
  // `store` must outlive this. A grace period of under a minute counts as one.
  Collector(Store& store, absl::Duration grace, std::function<absl::Time()> clock);

  // One pass, which shows each existing name's record to `observe`, even past a damaged one. It
  // removes no data unless it can read them all, and otherwise starts every grace period anew. It
  // also removes the tombstones of temporary names, which are never used again.
  absl::Status Run(absl::FunctionRef<void(const Record&)> observe);

  // Fails if data whose write began at `began` is too old to enter a record, because a collector
  // with the same grace period, here or on another server, may be about to remove it.
  absl::Status CheckStillSafe(absl::Time began) const;

 private:
  Store& store_;
  const absl::Duration grace_;
  const std::function<absl::Time()> clock_;

  std::mutex mutex_;
  absl::flat_hash_map<std::string, absl::Time> unlisted_since_;
};

}  // namespace sparsewire
