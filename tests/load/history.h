// What a name has pointed at, and so what a call that overlaps its writes may see.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cpp/client.h"
#include "tests/load/rotation.h"

namespace sparsewire::load {

// Thread-safe. Writes take turns, so their order is known. One that fails ends the run.
class History {
 public:
  class Reading;

  // `lag` is how long after a write a call may still begin and miss it, as it may on a replica.
  explicit History(std::string name, absl::Duration lag = absl::ZeroDuration())
      : name_(std::move(name)), lag_(lag) {}

  const std::string& name() const { return name_; }

  absl::Status Put(const Client& client, const Rotation& matrix);

  // Promotes the version before the current one, or else the current one.
  absl::Status Revert(const Client& client);

  // Deletes the name, makes sure that it is gone, and puts `matrix` there.
  absl::Status Renew(const Client& client, const Rotation& matrix);

  // Notes that `write` points the name at `matrix`, or deletes it. It returns the new version.
  absl::Status Record(std::optional<Rotation> matrix,
                      absl::FunctionRef<absl::StatusOr<std::string>()> write);

 private:
  struct State {
    std::optional<Rotation> matrix;  // Unset while the name does not exist.
    std::string version;             // Empty until the write or a reader has named it.
    absl::Duration acknowledged;     // By SteadyTime.
  };

  absl::Status PutInTurn(const Client& client, const Rotation& matrix);
  State Recent(bool previous) const;
  bool IsAnother(absl::string_view version, const Rotation& matrix) const;

  const std::string name_;
  const absl::Duration lag_;
  std::mutex turn_;
  mutable std::mutex mutex_;  // Guards what follows.
  std::vector<State> states_ = {{}};
  size_t acknowledged_ = 0;
};

// A name whose versions all have one dtype and shape.
struct Subject {
  Subject(std::string name, const Rotation& first, absl::Duration lag = absl::ZeroDuration())
      : history(std::move(name), lag), first(first) {}

  // A matrix that the name has not held before.
  Rotation Fresh() { return {first.dtype, first.rows, first.row_entries, first.seed + ++made}; }

  History history;
  const Rotation first;
  std::atomic<uint64_t> made = 0;
};

enum class Pin : uint8_t { kNone, kCurrent, kPrevious };

// One call's use of a name. Make it before the call begins.
class History::Reading {
 public:
  // A name that does not exist just now is not pinned.
  explicit Reading(History& history, Pin pin = Pin::kNone);

  // "name" or "name@version".
  std::string reference() const;
  const std::optional<Rotation>& pinned() const { return pin_.matrix; }

  // The matrix of the version that an answer names. DataLoss if that is not the pinned one, or had
  // been replaced for longer than the lag when the call began.
  absl::StatusOr<Rotation> Served(absl::string_view version) const;

  // From now on any version that the name has had is recent enough.
  void AllowStale() { since_ = 0; }

  // Whether the pinned version has been replaced since the call began.
  bool Overtaken() const;

  // Whether a write that overlaps the call explains its failure.
  bool Explains(const absl::Status& failure) const;

 private:
  History& history_;
  size_t since_ = 0;
  State pin_;
};

}  // namespace sparsewire::load
