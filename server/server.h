#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/flags.h"
#include "server/ops/context.h"
#include "server/rpc/grpc_server.h"
#include "server/telemetry/http_server.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// The whole server, put together. It serves until it is destroyed.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(const Flags& flags);

  // Turns unready, stops tuning, and lets the calls in progress end.
  ~Server();

  // Such as "grpc=127.0.0.1:50051 http=127.0.0.1:9400 backend=cuda", with the ports really bound.
  const std::string& whereabouts() const { return whereabouts_; }

  // To be called about once a minute.
  void KeepHouse();

 private:
  Server(const Flags& flags, std::unique_ptr<Backend> backend, std::vector<Kernel> kernels,
         std::vector<std::unique_ptr<Lane>> lanes, std::unique_ptr<Store> store);

  absl::Status Listen(const Flags& flags);
  std::string Scrape();

  // Each part uses only those above it, and so stops before them.
  const std::unique_ptr<Backend> backend_;
  const std::vector<Kernel> kernels_;
  const Planner::Options planning_;
  Metrics metrics_;
  Admission admission_;
  Catalog catalog_;
  Scheduler scheduler_;
  WorkerPool workers_;
  Tuner tuner_;
  const Context context_;
  std::atomic<bool> ready_ = false;
  std::string whereabouts_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<GrpcServer> grpc_;
};

}  // namespace sparsewire
