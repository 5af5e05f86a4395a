#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace prometheus {
class Histogram;
class Registry;
}  // namespace prometheus

namespace sparsewire {

// The server's Prometheus metrics. Every label comes from a closed set, and every series exists
// from the start. Thread-safe.
class Metrics {
 public:
  // What is read at each scrape.
  struct Levels {
    bool ready;
    int64_t queued_calls;
    int64_t queued_bytes;
    int64_t admitted_calls;
    int64_t admitted_bytes;
    int64_t cache_bytes;
    int64_t resident_bytes;
    int64_t workspace_bytes;
    int64_t staging_bytes;
    int64_t tunings;
    // These never fall.
    int64_t tuned_classes;
    int64_t tuning_failures;
    int64_t evictions;
    int64_t unloads;
    int64_t stale_reads;
    int64_t collection_failures;
  };

  // What never changes.
  struct Facts {
    std::string release;
    std::string backend;
    std::string device;
    int64_t most_admitted_calls;
    int64_t most_admitted_bytes;
    int64_t most_cache_bytes;
    int64_t most_resident_bytes;
    int64_t most_workspace_bytes;
  };

  // Counts the calls of one RPC. It must not outlive the Metrics.
  using CallCounter = std::function<void(absl::StatusCode)>;

  // The same for one operation of the store, with whether it failed and how long it took.
  using StoreCounter = std::function<void(bool, absl::Duration)>;

  explicit Metrics(const Facts& facts);
  ~Metrics();

  CallCounter CounterFor(const std::string& rpc);
  StoreCounter StoreCounterFor(const std::string& operation);

  // Once for each call that a lane served.
  void ObserveServed(int64_t batch_size, absl::Duration queue_time, absl::Duration compute_time);

  // In Prometheus's text format.
  std::string Scrape(const Levels& levels);

 private:
  const std::unique_ptr<prometheus::Registry> registry_;
  prometheus::Histogram& batch_size_;
  prometheus::Histogram& queue_seconds_;
  prometheus::Histogram& compute_seconds_;
  std::mutex scraping_;
};

}  // namespace sparsewire
