#include "server/catalog/transitions.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "core/error.h"
#include "core/name.h"

namespace sparsewire {
namespace {

absl::Status CheckExists(const Record& record) {
  if (record.exists()) return absl::OkStatus();
  return Error(reason::kNameNotFound, "no matrix is named ", Quoted(record.name));
}

absl::StatusOr<const StoredVersion*> ResolvePin(const Record& record, absl::string_view pin) {
  const auto matches = [&](const StoredVersion& stored) {
    return pin.size() >= kShortVersionDigits && absl::StartsWith(stored.version, pin);
  };
  const auto found = std::ranges::find_if(record.versions, matches);
  if (found == record.versions.end()) {
    return Error(reason::kVersionNotFound, Quoted(record.name), " keeps no version ", Quoted(pin));
  }
  if (std::any_of(found + 1, record.versions.end(), matches)) {
    return Error(reason::kInvalidName, "several versions of ", Quoted(record.name), " start with ",
                 Quoted(pin), "; give more digits");
  }
  return &*found;
}

// Returns whether the name pointed elsewhere.
bool MoveName(Record& record, absl::string_view version, absl::Time now) {
  for (StoredVersion& stored : record.versions) {
    if (stored.version == record.current) stored.idle_since = now;
    if (stored.version == version) stored.idle_since.reset();
  }
  return std::exchange(record.current, std::string(version)) != version;
}

}  // namespace

absl::Status CheckGeneration(const Record& record, std::optional<int64_t> expected) {
  if (!expected || *expected == (record.exists() ? record.generation : 0)) return absl::OkStatus();
  return Error(
      reason::kGenerationMismatch, "if_generation is ", *expected, ", but ", Quoted(record.name),
      record.exists() ? absl::StrCat(" has generation ", record.generation) : " does not exist");
}

absl::StatusOr<const StoredVersion*> Resolve(const Record& record, absl::string_view pin) {
  RETURN_IF_ERROR(CheckExists(record));
  if (!pin.empty()) return ResolvePin(record, pin);
  if (!record.current.empty()) return record.Find(record.current);
  const Reference newest{record.name,
                         record.versions.back().version.substr(0, kShortVersionDigits)};
  return Error(reason::kVersionNotFound, Quoted(record.name),
               " has only staged versions; promote one, such as ", newest.ToString());
}

Record AfterPut(Record record, const StoredVersion& stored, bool stage, absl::Time now) {
  auto kept = std::ranges::find(record.versions, stored.version, &StoredVersion::version);
  const bool added = kept == record.versions.end();
  if (added) kept = record.versions.insert(kept, stored);
  kept->key = stored.key;
  kept->stored_bytes = stored.stored_bytes;
  if (kept->version != record.current) kept->idle_since = now;
  const bool moved = !stage && MoveName(record, stored.version, now);
  if (added || moved) ++record.generation;
  return record;
}

Record AfterPromote(Record record, absl::string_view version, absl::Time now) {
  if (MoveName(record, version, now)) ++record.generation;
  return record;
}

Record AfterPrune(Record record, int keep, absl::Duration grace, absl::Time now) {
  const auto idle_since = [](const StoredVersion& stored) {
    return stored.idle_since.value_or(absl::InfiniteFuture());
  };
  while (std::ssize(record.versions) > std::max(keep, 1)) {
    const auto idlest = std::ranges::min_element(record.versions, {}, idle_since);
    if (now - idle_since(*idlest) <= grace) break;
    record.versions.erase(idlest);
  }
  return record;
}

bool IsExpired(const Record& record, absl::Time now) {
  return record.exists() && IsTemporary(record.name) &&
         now - record.versions.back().created >= absl::Hours(24);
}

absl::StatusOr<Record> AfterDelete(const Record& record) {
  RETURN_IF_ERROR(CheckExists(record));
  return Record{.name = record.name, .generation = record.generation + 1};
}

}  // namespace sparsewire
