// The calls of curve and overload. They are encoded once and go through the SDK's transport, so
// that sending one costs the same however long its chain, and no chain blocks a thread.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "client/cpp/transport.h"
#include "tests/load/history.h"

namespace sparsewire::load {

class Traffic {
 public:
  // Gets the SteadyTime at which the reply came, and the reply's info if the answer is right.
  using Done = absl::AnyInvocable<void(absl::Duration, const absl::StatusOr<CallInfo>&)>;

  // Each call applies one matrix `steps` times.
  explicit Traffic(int steps) : steps_(steps) {}

  // Puts a matrix, sets off the tuning of every width that a batch can have, and adds calls of
  // these widths. The matrix may be replaced through the result, by one of its shape and dtype.
  absl::StatusOr<History*> Add(const Client& client, const Rotation& matrix,
                               std::span<const int64_t> widths);

  // Sends the call that `choice` picks. Thread-safe.
  void Send(Transport& transport, uint64_t choice, absl::Time deadline, Done done) const;

 private:
  struct Call {
    History* history;
    Probe x;
    absl::Cord request;
  };

  absl::StatusOr<absl::Cord> Encode(const std::string& name, const Probe& x) const;
  template <typename Response>
  absl::StatusOr<CallInfo> Check(const absl::StatusOr<absl::Cord>& reply,
                                 const History::Reading& reading, const Probe& x) const;

  const int steps_;
  std::deque<History> histories_;
  std::vector<Call> calls_;
};

}  // namespace sparsewire::load
