#include "server/catalog/catalog.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/error.h"
#include "server/catalog/transitions.h"
#include "server/store/version_file.h"

namespace sparsewire {
namespace {

constexpr int kDefaultPageSize = 100;
constexpr int kLargestPageSize = 1000;

// Anyone can fill in a Reference, so it proves nothing until it has been parsed.
absl::StatusOr<Reference> Checked(const Reference& reference) {
  RETURN_IF_ERROR(CheckName(reference.name));
  return Reference::Parse(reference.ToString());
}

// Null unless the name keeps `version` and its data is not known to be damaged.
const StoredVersion* SoundCopy(const NameCache::Turn& turn, absl::string_view version) {
  const VersionSlot* slot = turn.FindSlot(version);
  return slot != nullptr && slot->damaged() ? nullptr : turn.record().Find(version);
}

}  // namespace

Catalog::Catalog(std::unique_ptr<Store> store, Options options)
    : store_(std::move(store)),
      options_(std::move(options)),
      collector_(*store_, options_.grace, options_.clock) {}

absl::StatusOr<Catalog::PutResult> Catalog::Put(absl::string_view name, Canonical array,
                                                const PutOptions& options, EarlyHash* early) {
  RETURN_IF_ERROR(CheckName(name));
  std::string version = early != nullptr ? early->Finish(array) : VersionOf(array);
  const MatrixHandle matrix = MakeHandle(std::move(version), std::move(array));
  ASSIGN_OR_RETURN(std::optional<PutResult> result, Commit(name, matrix, std::nullopt, options));
  if (!result) {
    // The long write holds no turn, so the name goes on serving.
    ASSIGN_OR_RETURN(const StoredVersion written,
                     WriteVersion(*store_, matrix->array(), matrix->version(), options_.clock()));
    ASSIGN_OR_RETURN(result, Commit(name, matrix, written, options));
  }
  return *std::move(result);
}

MatrixHandle Catalog::Find(const Reference& reference) {
  return cache_.Find(reference, options_.clock());
}

absl::StatusOr<MatrixHandle> Catalog::Open(const Reference& reference) {
  if (MatrixHandle matrix = Find(reference)) return matrix;
  ASSIGN_OR_RETURN(const Reference checked, Checked(reference));
  StoredVersion stored;
  std::shared_ptr<VersionSlot> slot;
  {
    Turn turn(cache_, checked.name);
    // Only the store may say "not found": another server may just have put it.
    if (!turn.Trusted(options_.clock()) || !Resolve(turn.record(), checked.version).ok()) {
      RETURN_IF_ERROR(Refresh(turn).status());
    }
    ASSIGN_OR_RETURN(const StoredVersion* resolved, Resolve(turn.record(), checked.version));
    stored = *resolved;
    slot = turn.Slot(stored.version);
  }
  return slot->Load([&]() -> absl::StatusOr<MatrixHandle> {
    absl::StatusOr<Canonical> array = ReadVersion(*store_, stored);
    const Reference pin{checked.name, stored.version.substr(0, kShortVersionDigits)};
    RETURN_IF_ERROR(Prefixed(absl::StrCat("cannot load ", pin.ToString(), ": "), array.status()));
    return MakeHandle(stored.version, *std::move(array));
  });
}

absl::StatusOr<Catalog::Description> Catalog::Describe(const Reference& reference) {
  ASSIGN_OR_RETURN(Reference checked, Checked(reference));
  Turn turn(cache_, checked.name);
  RETURN_IF_ERROR(Refresh(turn).status());
  const Record& record = turn.record();
  if (!checked.pinned() && record.exists() && record.current.empty()) {
    checked.version = record.versions.back().version;
  }
  ASSIGN_OR_RETURN(const StoredVersion* stored, Resolve(record, checked.version));
  const VersionSlot* slot = turn.FindSlot(stored->version);
  return Description{record, *stored, slot == nullptr ? nullptr : slot->Peek()};
}

absl::StatusOr<Catalog::Page> Catalog::List(absl::string_view prefix, absl::string_view token,
                                            int size) {
  if (size < 0) {
    return Error(reason::kInvalidField, "page_size is ", size, ", but it cannot be negative");
  }
  if (!token.empty() && !CheckName(token).ok()) {
    return Error(reason::kInvalidField, "page_token ", Quoted(token), " did not come from a List");
  }
  size = size == 0 ? kDefaultPageSize : std::min(size, kLargestPageSize);
  Page page;
  RETURN_IF_ERROR(ForEachRecord(*store_, prefix, token, [&](Record record) {
    if (std::ssize(page.records) == size) {
      page.next_token = page.records.back().name;
      return false;
    }
    page.records.push_back(std::move(record));
    return true;
  }));
  return page;
}

absl::StatusOr<Record> Catalog::Promote(const Reference& reference,
                                        std::optional<int64_t> if_generation) {
  ASSIGN_OR_RETURN(const Reference checked, Checked(reference));
  if (!checked.pinned()) {
    return Error(reason::kInvalidName, "name ", Quoted(checked.name),
                 " must say which version to promote, as name@version");
  }
  const auto promote = [&](const Record& record) -> Change {
    ASSIGN_OR_RETURN(const StoredVersion* stored, Resolve(record, checked.version));
    return AfterPromote(record, stored->version, options_.clock());
  };
  Turn turn(cache_, checked.name);
  RETURN_IF_ERROR(Update(turn, if_generation, promote).status());
  return turn.record();
}

absl::Status Catalog::Delete(absl::string_view name, std::optional<int64_t> if_generation) {
  RETURN_IF_ERROR(CheckName(name));
  Turn turn(cache_, name);
  return Update(turn, if_generation, AfterDelete).status();
}

absl::Status Catalog::Collect() {
  const std::vector<std::string> cached = cache_.Names();
  absl::flat_hash_set<std::string> names(cached.begin(), cached.end());
  absl::Status status = collector_.Run([&](const Record& record) {
    if (Pruned(record, options_.clock()) != record) names.insert(record.name);
  });
  for (const std::string& name : names) status.Update(Prune(name));
  return status;
}

absl::StatusOr<std::optional<std::string>> Catalog::Refresh(Turn& turn) {
  const absl::Time began = options_.clock();
  ASSIGN_OR_RETURN(TaggedRecord read, ReadRecord(*store_, turn.record().name));
  turn.Remember(std::move(read.record), began);
  return std::move(read.tag);
}

absl::StatusOr<bool> Catalog::Update(Turn& turn, std::optional<int64_t> if_generation,
                                     absl::FunctionRef<Change(const Record&)> change) {
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<std::string> tag, Refresh(turn));
    RETURN_IF_ERROR(CheckGeneration(turn.record(), if_generation));
    ASSIGN_OR_RETURN(std::optional<Record> next, change(turn.record()));
    if (!next) return false;
    // Even an equal record is written: the one just read may come from a swap that failed before
    // it was durable, which this call is repeating.
    const absl::Time began = options_.clock();
    ASSIGN_OR_RETURN(const bool swapped, store_->SwapRecord(next->name, tag, EncodeRecord(*next)));
    if (swapped) {
      turn.Remember(*std::move(next), began);
      return true;
    }
  }
}

