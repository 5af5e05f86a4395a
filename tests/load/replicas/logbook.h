// How the calls on replicas ended, phase by phase, and which failures each phase allows.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <tuple>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "tests/load/report.h"

namespace sparsewire::load {

enum class Phase : uint8_t {
  kSteady,
  kKilled,
  kDrained,
  kRestarted,
  kPaused,
  kWaking,  // From when the store is let go until it has answered every replica.
  kResumed,
  kOver
};

const char* NameOf(Phase phase);

// What a call needs, and so what may fail it. A version is resident if any live replica has it in
// memory, whichever replica the call is sent to.
enum class Need : uint8_t {
  kResident,  // Nothing may.
  kLoad,      // A paused store may, as kStoreFailure.
  kWrite,     // So may a kill, as Unavailable: nobody knows then whether it was applied.
};

// Thread-safe.
class Logbook {
 public:
  struct Call {
    std::string kind;
    Phase began = Phase::kSteady;
    absl::Duration start;
  };

  Phase phase() const;
  void Enter(Phase phase);

  Call Begin(const std::string& kind) const;

  // A call counts in the phase in which it ends. A failure that is not allowed is a fault.
  void Ended(const Call& call, Need need, const absl::Status& outcome);

  void WrongAnswer(const std::string& kind, const absl::Status& check);
  void StaleAnswer();

  // Waits until a call of each kind has begun and ended in this phase. In the pause, a kind that
  // needs the store must instead have been failed by it.
  absl::Status AwaitEach(std::span<const std::string> kinds);

  // Gives the first fault.
  absl::Status Finish(Report& report) const;

 private:
  struct Count {
    int64_t calls = 0;
    absl::Duration longest_wait;
  };

  mutable std::mutex mutex_;  // Guards what follows.
  std::condition_variable ended_;
  Phase phase_ = Phase::kSteady;
  std::map<std::string, Phase> last_proved_;
  std::map<std::tuple<Phase, std::string, std::string>, Count> counts_;  // By kind and outcome.
  int64_t failed_reads_ = 0;
  int64_t wrong_answers_ = 0;
  int64_t stale_answers_ = 0;
  absl::Status fault_;
};

}  // namespace sparsewire::load
