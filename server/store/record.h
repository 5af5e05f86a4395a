// What the store knows of a name, and how that is read and written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/canonical.h"
#include "server/store/store.h"

namespace sparsewire {

struct StoredVersion {
  std::string version;
  Outline outline;
  int64_t entries = 0;
  LabelOutline labels;
  int64_t stored_bytes = 0;
  absl::Time created;
  std::optional<absl::Time> idle_since;  // When it was replaced or staged. Unset while current.
  std::string key;                       // Where the store has its data.

  bool operator==(const StoredVersion&) const = default;
};

// A deleted name leaves a tombstone: a record without versions, whose generation the name goes on
// from if it is used again.
struct Record {
  std::string name;
  int64_t generation = 0;
  std::string current;                  // Empty while every version is staged.
  std::vector<StoredVersion> versions;  // Oldest first.

  bool exists() const { return !versions.empty(); }

  // Null unless exactly this version is kept.
  const StoredVersion* Find(absl::string_view version) const;

  bool operator==(const Record&) const = default;
};

struct TaggedRecord {
  Record record;
  std::optional<std::string> tag;  // For Store::SwapRecord.
};

// The record as JSON, with a checksum.
std::string EncodeRecord(const Record& record);

// A record that makes no sense, fails its checksum or is another name's is kStoreDamaged, and one
// of a later format kStoreTooNew.
absl::StatusOr<Record> DecodeRecord(absl::string_view name, absl::string_view text);

// A name that has never been used reads as a tombstone of generation 0.
absl::StatusOr<TaggedRecord> ReadRecord(Store& store, absl::string_view name);

// The same for what Store::ScanRecords has found.
absl::StatusOr<TaggedRecord> DecodeFound(absl::string_view name, const Store::FoundRecord& found);

// Visits the records of the names that exist, start with `prefix` and come after `after`, in byte
// order, until `visit` returns false. A damaged one is passed over, so that it hides no others; the
// collector reports it.
absl::Status ForEachRecord(Store& store, absl::string_view prefix, absl::string_view after,
                           absl::FunctionRef<bool(Record)> visit);

}  // namespace sparsewire
