#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/backends.h"
#include "server/access/gatekeeper.h"
#include "server/flags.h"
#include "server/ops/context.h"
#include "server/rpc/door.h"
#include "server/rpc/grpc_server.h"
#include "server/telemetry/http_server.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// The whole server, put together. One thread takes it through its life: see serve.h.
class Server {
 public:
  // Returns when it is warm and listens, but is not yet ready.
  static absl::StatusOr<std::unique_ptr<Server>> Start(Flags flags, OpenedBackend opened);

  // Such as "grpc=127.0.0.1:50051 http=127.0.0.1:9400 backend=cuda", with the ports really bound.
  const std::string& whereabouts() const { return whereabouts_; }

  // Starts to load and tune the matrices of --preload.
  void Preload();
  bool preloaded() const { return preloaded_; }

  // Changes what health checks say, and nothing else.
  void SetReady(bool ready);

  // Does all that is due by the clock, and so is to be called several times a second. Fails once
  // the device is lost.
  absl::Status Patrol();

  // Turns unready, stops tuning, and refuses new calls.
  void BeginDrain();
  bool drained() const { return admission_.calls() == 0; }

  // Ends the calls that wait for a lane.
  void GiveUp();

  void StopListening() { grpc_->StopListening(); }

 private:
  struct Parts {
    std::unique_ptr<Backend> backend;
    std::vector<Kernel> kernels;
    std::vector<std::unique_ptr<Lane>> lanes;
    std::unique_ptr<Metrics> metrics;
    std::unique_ptr<Store> store;
    std::unique_ptr<Gatekeeper> gatekeeper;
  };

  Server(Flags flags, Parts parts);

  absl::Status Listen();
  std::string Scrape();
  void Collect();

  // Each part uses only those above it.
  const Flags flags_;
  const std::unique_ptr<Backend> backend_;
  const std::vector<Kernel> kernels_;
  const Planner::Options planning_;
  const std::unique_ptr<Gatekeeper> gatekeeper_;
  const std::unique_ptr<Metrics> metrics_;
  Admission admission_;
  Catalog catalog_;
  WorkerPool record_readers_;  // Apart, so that writes which wait for the store hold up none.
  Scheduler scheduler_;
  WorkerPool workers_;
  Tuner tuner_;
  const Context context_;
  Door door_;
  std::atomic<bool> preloaded_ = false;
  std::atomic<bool> ready_ = false;
  std::atomic<bool> collecting_ = false;
  std::atomic<int64_t> collection_failures_ = 0;
  absl::Time last_collection_ = absl::Now();
  absl::Time last_reload_;
  std::string whereabouts_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<GrpcServer> grpc_;
};

}  // namespace sparsewire
