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

int64_t EntriesToKeep(const Array& outlined) {
  if (outlined.format == Format::kDense) return Outline::Of(outlined).size();
  if (IsGrouped(outlined.format)) {
    Grouping plain = GroupingOf(outlined);
    plain.layout = GroupLayout::kPlain;
    return plain.value_count();
  }
  if (outlined.padded || !outlined.entries.empty()) return 0;
  const int64_t copies = outlined.batch_stride == 0 ? outlined.items() : 1;
  return SaturatingProduct(outlined.values.size(), copies);
}

int64_t BytesToLoad(const Canonical& array) {
  return LoadedVersion::BytesToLoad(array.outline(), array.entries(), array.labels().outline());
}

int64_t BytesToLoad(const StoredVersion& stored) {
  return LoadedVersion::BytesToLoad(stored.outline, stored.entries, stored.labels);
}

}  // namespace

Catalog::Catalog(std::unique_ptr<Store> store, Options options)
    : store_(std::move(store)),
      options_(std::move(options)),
      collector_(*store_, options_.grace, options_.clock),
      budget_(std::make_shared<CacheBudget>(options_.cache_bytes)),
      cache_(*budget_, options_.clock, Rereader()) {}

absl::Status Catalog::CheckFits(const Array& outlined) const {
  Outline outline = Outline::Of(outlined);
  outline.format = KeptFormat(outline.format);
  return budget_->CheckFits(
      LoadedVersion::BytesToLoad(outline, EntriesToKeep(outlined), LabelOutline::Of(outlined)));
}

absl::StatusOr<Catalog::PutResult> Catalog::Put(absl::string_view name, Canonical array,
                                                const PutOptions& options, EarlyHash* early) {
  RETURN_IF_ERROR(CheckName(name));
  RETURN_IF_ERROR(budget_->CheckFits(BytesToLoad(array)));
  std::string version = early != nullptr ? early->Finish(array) : VersionOf(array);
  const MatrixHandle matrix = MakeHandle(std::move(version), std::move(array));
  ASSIGN_OR_RETURN(const std::optional<StoredVersion> kept,
                   KeptCopy(name, matrix->version(), options.if_generation));
  // Neither the look at the file nor the long write holds a turn, so the name goes on serving.
  std::optional<PutResult> result;
  NewCopy copy;
  if (kept) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> bytes, store_->SizeOfData(kept->key));
    if (bytes == kept->stored_bytes) {
      ASSIGN_OR_RETURN(result, Commit(name, matrix, nullptr, options));
    } else {
      copy.broken_key = kept->key;
    }
  }
  if (!result) {
    RETURN_IF_ERROR(store_->CheckRoomForName(name));
    ASSIGN_OR_RETURN(copy.written,
                     WriteVersion(*store_, matrix->array(), matrix->version(), options_.clock()));
    ASSIGN_OR_RETURN(result, Commit(name, matrix, &copy, options));
  }
  return *std::move(result);
}

MatrixHandle Catalog::Find(const Reference& reference) { return cache_.Find(reference); }

absl::StatusOr<MatrixHandle> Catalog::Open(const Reference& reference, int64_t held_bytes) {
  if (MatrixHandle matrix = Find(reference)) return matrix;
  ASSIGN_OR_RETURN(const Reference checked, Checked(reference));
  if (cache_.Await(checked, NameCache::Read::kUnderWay)) {
    if (MatrixHandle matrix = cache_.Peek(checked)) return matrix;
  }
  StoredVersion stored;
  std::shared_ptr<VersionSlot> slot;
  {
    Turn turn(cache_, checked.name);
    // Only the store may say "not found": another server may just have put it.
    if (!turn.Trusted() || !Resolve(turn.record(), checked.version).ok()) {
      RETURN_IF_ERROR(Refresh(turn).status());
    }
    ASSIGN_OR_RETURN(const StoredVersion* resolved, Resolve(turn.record(), checked.version));
    stored = *resolved;
    slot = turn.Slot(stored.version);
  }
  absl::StatusOr<MatrixHandle> matrix = slot->Load([&] { return Load(stored); });
  const Reference pin{checked.name, stored.version.substr(0, kShortVersionDigits)};
  if (RetryHintOf(matrix.status())) {
    const int64_t together = held_bytes + BytesToLoad(stored);
    if (together > options_.cache_bytes) {
      matrix = Error(reason::kTooLarge, "the call's versions take ", together,
                     " bytes of host memory together, but the server's cache holds ",
                     options_.cache_bytes);
    }
  }
  RETURN_IF_ERROR(Prefixed(absl::StrCat("cannot load ", pin.ToString(), ": "), matrix.status()));
  return matrix;
}

absl::StatusOr<Catalog::Description> Catalog::Describe(const Reference& reference) {
  ASSIGN_OR_RETURN(Reference checked, Checked(reference));
  ASSIGN_OR_RETURN(const Record record, LatestRecord(checked));
  if (!checked.pinned() && record.exists() && record.current.empty()) {
    checked.version = record.versions.back().version;
  }
  ASSIGN_OR_RETURN(const StoredVersion* stored, Resolve(record, checked.version));
  return Description{record, *stored, cache_.Peek({record.name, stored->version})};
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
    if (Tidied(record) != record) names.insert(record.name);
  });
  for (const std::string& name : names) status.Update(Tidy(name));
  return status;
}

