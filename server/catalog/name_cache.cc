#include "server/catalog/name_cache.h"

#include <utility>

#include "server/catalog/transitions.h"

namespace sparsewire {
namespace {

// How long a change by another server on the same store may go unnoticed.
constexpr absl::Duration kTrustedFor = absl::Seconds(1);

// Whether it holds no version, awaits none, and has no damage to tell of.
bool IsVacant(const std::shared_ptr<VersionSlot>& slot) {
  return slot.use_count() == 1 && slot->Peek() == nullptr && !slot->damaged();
}

}  // namespace

bool NameCache::Entry::Trusted(absl::Time now) const {
  // A clock that is set back must not stretch the trust.
  return seen <= now && now < seen + kTrustedFor;
}

VersionSlot* NameCache::Entry::FindSlot(absl::string_view version) const {
  const auto found = slots.find(version);
  return found == slots.end() ? nullptr : found->second.get();
}

NameCache::Turn::Turn(NameCache& cache, absl::string_view name)
    : cache_(cache), entry_(cache.Enter(name)) {
  entry_.turn.lock();
}

NameCache::Turn::~Turn() {
  entry_.turn.unlock();
  cache_.Leave(entry_);
}

const Record& NameCache::Turn::record() const { return entry_.record; }

bool NameCache::Turn::Trusted(absl::Time now) const { return entry_.Trusted(now); }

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
  entry_.seen = seen;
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

MatrixHandle NameCache::Find(const Reference& reference, absl::Time now) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(reference.name);
  if (found == entries_.end() || !found->second->Trusted(now)) return nullptr;
  const Entry& entry = *found->second;
  const absl::StatusOr<const StoredVersion*> stored = Resolve(entry.record, reference.version);
  VersionSlot* slot = stored.ok() ? entry.FindSlot((*stored)->version) : nullptr;
  if (slot == nullptr) return nullptr;
  slot->Touch();
  return slot->Peek();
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
  ++entry->turns;
  return *entry;
}

void NameCache::Leave(Entry& entry) {
  const std::lock_guard lock(mutex_);
  if (--entry.turns == 0 && entry.slots.empty()) entries_.erase(entries_.find(entry.record.name));
}

}  // namespace sparsewire
