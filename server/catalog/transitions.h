// The rules of names, as pure functions of a record and the time.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "server/store/record.h"

namespace sparsewire {

// kGenerationMismatch unless `expected` is unset or right. A tombstone counts as generation 0.
absl::Status CheckGeneration(const Record& record, std::optional<int64_t> expected);

// The one version that starts with `pin`, or the current one if `pin` is empty. The result points
// into `record`.
absl::StatusOr<const StoredVersion*> Resolve(const Record& record, absl::string_view pin);

// Keeps `stored` and, unless `stage` is set, moves the name to it. A version that is kept already
// holds its place and its time of creation. The generation rises only if a version is added or the
// name moves; staging a version again just restarts its grace period.
Record AfterPut(Record record, const StoredVersion& stored, bool stage, absl::Time now);

// Moves the name to `version`, which it keeps.
Record AfterPromote(Record record, absl::string_view version, absl::Time now);

// Drops the versions that have been idle longest until `keep` are left, but never the current one,
// the last one, or one idle for no more than `grace`. The generation stays, so that housekeeping
// fails no one's conditional write.
Record AfterPrune(Record record, int keep, absl::Duration grace, absl::Time now);

// Whether the name is a temporary whose newest version is a day old.
bool IsExpired(const Record& record, absl::Time now);

// The tombstone, or kNameNotFound.
absl::StatusOr<Record> AfterDelete(const Record& record);

}  // namespace sparsewire
