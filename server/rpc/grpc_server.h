#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/rpc/call.h"
#include "server/rpc/door.h"
#include "server/rpc/tls_files.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// Listens for SparsewireService, and for the standard health and reflection services. It starts as
// NOT_SERVING.
class GrpcServer {
 public:
  static constexpr int kLargestMessage = 1000 << 20;

  struct Options {
    std::string address;  // HOST:PORT or unix:PATH. Port 0 takes any that is free.
    TlsFiles tls;
    bool reflection;  // It asks for no token, and reads whatever it is sent.
    int64_t max_connections;
    int64_t max_streams;  // Of one connection.
    absl::Duration idle_timeout;
    absl::Duration max_connection_age;  // Calls in progress then run to their end.
    int64_t buffer_bytes;               // Past this, gRPC ends calls to get its own buffers back.
    absl::Duration busy_wait;           // See Pollers.
  };

  // `routes` has one for each method of the service, by name.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      const Options& options, const std::map<std::string, RpcRoute>& routes, Door& door,
      Metrics& metrics);

  // Cancels the calls in progress, and returns when they have ended.
  virtual ~GrpcServer() = default;

  virtual int port() const = 0;

  virtual void StopListening() = 0;

  // What the health service says.
  virtual void SetServing(bool serving) = 0;

  // To be called several times a second. Ends the calls whose peers have been idle for too long.
  virtual void Patrol(absl::Time now) = 0;
};

}  // namespace sparsewire
