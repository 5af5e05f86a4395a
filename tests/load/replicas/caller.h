// The readers and writers of replicas.
#pragma once

#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "tests/load/replicas/fleet.h"
#include "tests/load/replicas/logbook.h"
#include "tests/load/replicas/stock.h"

namespace sparsewire::load {

// One thread's calls, all of one kind, so that a call that waits for the store holds up no other.
struct Caller {
  struct Kind {
    std::string name;
    // Gives what was wrong with the answer. A call that fails goes to the logbook instead.
    absl::Status (*call)(Caller&);
    Phase from = Phase::kSteady;
  };

  const Kind kind;
  const Client& client;
  Fleet& fleet;
  Stock& stock;
  Logbook& logbook;
  Random random;
};

std::vector<Caller::Kind> ReaderKinds();

// Each repeats a write until it is acknowledged, or the last phase is over.
std::vector<Caller::Kind> WriterKinds();

}  // namespace sparsewire::load
