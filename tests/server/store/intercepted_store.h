#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <utility>

#include "core/error.h"
#include "server/store/store.h"
#include "tests/server/store/list_names.h"

namespace sparsewire {

// Runs a test's code around each call to a store, to count, stall or fail it. A hook gets the name
// of the method. Set hooks only while no other thread is calling.
class InterceptedStore : public Store {
 public:
  using Hook = std::function<absl::Status(absl::string_view method)>;

  explicit InterceptedStore(std::unique_ptr<Store> store) : store_(std::move(store)) {}

  void Wrap(std::unique_ptr<Store> store) { store_ = std::move(store); }

  Hook before;  // An error here means that the call never happened.
  Hook after;   // An error here means that it happened, but its answer was lost.

  absl::Status CheckRoomForName(absl::string_view name) override {
    return store_->CheckRoomForName(name);
  }
  absl::StatusOr<std::optional<TaggedText>> ReadRecord(absl::string_view name) override {
    return Call("ReadRecord", &Store::ReadRecord, name);
  }
  absl::StatusOr<bool> SwapRecord(absl::string_view name, const std::optional<std::string>& tag,
                                  absl::string_view text) override {
    return Call("SwapRecord", &Store::SwapRecord, name, tag, text);
  }
  absl::Status RemoveRecord(absl::string_view name, absl::string_view tag) override {
    return Call("RemoveRecord", &Store::RemoveRecord, name, tag);
  }
  // Hooks see a scan as a listing, and then a ReadRecord of each name.
  absl::Status ScanRecords(absl::string_view prefix, absl::string_view last,
                           RecordVisitor visit) override {
    if (!before && !after) return store_->ScanRecords(prefix, last, visit);
    if (before) RETURN_IF_ERROR(before("ScanRecords"));
    const auto names = ListNames(*store_, prefix, last);
    if (after) RETURN_IF_ERROR(after("ScanRecords"));
    RETURN_IF_ERROR(names.status());
    for (const std::string& name : *names) {
      if (!visit(name, ReadRecord(name))) break;
    }
    return absl::OkStatus();
  }
  absl::Status WriteData(absl::string_view key, const absl::Cord& bytes) override {
    return Call("WriteData", &Store::WriteData, key, bytes);
  }
  absl::StatusOr<Buffer> ReadData(absl::string_view key) override {
    return Call("ReadData", &Store::ReadData, key);
  }
  absl::StatusOr<std::optional<int64_t>> SizeOfData(absl::string_view key) override {
    return Call("SizeOfData", &Store::SizeOfData, key);
  }
  absl::StatusOr<Sizes> MeasureData() override { return Call("MeasureData", &Store::MeasureData); }
  absl::Status RemoveData(absl::string_view key) override {
    return Call("RemoveData", &Store::RemoveData, key);
  }

 private:
  template <typename Result, typename... Parameters>
  Result Call(absl::string_view name, Result (Store::*method)(Parameters...),
              const auto&... arguments) {
    if (before) RETURN_IF_ERROR(before(name));
    Result result = std::invoke(method, store_, arguments...);
    if (after) RETURN_IF_ERROR(after(name));
    return result;
  }

  std::unique_ptr<Store> store_;
};

// A hook that runs `action` at every call of one method.
inline InterceptedStore::Hook At(absl::string_view method, std::function<void()> action) {
  return [method, action = std::move(action)](absl::string_view called) {
    if (called == method) action();
    return absl::OkStatus();
  };
}

// A hook that runs `action` at the next call of one method only.
inline InterceptedStore::Hook AtNext(absl::string_view method, std::function<void()> action) {
  auto done = std::make_shared<std::atomic<bool>>(false);
  return At(method, [done, action = std::move(action)] {
    if (!done->exchange(true)) action();
  });
}

// A hook that fails every call of one method.
inline InterceptedStore::Hook Failing(absl::string_view method) {
  return [method](absl::string_view called) {
    return called == method ? Error(reason::kStoreFailure, "injected") : absl::OkStatus();
  };
}

}  // namespace sparsewire
