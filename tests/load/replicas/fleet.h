// Three servers on one MinIO, and perhaps HAProxy before them, all on loopback.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "tests/e2e/server.h"
#include "tests/load/periodic.h"
#include "tests/load/scenarios.h"
#include "tests/support/minio.h"

namespace sparsewire::load {

// It throws if a program does not start. Only the thread that made it may start and stop replicas.
class Fleet {
 public:
  static constexpr int kSize = 3;

  explicit Fleet(const Setting& setting);

  // The proxy's, or else the list of all replicas.
  const std::string& address() const { return address_; }

  // Past the proxy.
  Client Connect(int replica) const { return replicas_[replica].server->Connect(); }

  void PauseStore() { store_.Pause(); }

  // Returns once every replica reaches it again.
  absl::Status ResumeStore();

  // Freezes the replica first, so that it dies with calls in progress.
  void Kill(int replica);

  // Fails unless the replica exits well.
  absl::Status Drain(int replica);

  // They come back on their ports with nothing in memory. Returns once calls reach each.
  absl::Status Restart(std::initializer_list<int> replicas);

  // Asks each replica, and then a server that is new to the store. Then it drains them all.
  absl::Status Retire(absl::FunctionRef<absl::Status(const Client&)> audit);

  // Of all replicas, dead ones included: as of now, or of a moment ago. Thread-safe.
  int64_t CountStaleReads();
  int64_t stale_reads() const { return stale_reads_; }

 private:
  struct Replica {
    std::optional<Server> server;
    int64_t stale_reads = 0;  // Since it started, as last seen.
  };

  void Start(std::optional<Server>& server) const;
  void StartProxy();

  const Setting& setting_;
  Minio store_;
  std::mutex mutex_;  // Held to scrape a replica or to start one.
  std::array<Replica, kSize> replicas_;
  std::optional<Process> proxy_;
  std::string address_;
  std::atomic<int64_t> stale_reads_ = 0;
  std::optional<Periodic> scraper_;
};

}  // namespace sparsewire::load
