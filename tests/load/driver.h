#pragma once

#include <cstdint>

#include "client/cpp/transport.h"
#include "tests/load/scenarios.h"
#include "tests/load/tally.h"
#include "tests/load/traffic.h"

namespace sparsewire::load {

// Sends traffic as one principal, a run at a time, and never retries.
class Driver {
 public:
  Driver(const Setting& setting, const Traffic& traffic, const Endpoint& endpoint, uint64_t seed);

  // Each caller starts its next call as its last one ends.
  absl::StatusOr<Figures> RunClosed(int callers);

  // Calls arrive at random, whatever becomes of the others. A call's latency and deadline count
  // from when it should have been sent, so a generator that lags cannot hide a queue.
  absl::StatusOr<Figures> RunOpen(double per_second);

 private:
  class Callers;

  void Send(
      Tally& tally, uint64_t choice, absl::Duration intended,
      absl::AnyInvocable<void()> then = [] {});

  const Setting& setting_;
  const Traffic& traffic_;
  const int connections_;
  Transport transport_;
  Random seeds_;
};

}  // namespace sparsewire::load
