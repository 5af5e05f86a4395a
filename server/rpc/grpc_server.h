#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/rpc/call.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// Listens for SparsewireService, and for gRPC's own health and reflection services.
class GrpcServer {
 public:
  struct Options {
    std::string address;  // HOST:PORT or unix:PATH. Port 0 takes any that is free.
    int64_t max_message_bytes;
    absl::Duration drain_time;
  };

  // `handlers` has one for each method of the service, by name.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      const Options& options, const std::map<std::string, Handler>& handlers, Metrics& metrics);

  // Gives the calls in progress the drain time, cancels the rest, and returns when all have ended.
  virtual ~GrpcServer() = default;

  virtual int port() const = 0;
};

}  // namespace sparsewire
