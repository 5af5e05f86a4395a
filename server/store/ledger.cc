#include "server/store/ledger.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {

absl::Status Ledger::CheckRoomForName(absl::string_view name) const {
  const std::lock_guard lock(mutex_);
  return HoldingOf(name) ? absl::OkStatus() : CheckOneMoreName(name);
}

absl::StatusOr<Ledger::Holding> Ledger::Raise(absl::string_view name, Holding wanted) {
  const std::lock_guard lock(mutex_);
  const Holding held = HoldingOf(name);
  if (wanted <= held) return held;
  if (!held) RETURN_IF_ERROR(CheckOneMoreName(name));
  RETURN_IF_ERROR(CheckMoreBytes(kept_, *wanted - held.value_or(0)));
  Enter(name, wanted);
  return held;
}

void Ledger::Set(absl::string_view name, Holding holding) {
  const std::lock_guard lock(mutex_);
  Enter(name, holding);
}

bool Ledger::Has(absl::string_view name, Holding holding) const {
  const std::lock_guard lock(mutex_);
  return HoldingOf(name) == holding;
}

std::vector<std::string> Ledger::Names(absl::string_view prefix, absl::string_view after) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  for (auto next = after < prefix ? holdings_.lower_bound(prefix) : holdings_.upper_bound(after);
       next != holdings_.end() && absl::StartsWith(next->first, prefix); ++next) {
    names.push_back(next->first);
  }
  return names;
}

absl::Status Ledger::BeginWrite(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (quota_.bytes > 0 && bytes > quota_.bytes) {
    return Error(reason::kTooLarge, "the version takes ", bytes,
                 " bytes, but the whole store may keep ", quota_.bytes);
  }
  RETURN_IF_ERROR(CheckMoreBytes(kept_ + writing_, bytes));
  if (quota_.bytes > 0 && data_ + writing_ + bytes > SaturatingProduct(quota_.bytes, 2)) {
    return Error(reason::kStoreFull, "the version takes ", bytes, " bytes, but ", data_ - kept_,
                 " bytes of deleted and pruned versions still wait out the grace period, and with "
                 "those the store may hold twice its limit of ",
                 quota_.bytes, "; try again once they have been collected");
  }
  writing_ += bytes;
  return absl::OkStatus();
}

void Ledger::EndWrite(int64_t bytes, bool written) {
  const std::lock_guard lock(mutex_);
  writing_ -= bytes;
  if (!written) return;
  data_ += bytes;
  written_ += bytes;
}

int64_t Ledger::bytes_written() const {
  const std::lock_guard lock(mutex_);
  return written_;
}

void Ledger::SetDataBytes(int64_t listed, int64_t written_before) {
  const std::lock_guard lock(mutex_);
  data_ = listed + (written_ - written_before);
}

Ledger::Holding Ledger::HoldingOf(absl::string_view name) const {
  const auto found = holdings_.find(name);
  return found == holdings_.end() ? Holding() : found->second;
}

void Ledger::Enter(absl::string_view name, Holding holding) {
  kept_ += holding.value_or(0) - HoldingOf(name).value_or(0);
  if (holding) {
    holdings_[std::string(name)] = *holding;
  } else {
    holdings_.erase(std::string(name));
  }
}

absl::Status Ledger::CheckOneMoreName(absl::string_view name) const {
  if (std::ssize(holdings_) < quota_.names) return absl::OkStatus();
  return Error(reason::kStoreFull, Quoted(name), " would be a new name, but the store has ",
               holdings_.size(), " and may have ", quota_.names,
               "; deleting a name makes room at once");
}

absl::Status Ledger::CheckMoreBytes(int64_t used, int64_t more) const {
  if (quota_.bytes == 0 || used + more <= quota_.bytes) return absl::OkStatus();
  return Error(reason::kStoreFull, "the store needs room for ", more, " more bytes, but keeps ",
               used, " of at most ", quota_.bytes,
               "; deleting a name makes room at once, while a replaced version counts until it is "
               "pruned, which waits until its name has more than --keep-versions");
}

}  // namespace sparsewire
