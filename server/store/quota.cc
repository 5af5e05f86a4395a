#include "server/store/quota.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "core/error.h"
#include "server/store/ledger.h"
#include "server/store/record.h"
#include "server/store/version_file.h"

namespace sparsewire {
namespace {

// A record that makes no sense still takes a name.
Ledger::Holding HoldingIn(absl::string_view name, absl::string_view text) {
  const absl::StatusOr<Record> record = DecodeRecord(name, text);
  if (!record.ok()) return 0;
  if (!record->exists()) return std::nullopt;
  int64_t bytes = 0;
  for (const StoredVersion& stored : record->versions) bytes += stored.stored_bytes;
  return bytes;
}

Ledger::Holding HoldingOf(absl::string_view name, const std::optional<Store::TaggedText>& record) {
  return record ? HoldingIn(name, record->text) : std::nullopt;
}

// Calls on one record take turns, so that a slow read cannot undo a later swap in the ledger.
class Turns {
 public:
  void Take(absl::string_view name) {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return busy_.insert(name).second; });
  }

  bool TakeIfFree(absl::string_view name) {
    const std::lock_guard lock(mutex_);
    return busy_.insert(name).second;
  }

  void End(absl::string_view name) {
    const std::lock_guard lock(mutex_);
    busy_.erase(name);
    ended_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable ended_;
  absl::flat_hash_set<absl::string_view> busy_;
};

class LimitedStore final : public Store {
 public:
  LimitedStore(std::unique_ptr<Store> store, Quota quota)
      : store_(std::move(store)), ledger_(quota) {}

  // Before any other call.
  absl::Status Count() {
    RETURN_IF_ERROR(MeasureData().status());
    return store_->ScanRecords("", "", [&](absl::string_view name, const FoundRecord& found) {
      // One unreadable file must not keep the server from starting. Collection will report it.
      if (found.ok()) ledger_.Set(name, HoldingOf(name, *found));
      return true;
    });
  }

  absl::Status CheckRoomForName(absl::string_view name) override {
    return ledger_.CheckRoomForName(name);
  }

  FoundRecord ReadRecord(absl::string_view name) override {
    turns_.Take(name);
    const absl::Cleanup end_turn = [&] { turns_.End(name); };
    ASSIGN_OR_RETURN(std::optional<TaggedText> record, store_->ReadRecord(name));
    ledger_.Set(name, HoldingOf(name, record));
    return record;
  }

  absl::StatusOr<bool> SwapRecord(absl::string_view name, const std::optional<std::string>& tag,
                                  absl::string_view text) override {
    // The reads of scans may take any time. The caller waits for them when it reads again.
    if (!turns_.TakeIfFree(name)) return false;
    const absl::Cleanup end_turn = [&] { turns_.End(name); };
    const Ledger::Holding wanted = HoldingIn(name, text);
    ASSIGN_OR_RETURN(const Ledger::Holding held, ledger_.Raise(name, wanted));
    // A swap that fails may have happened, so the larger holding stands until the next read.
    ASSIGN_OR_RETURN(const bool swapped, store_->SwapRecord(name, tag, text));
    ledger_.Set(name, swapped ? wanted : held);
    return swapped;
  }

  absl::Status RemoveRecord(absl::string_view name, absl::string_view tag) override {
    return store_->RemoveRecord(name, tag);
  }

  // A scan takes no turns, and what it finds may be older than the ledger. So where the two differ,
  // a read decides. If that fails, the next scan tries again.
  absl::Status ScanRecords(absl::string_view prefix, absl::string_view after,
                           RecordVisitor visit) override {
    absl::flat_hash_set<std::string> seen;
    bool wanted = true;
    RETURN_IF_ERROR(
        store_->ScanRecords(prefix, after, [&](absl::string_view name, const FoundRecord& found) {
          seen.emplace(name);
          if (found.ok() && !ledger_.Has(name, HoldingOf(name, *found))) {
            ReadRecord(name).IgnoreError();
          }
          return wanted = visit(name, found);
        }));
    if (!wanted) return absl::OkStatus();
    // Nothing else would read a record that has been removed by hand.
    for (const std::string& known : ledger_.Names(prefix, after)) {
      if (!seen.contains(known)) ReadRecord(known).IgnoreError();
    }
    return absl::OkStatus();
  }

  absl::Status WriteData(absl::string_view key, const absl::Cord& bytes) override {
    if (!IsVersionKey(key)) return store_->WriteData(key, bytes);
    const auto size = static_cast<int64_t>(bytes.size());
    RETURN_IF_ERROR(ledger_.BeginWrite(size));
    absl::Status status = CatchBadAlloc([&] { return store_->WriteData(key, bytes); });
    ledger_.EndWrite(size, status.ok());
    return status;
  }

  absl::StatusOr<Buffer> ReadData(absl::string_view key) override { return store_->ReadData(key); }

  absl::StatusOr<std::optional<int64_t>> SizeOfData(absl::string_view key) override {
    return store_->SizeOfData(key);
  }

  absl::StatusOr<Sizes> MeasureData() override {
    const int64_t written_before = ledger_.bytes_written();
    ASSIGN_OR_RETURN(Sizes sizes, store_->MeasureData());
    int64_t listed = 0;
    for (const auto& [key, bytes] : sizes) listed += IsVersionKey(key) ? bytes : 0;
    ledger_.SetDataBytes(listed, written_before);
    return sizes;
  }

  absl::Status RemoveData(absl::string_view key) override { return store_->RemoveData(key); }

 private:
  const std::unique_ptr<Store> store_;
  Ledger ledger_;
  Turns turns_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> WithQuota(std::unique_ptr<Store> store, Quota quota) {
  auto limited = std::make_unique<LimitedStore>(std::move(store), quota);
  RETURN_IF_ERROR(limited->Count());
  return limited;
}

}  // namespace sparsewire
