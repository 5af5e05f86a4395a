#include "server/catalog/name_cache.h"

#include <utility>

#include "server/catalog/transitions.h"

namespace sparsewire {
namespace {

// How long a change by another server on the same store may go unnoticed.
constexpr absl::Duration kTrustedFor = absl::Seconds(1);

}  // namespace

bool NameCache::Entry::Trusted(absl::Time now) const {
  // A clock that is set back must not stretch the trust.
  return seen <= now && now < seen + kTrustedFor;
}

const VersionSlot* NameCache::Entry::FindSlot(absl::string_view version) const {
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
    if (!replaced && record.Find(old.version) != nullptr) continue;
    if (auto slot = entry_.slots.extract(old.version)) dropped_.push_back(std::move(slot.mapped()));
  }
  entry_.record = std::move(record);
  entry_.seen = seen;
}

const VersionSlot* NameCache::Turn::FindSlot(absl::string_view version) const {
  return entry_.FindSlot(version);
}

std::shared_ptr<VersionSlot> NameCache::Turn::Slot(absl::string_view version) {
  const std::lock_guard lock(cache_.mutex_);
  std::shared_ptr<VersionSlot>& slot = entry_.slots[version];
  if (slot == nullptr) slot = std::make_shared<VersionSlot>();
  return slot;
}

MatrixHandle NameCache::Find(const Reference& reference, absl::Time now) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(reference.name);
  if (found == entries_.end() || !found->second->Trusted(now)) return nullptr;
  const Entry& entry = *found->second;
  const absl::StatusOr<const StoredVersion*> stored = Resolve(entry.record, reference.version);
  const VersionSlot* slot = stored.ok() ? entry.FindSlot((*stored)->version) : nullptr;
  return slot == nullptr ? nullptr : slot->Peek();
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
