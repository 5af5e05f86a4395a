#include "server/store/collector.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/error.h"
#include "core/name.h"
#include "server/store/layout.h"
#include "server/store/notes.h"
#include "server/store/version_file.h"

namespace sparsewire {
namespace {

// New data is unlisted until its record is swapped, so it needs some grace whatever was asked for.
constexpr absl::Duration kShortestGrace = absl::Minutes(1);
constexpr absl::Duration kTimeToSwap = absl::Seconds(30);

// Anything else was put there by a person or by a later release. What an unfinished write has left
// is listed as DIRECTORY/PARTIAL_FILE or KEY/UPLOAD.
bool IsOurs(absl::string_view key) {
  const absl::string_view first = key.substr(0, key.find('/'));
  const absl::string_view last = key.substr(key.rfind('/') + 1);
  return IsVersionKey(first) || !SubjectOfNote(first).empty() || layout::IsPartial(last);
}

}  // namespace

Collector::Collector(Store& store, absl::Duration grace, std::function<absl::Time()> clock)
    : store_(store), grace_(std::max(grace, kShortestGrace)), clock_(std::move(clock)) {}

absl::Status Collector::Run(absl::FunctionRef<void(const Record&)> observe) {
  const std::lock_guard lock(mutex_);
  // A scan that fails leaves no clocks running. The store may be sitting on a swap that lists a
  // key, and carry it out when it wakes, however long that takes.
  const auto unlisted_before = std::exchange(unlisted_since_, {});
  const absl::Time began = clock_();
  ASSIGN_OR_RETURN(const std::vector<std::string> keys, store_.ListData());
  absl::flat_hash_set<std::string> unlisted(keys.begin(), keys.end());
  absl::flat_hash_set<std::string> versions;
  absl::Status unreadable;
  absl::Status status;
  RETURN_IF_ERROR(store_.ScanRecords("", "", [&](absl::string_view name, const auto& found) {
    const absl::StatusOr<TaggedRecord> read = DecodeFound(name, found);
    unreadable.Update(read.status());
    if (!read.ok()) return !absl::IsUnavailable(read.status());
    for (const StoredVersion& stored : read->record.versions) {
      unlisted.erase(stored.key);
      versions.insert(stored.version);
    }
    if (read->record.exists()) {
      observe(read->record);
    } else if (read->tag && IsTemporary(name)) {
      status.Update(store_.RemoveRecord(name, *read->tag));
    }
    return true;
  }));
  RETURN_IF_ERROR(unreadable);
  absl::erase_if(unlisted, [&](const std::string& key) {
    return !IsOurs(key) || versions.contains(SubjectOfNote(key));
  });
  const absl::Time ended = clock_();

  // Only the time from the end of one scan to the start of another counts: a slow scan may have
  // read a record long before it listed a key.
  for (const std::string& key : unlisted) {
    const auto seen = unlisted_before.find(key);
    const absl::Time since = seen == unlisted_before.end() ? ended : seen->second;
    unlisted_since_.emplace(key, since);
    if (began - since >= grace_) status.Update(store_.RemoveData(key));
  }
  return status;
}

absl::Status Collector::CheckStillSafe(absl::Time began) const {
  const absl::Duration age = clock_() - began;
  if (age <= grace_ - kTimeToSwap) return absl::OkStatus();
  return Error(reason::kStoreFailure, "writing to the store took ", absl::FormatDuration(age),
               ", but the grace period allows ", absl::FormatDuration(grace_ - kTimeToSwap));
}

}  // namespace sparsewire