absl::StatusOr<std::optional<Catalog::PutResult>> Catalog::Commit(
    absl::string_view name, const MatrixHandle& matrix, const std::optional<StoredVersion>& written,
    const PutOptions& options) {
  Turn turn(cache_, name);
  const auto put = [&](const Record& record) -> Change {
    const StoredVersion* stored = SoundCopy(turn, matrix->version());
    if (stored == nullptr) {
      if (!written) return std::nullopt;
      RETURN_IF_ERROR(collector_.CheckStillSafe(written->created));
      stored = &*written;
    }
    // Pruning as of the same instant spares the version that is being put, even with no grace.
    const absl::Time now = options_.clock();
    return Pruned(AfterPut(record, *stored, options.stage, now), now);
  };
  ASSIGN_OR_RETURN(const bool committed, Update(turn, options.if_generation, put));
  if (!committed) return std::nullopt;
  return PutResult{*turn.record().Find(matrix->version()), turn.record().generation,
                   turn.Slot(matrix->version())->Fill(matrix)};
}

absl::Status Catalog::Prune(absl::string_view name) {
  const auto prune = [&](const Record& record) -> Change {
    Record pruned = Pruned(record, options_.clock());
    if (pruned == record) return std::nullopt;
    return pruned;
  };
  Turn turn(cache_, name);
  return Update(turn, std::nullopt, prune).status();
}

Record Catalog::Pruned(Record record, absl::Time now) const {
  return AfterPrune(std::move(record), options_.keep_versions, options_.grace, now);
}

MatrixHandle Catalog::MakeHandle(std::string version, Canonical array) const {
  return std::make_shared<LoadedVersion>(std::move(version), std::move(array), options_.planning);
}

}  // namespace sparsewire
