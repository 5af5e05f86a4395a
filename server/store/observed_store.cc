#include "server/store/observed_store.h"

#include <utility>

#include "absl/time/clock.h"

namespace sparsewire {
namespace {

const absl::Status& StatusOf(const absl::Status& status) { return status; }
const absl::Status& StatusOf(const auto& result) { return result.status(); }

auto Tell(const StoreObserver& observer, auto operation) {
  const absl::Time began = absl::Now();
  auto result = operation();
  observer(StatusOf(result), absl::Now() - began);
  return result;
}

class ObservedStore : public Store {
 public:
  ObservedStore(std::unique_ptr<Store> store,
                const std::function<StoreObserver(const char*)>& observer_of)
      : store_(std::move(store)),
        read_record_(observer_of("read_record")),
        swap_record_(observer_of("swap_record")),
        remove_record_(observer_of("remove_record")),
        list_names_(observer_of("list_names")),
        write_data_(observer_of("write_data")),
        read_data_(observer_of("read_data")),
        find_data_(observer_of("find_data")),
        list_data_(observer_of("list_data")),
        remove_data_(observer_of("remove_data")) {}

  absl::Status CheckRoomForName(absl::string_view name) override {
    return store_->CheckRoomForName(name);
  }
  FoundRecord ReadRecord(absl::string_view name) override {
    return Tell(read_record_, [&] { return store_->ReadRecord(name); });
  }
  absl::StatusOr<bool> SwapRecord(absl::string_view name, const std::optional<std::string>& tag,
                                  absl::string_view text) override {
    return Tell(swap_record_, [&] { return store_->SwapRecord(name, tag, text); });
  }
  absl::Status RemoveRecord(absl::string_view name, absl::string_view tag) override {
    return Tell(remove_record_, [&] { return store_->RemoveRecord(name, tag); });
  }
  absl::Status ScanRecords(absl::string_view prefix, absl::string_view after,
                           RecordVisitor visit) override {
    return Tell(list_names_, [&] { return store_->ScanRecords(prefix, after, visit); });
  }
  absl::Status WriteData(absl::string_view key, const absl::Cord& bytes) override {
    return Tell(write_data_, [&] { return store_->WriteData(key, bytes); });
  }
  absl::StatusOr<Buffer> ReadData(absl::string_view key) override {
    return Tell(read_data_, [&] { return store_->ReadData(key); });
  }
  absl::StatusOr<std::optional<int64_t>> SizeOfData(absl::string_view key) override {
    return Tell(find_data_, [&] { return store_->SizeOfData(key); });
  }
  absl::StatusOr<Sizes> MeasureData() override {
    return Tell(list_data_, [&] { return store_->MeasureData(); });
  }
  absl::Status RemoveData(absl::string_view key) override {
    return Tell(remove_data_, [&] { return store_->RemoveData(key); });
  }

 private:
  const std::unique_ptr<Store> store_;
  const StoreObserver read_record_;
  const StoreObserver swap_record_;
  const StoreObserver remove_record_;
  const StoreObserver list_names_;
  const StoreObserver write_data_;
  const StoreObserver read_data_;
  const StoreObserver find_data_;
  const StoreObserver list_data_;
  const StoreObserver remove_data_;
};

}  // namespace

std::unique_ptr<Store> Observed(std::unique_ptr<Store> store,
                                const std::function<StoreObserver(const char*)>& observer_of) {
  return std::make_unique<ObservedStore>(std::move(store), observer_of);
}

}  // namespace sparsewire
