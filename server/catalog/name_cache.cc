#include "server/catalog/name_cache.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "server/catalog/transitions.h"

namespace sparsewire {
namespace {

// Whether it holds no version, awaits none, and has no damage to tell of.
bool IsVacant(const std::shared_ptr<VersionSlot>& slot) {
  return slot.use_count() == 1 && slot->Peek() == nullptr && !slot->damaged();
}

}  // namespace

VersionSlot* NameCache::Entry::FindSlot(absl::string_view version) const {
  const auto found = slots.find(version);
  return found == slots.end() ? nullptr : found->second.get();
}

VersionSlot* NameCache::Entry::SlotOf(const Reference& reference) const {
  const absl::StatusOr<const StoredVersion*> stored = Resolve(record, reference.version);
  return stored.ok() ? FindSlot((*stored)->version) : nullptr;
}

NameCache::Turn::Turn(NameCache& cache, absl::string_view name)
    : cache_(cache), entry_(cache.Enter(name)) {
  entry_.turn.lock();
}

NameCache::Turn::~Turn() {
  entry_.turn.unlock();
  const std::lock_guard lock(cache_.mutex_);
  cache_.Leave(entry_);
}

const Record& NameCache::Turn::record() const { return entry_.record; }

bool NameCache::Turn::Trusted() const {
  const std::lock_guard lock(cache_.mutex_);
  return entry_.freshness.Trusted(cache_.clock_());
}

void NameCache::Turn::Remember(Record record, absl::Time seen) {
  const std::lock_guard lock(cache_.mutex_);
  for (const StoredVersion& old : entry_.record.versions) {
    const bool replaced = old.version == entry_.record.current && old.version != record.current;
    const auto slot = entry_.slots.find(old.version);
    if (slot == entry_.slots.end()) continue;
    if (replaced || record.Find(old.version) == nullptr || IsVacant(slot->second)) {
      dropped_.push_back(std::move(entry_.slots.extract(slot).mapped()));
    }
  }
  entry_.record = std::move(record);
  entry_.freshness.Saw(seen);
}

void NameCache::Turn::Answer(const absl::Status& outcome) {
  const std::lock_guard lock(cache_.mutex_);
  entry_.freshness.Answer(absl::IsUnavailable(outcome), cache_.clock_());
  cache_.answered_.notify_all();
}

const VersionSlot* NameCache::Turn::FindSlot(absl::string_view version) const {
  return entry_.FindSlot(version);
}

std::shared_ptr<VersionSlot> NameCache::Turn::Slot(absl::string_view version) {
  if (const auto found = entry_.slots.find(version); found != entry_.slots.end()) {
    return found->second;
  }
  // Making a slot may wait for the budget, which Find must not.
  auto slot = std::make_shared<VersionSlot>(cache_.budget_);
  const std::lock_guard lock(cache_.mutex_);
  entry_.slots.emplace(version, slot);
  return slot;
}

MatrixHandle NameCache::Find(const Reference& reference) {
  const std::lock_guard lock(mutex_);
  Entry* entry = FindEntry(reference.name);
  VersionSlot* slot = entry == nullptr ? nullptr : entry->SlotOf(reference);
  MatrixHandle matrix = slot == nullptr ? nullptr : slot->Peek();
  if (matrix == nullptr) return nullptr;
  const absl::Time now = clock_();
  if (reread_ && entry->freshness.WantsRead(now)) Ask(*entry, now);
  slot->Touch();
  return MayServe(*entry, now) ? std::move(matrix) : nullptr;
}

MatrixHandle NameCache::Peek(const Reference& reference) const {
  const std::lock_guard lock(mutex_);
  const Entry* entry = FindEntry(reference.name);
  const VersionSlot* slot = entry == nullptr ? nullptr : entry->SlotOf(reference);
  return slot == nullptr ? nullptr : slot->Peek();
}

std::optional<Record> NameCache::Await(const Reference& reference, Read read) {
  if (!reread_ || Peek(reference) == nullptr) return std::nullopt;
  Entry& entry = Enter(reference.name);
  std::unique_lock lock(mutex_);
  const absl::Cleanup leave = [&] { Leave(entry); };
  const Freshness& freshness = entry.freshness;
  const int64_t awaited = freshness.answers() + (read == Read::kNew && freshness.asked() ? 2 : 1);
  absl::Time now = clock_();
  for (; freshness.answers() < awaited && !freshness.Excused(now); now = clock_()) {
    if (!freshness.asked()) Ask(entry, now);
    answered_.wait_for(lock,
                       absl::ToChronoMicroseconds(*freshness.asked() + Freshness::kPatience - now));
  }
  return MayServe(entry, now) ? std::optional(entry.record) : std::nullopt;
}

std::vector<std::string> NameCache::Names() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

NameCache::Entry& NameCache::Enter(absl::string_view name) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Entry>& entry = entries_[name];
  if (entry == nullptr) {
    entry = std::make_unique<Entry>();
    entry->record.name = std::string(name);
  }
  ++entry->users;
  return *entry;
}

void NameCache::Leave(Entry& entry) {
  if (--entry.users == 0 && entry.slots.empty()) entries_.erase(entries_.find(entry.record.name));
}

NameCache::Entry* NameCache::FindEntry(absl::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : found->second.get();
}

void NameCache::Ask(Entry& entry, absl::Time now) {
  reread_(entry.record.name);
  entry.freshness.Ask(now);
}

bool NameCache::MayServe(const Entry& entry, absl::Time now) {
  if (entry.freshness.Trusted(now)) return true;
  if (!entry.freshness.Excused(now)) return false;
  ++stale_reads_;
  return true;
}

}  // namespace sparsewire
