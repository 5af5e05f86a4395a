#include "server/store/s3/record_cache.h"

#include "core/sizes.h"

namespace sparsewire::s3 {
namespace {

constexpr int64_t kMostBytes = 256 * kMiB;

}  // namespace

std::optional<Store::TaggedText> RecordCache::Find(absl::string_view name, absl::string_view tag) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.record.tag != tag) return std::nullopt;
  found->second.used = mark_;
  return found->second.record;
}

void RecordCache::Keep(absl::string_view name, const Store::TaggedText& record) {
  const std::lock_guard lock(mutex_);
  if (const auto old = entries_.extract(name)) bytes_ -= std::ssize(old.mapped().record.text);
  if (bytes_ + std::ssize(record.text) > kMostBytes) return;
  entries_.emplace(name, Entry{record, mark_});
  bytes_ += std::ssize(record.text);
}

int64_t RecordCache::Mark() {
  const std::lock_guard lock(mutex_);
  return ++mark_;
}

void RecordCache::DropUnusedSince(int64_t mark) {
  const std::lock_guard lock(mutex_);
  absl::erase_if(entries_, [&](const auto& named) {
    const bool unused = named.second.used < mark;
    if (unused) bytes_ -= std::ssize(named.second.record.text);
    return unused;
  });
}

}  // namespace sparsewire::s3
