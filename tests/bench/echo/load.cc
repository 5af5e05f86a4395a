#include "tests/bench/echo/load.h"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "client/cpp/transport.h"

namespace sparsewire::echo {
namespace {

// As many different requests as `sparsewire load` has, so that the caches fare alike.
constexpr int kRequestCount = 8;
constexpr absl::Duration kTimeout = absl::Seconds(60);

class Echoes : public Workload {
 public:
  explicit Echoes(const LoadOptions& options)
      : transport_({.members = {options.address}}, {.connections = options.connections}) {
    for (int seed = 0; seed < kRequestCount; ++seed)
      requests_.emplace_back(Noise(options.bytes, seed));
    for (int caller = 0; caller < options.concurrency; ++caller) callers_.push_back({caller});
  }

  void Start(int number, Done done) override {
    Caller& caller = callers_[number];
    caller.request = (caller.request + 1) % kRequestCount;
    transport_.CallAsync(
        "/sparsewire.Echo/Echo", requests_[caller.request], absl::Now() + kTimeout,
        [&caller, done = std::move(done)](const absl::StatusOr<absl::Cord>& reply) mutable {
          if (reply.ok()) caller.reply = *reply;
          done(reply.status());
          return std::nullopt;
        });
  }

  absl::Status Check(int number) override {
    Caller& caller = callers_[number];
    if (std::exchange(caller.reply, {}) == requests_[caller.request]) return absl::OkStatus();
    return absl::DataLossError("a reply differs from its request");
  }

 private:
  struct Caller {
    int request;
    absl::Cord reply;
  };

  std::vector<absl::Cord> requests_;
  std::vector<Caller> callers_;
  Transport transport_;
};

}  // namespace

std::string Noise(int64_t bytes, uint64_t seed) {
  std::string noise(bytes, 0);
  std::ranges::generate(noise, std::minstd_rand(seed + 1));
  return noise;
}

LoopResult LoadRaw(const LoadOptions& options) {
  Echoes echoes(options);
  // The first calls open the connections.
  LoopResult first = RunClosedLoop(echoes, {.callers = options.concurrency});
  if (!first.first_failure.ok()) return first;
  return RunClosedLoop(echoes, {.callers = options.concurrency, .duration = options.duration});
}

}  // namespace sparsewire::echo