absl::StatusOr<std::optional<std::string>> Catalog::Refresh(Turn& turn) {
  const absl::Time began = options_.clock();
  ASSIGN_OR_RETURN(TaggedRecord read, ReadRecord(*store_, turn.record().name));
  turn.Remember(std::move(read.record), began);
  return std::move(read.tag);
}

NameCache::Reread Catalog::Rereader() {
  if (!options_.in_background) return nullptr;
  return [this](const std::string& name) {
    options_.in_background([this, name] {
      Turn turn(cache_, name);
      turn.Answer(CatchBadAlloc([&] { return Refresh(turn).status(); }));
    });
  };
}

absl::StatusOr<Record> Catalog::LatestRecord(const Reference& reference) {
  if (std::optional<Record> record = cache_.Await(reference, NameCache::Read::kNew)) {
    return *std::move(record);
  }
  Turn turn(cache_, reference.name);
  RETURN_IF_ERROR(Refresh(turn).status());
  return turn.record();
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

absl::StatusOr<std::optional<StoredVersion>> Catalog::KeptCopy(
    absl::string_view name, absl::string_view version, std::optional<int64_t> if_generation) {
  Turn turn(cache_, name);
  RETURN_IF_ERROR(Refresh(turn).status());
  RETURN_IF_ERROR(CheckGeneration(turn.record(), if_generation));
  const StoredVersion* stored = SoundCopy(turn, version);
  if (stored == nullptr) return std::nullopt;
  return *stored;
}

absl::StatusOr<std::optional<Catalog::PutResult>> Catalog::Commit(absl::string_view name,
                                                                  const MatrixHandle& matrix,
                                                                  const NewCopy* copy,
                                                                  const PutOptions& options) {
  Turn turn(cache_, name);
  const auto put = [&](const Record& record) -> Change {
    const StoredVersion* stored = SoundCopy(turn, matrix->version());
    if (copy != nullptr && (stored == nullptr || stored->key == copy->broken_key)) {
      RETURN_IF_ERROR(collector_.CheckStillSafe(copy->written.created));
      stored = &copy->written;
    }
    if (stored == nullptr) return std::nullopt;
    // Pruning as of the same instant spares the version that is being put, even with no grace.
    const absl::Time now = options_.clock();
    return Pruned(AfterPut(record, *stored, options.stage, now), now);
  };
  ASSIGN_OR_RETURN(const bool committed, Update(turn, options.if_generation, put));
  if (!committed) return std::nullopt;
  return PutResult{*turn.record().Find(matrix->version()), turn.record().generation,
                   Cache(turn, matrix)};
}

MatrixHandle Catalog::Cache(Turn& turn, const MatrixHandle& matrix) {
  const auto cache = [&]() -> absl::StatusOr<MatrixHandle> {
    const std::shared_ptr<VersionSlot> slot = turn.Slot(matrix->version());
    slot->NoteMended();
    slot->Touch();
    if (MatrixHandle loaded = slot->Peek()) return loaded;
    const int64_t bytes = BytesToLoad(matrix->array());
    if (bytes > options_.cache_bytes - cached_bytes()) turn.FreeDropped();
    ASSIGN_OR_RETURN(ByteBudget::Reservation room, budget_->Reserve(bytes));
    matrix->CountIn(budget_, std::move(room));
    return slot->Fill(matrix);
  };
  return CatchBadAlloc(cache).value_or(matrix);
}

absl::StatusOr<MatrixHandle> Catalog::Load(const StoredVersion& stored) {
  ASSIGN_OR_RETURN(ByteBudget::Reservation room, budget_->Reserve(BytesToLoad(stored)));
  ASSIGN_OR_RETURN(Canonical array, ReadVersion(*store_, stored));
  MatrixHandle matrix = MakeHandle(stored.version, std::move(array));
  matrix->CountIn(budget_, std::move(room));
  return matrix;
}

absl::Status Catalog::Tidy(absl::string_view name) {
  const auto tidy = [&](const Record& record) -> Change {
    Record tidied = Tidied(record);
    if (tidied == record) return std::nullopt;
    return tidied;
  };
  Turn turn(cache_, name);
  return Update(turn, std::nullopt, tidy).status();
}

Record Catalog::Tidied(const Record& record) const {
  const absl::Time now = options_.clock();
  return IsExpired(record, now) ? *AfterDelete(record) : Pruned(record, now);
}

Record Catalog::Pruned(Record record, absl::Time now) const {
  return AfterPrune(std::move(record), options_.keep_versions, options_.grace, now);
}

MatrixHandle Catalog::MakeHandle(std::string version, Canonical array) const {
  return std::make_shared<LoadedVersion>(std::move(version), std::move(array), options_.planning);
}

}  // namespace sparsewire
