#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"

namespace sparsewire {

// Accepts the server's connections. gRPC's own listener takes them until the process has no file
// descriptor left for the store, and then never listens again.
class Listener {
 public:
  // `address` is HOST:PORT or unix:PATH. Port 0 takes any that is free. A socket that a dead server
  // left at the path is replaced. Sets the process's limit on open files to suit.
  static absl::StatusOr<std::unique_ptr<Listener>> Open(const std::string& address,
                                                        int64_t max_connections);

  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  // From now on gives `take` each new connection, on a thread of its own, and closes those that are
  // too many.
  void Start(std::function<void(int descriptor)> take);

  // Refuses new connections, and removes a unix socket.
  void Stop();

  int port() const;

 private:
  Listener(int socket, int first_refused) : socket_(socket), first_refused_(first_refused) {}

  const int socket_;
  // Descriptors are handed out lowest first, so a high one shows how many are open.
  const int first_refused_;
  std::string path_;
  std::jthread thread_;
};

}  // namespace sparsewire
