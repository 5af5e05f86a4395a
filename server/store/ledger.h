#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/store/quota.h"

namespace sparsewire {

// What a store is known to hold, set against its quota. Thread-safe.
class Ledger {
 public:
  // The bytes of the versions that a name keeps. Nothing if it does not exist.
  using Holding = std::optional<int64_t>;

  explicit Ledger(Quota quota) : quota_(quota) {}

  absl::Status CheckRoomForName(absl::string_view name) const;

  // Raises a name's holding to `wanted` if the quota allows, and returns what it was.
  absl::StatusOr<Holding> Raise(absl::string_view name, Holding wanted);

  // Enters a fact, whatever the quota.
  void Set(absl::string_view name, Holding holding);

  bool Has(absl::string_view name, Holding holding) const;

  // The names that hold something, start with `prefix` and come after `after`.
  std::vector<std::string> Names(absl::string_view prefix, absl::string_view after) const;

  // Holds room for the data of a version while it is written.
  absl::Status BeginWrite(int64_t bytes);
  void EndWrite(int64_t bytes, bool written);

  // A listing may miss what is written meanwhile, so its total comes with the bytes_written() from
  // before it began.
  int64_t bytes_written() const;
  void SetDataBytes(int64_t listed, int64_t written_before);

 private:
  // The caller of these holds mutex_.
  Holding HoldingOf(absl::string_view name) const;
  void Enter(absl::string_view name, Holding holding);
  absl::Status CheckOneMoreName(absl::string_view name) const;
  absl::Status CheckMoreBytes(int64_t used, int64_t more) const;

  const Quota quota_;

  mutable std::mutex mutex_;
  std::map<std::string, int64_t, std::less<>> holdings_;
  int64_t kept_ = 0;     // The sum of the holdings.
  int64_t data_ = 0;     // The same, and the data that waits to be collected.
  int64_t writing_ = 0;  // Not yet part of either.
  int64_t written_ = 0;
};

}  // namespace sparsewire
