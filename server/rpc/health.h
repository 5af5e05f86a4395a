#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/rpc/call.h"

namespace sparsewire {

// gRPC's standard health service, for the whole server and for one service of it. Thread-safe.
//
// gRPC's own starts as SERVING, and brings threads that take the sockets from the Pollers.
class Health {
 public:
  explicit Health(std::string service) : service_(std::move(service)) {}

  // By path. They refer to this.
  std::map<std::string, RpcRoute> Routes();

  void SetServing(bool serving);

  // To be called several times a second. Lets go of the watchers that have left.
  void Patrol();

 private:
  enum State : int { kServing = 1, kNotServing = 2, kUnknownService = 3 };

  struct Watcher {
    std::shared_ptr<Call> call;
    bool knows_service;
    std::optional<State> told;
    bool writing = false;
  };

  absl::StatusOr<bool> Knows(const absl::Cord& request) const;
  absl::Status Check(const std::shared_ptr<Call>& call, const absl::Cord& request);
  absl::Status Watch(const std::shared_ptr<Call>& call, const absl::Cord& request);
  void Tell(const std::shared_ptr<Watcher>& watcher);  // Needs `mutex_`.

  const std::string service_;
  std::mutex mutex_;
  State state_ = kNotServing;
  std::vector<std::shared_ptr<Watcher>> watchers_;
};

}  // namespace sparsewire
