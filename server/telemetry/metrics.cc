#include "server/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "absl/time/clock.h"

namespace sparsewire {
namespace {

constexpr size_t kStatusCodes = static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1;

using Buckets = prometheus::Histogram::BucketBoundaries;

Buckets SecondsBuckets() {
  return {25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.0025, 0.005, 0.01,
          0.025, 0.05,  0.1,    0.25,   0.5,    1,     2.5,    10};
}

prometheus::Histogram& AddHistogram(prometheus::Registry& registry, const char* name,
                                    const char* help, const Buckets& buckets) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add({}, buckets);
}

void SetGauge(prometheus::Registry& registry, const char* name, const char* help, int64_t level,
              const prometheus::Labels& labels = {}) {
  prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels).Set(
      static_cast<double>(level));
}

void State(const Metrics::Facts& facts, prometheus::Registry& registry) {
  SetGauge(registry, "sparsewire_build_info", "Always 1; the labels say what runs, and on what.", 1,
           {{"release", facts.release}, {"backend", facts.backend}, {"device", facts.device}});
  SetGauge(registry, "process_start_time_seconds", "When the server started, in Unix time.",
           absl::ToUnixSeconds(absl::Now()));
  SetGauge(registry, "sparsewire_admitted_calls_limit", "The most calls in progress.",
           facts.most_admitted_calls);
  SetGauge(registry, "sparsewire_admitted_limit_bytes", "The most memory for calls in progress.",
           facts.most_admitted_bytes);
  for (const auto& [use, bytes] : {std::pair("cache", facts.most_cache_bytes),
                                   std::pair("resident", facts.most_resident_bytes),
                                   std::pair("workspace", facts.most_workspace_bytes)}) {
    SetGauge(registry, "sparsewire_memory_limit_bytes", "The budget of memory, by use.", bytes,
             {{"use", use}});
  }
}

int64_t ResidentSetBytes() {
  int64_t all_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

Metrics::Metrics(const Facts& facts)
    : registry_(std::make_unique<prometheus::Registry>()),
      batch_size_(AddHistogram(*registry_, "sparsewire_batch_size",
                               "For each call, the number of calls in the batch that it rode in.",
                               {1, 2, 4, 8, 16, 32, 64, 128})),
      queue_seconds_(AddHistogram(*registry_, "sparsewire_queue_seconds",
                                  "How long each call waited for a lane.", SecondsBuckets())),
      compute_seconds_(AddHistogram(*registry_, "sparsewire_compute_seconds",
                                    "For each call, how long its batch held a lane.",
                                    SecondsBuckets())) {
  State(facts, *registry_);
}

Metrics::~Metrics() = default;

Metrics::CallCounter Metrics::CounterFor(const std::string& rpc) {
  auto& family = prometheus::BuildCounter()
                     .Name("sparsewire_calls_total")
                     .Help("Calls that have ended, by RPC and gRPC status.")
                     .Register(*registry_);
  std::array<prometheus::Counter*, kStatusCodes> by_code = {};
  for (size_t code = 0; code < kStatusCodes; ++code) {
    const std::string status = absl::StatusCodeToString(static_cast<absl::StatusCode>(code));
    by_code[code] = &family.Add({{"rpc", rpc}, {"status", status}});
  }
  return [by_code](absl::StatusCode code) { by_code[static_cast<size_t>(code)]->Increment(); };
}

Metrics::StoreCounter Metrics::StoreCounterFor(const std::string& operation) {
  auto& outcomes = prometheus::BuildCounter()
                       .Name("sparsewire_store_operations_total")
                       .Help("Operations on the store, by whether it was reached and had room.")
                       .Register(*registry_);
  auto& seconds = prometheus::BuildHistogram()
                      .Name("sparsewire_store_seconds")
                      .Help("How long each operation on the store took, with its retries.")
                      .Register(*registry_)
                      .Add({{"operation", operation}}, Buckets{0.001, 0.005, 0.01, 0.025, 0.05, 0.1,
                                                               0.25, 0.5, 1, 2.5, 10, 60});
  return [&seconds, &ok = outcomes.Add({{"operation", operation}, {"outcome", "ok"}}),
          &failures = outcomes.Add({{"operation", operation}, {"outcome", "failed"}})](
             bool failed, absl::Duration time) {
    (failed ? failures : ok).Increment();
    seconds.Observe(absl::ToDoubleSeconds(time));
  };
}

void Metrics::ObserveServed(int64_t batch_size, absl::Duration queue_time,
                            absl::Duration compute_time) {
  batch_size_.Observe(static_cast<double>(batch_size));
  queue_seconds_.Observe(absl::ToDoubleSeconds(queue_time));
  compute_seconds_.Observe(absl::ToDoubleSeconds(compute_time));
}

std::string Metrics::Scrape(const Levels& levels) {
  const auto set = [this](const char* name, const char* help, int64_t level,
                          const prometheus::Labels& labels = {}) {
    SetGauge(*registry_, name, help, level, labels);
  };
  set("sparsewire_ready", "1 while health checks say that it serves.", levels.ready ? 1 : 0);
  set("sparsewire_queued_calls", "Calls that wait for a lane.", levels.queued_calls);
  set("sparsewire_queued_bytes", "The workspace that queued calls will need.", levels.queued_bytes);
  set("sparsewire_admitted_calls", "Calls in progress.", levels.admitted_calls);
  set("sparsewire_admitted_bytes", "Memory reserved for the calls in progress.",
      levels.admitted_bytes);
  for (const auto& [use, bytes] :
       {std::pair("cache", levels.cache_bytes), std::pair("resident", levels.resident_bytes),
        std::pair("workspace", levels.workspace_bytes),
        std::pair("staging", levels.staging_bytes)}) {
    set("sparsewire_memory_bytes", "Memory that is held, by use.", bytes, {{"use", use}});
  }
  set("process_resident_memory_bytes", "The resident set of the process.", ResidentSetBytes());
  set("sparsewire_tunings", "Matrices and ops that are being tuned, or wait for it.",
      levels.tunings);

  const std::lock_guard lock(scraping_);
  const auto raise = [this](const char* name, const char* help, int64_t total) {
    auto& counter = prometheus::BuildCounter().Name(name).Help(help).Register(*registry_).Add({});
    counter.Increment(static_cast<double>(total) - counter.Value());
  };
  raise("sparsewire_tuned_classes_total", "Classes of width on which kernels were timed.",
        levels.tuned_classes);
  raise("sparsewire_tuning_failures_total", "Plans that could not be built or timed.",
        levels.tuning_failures);
  raise("sparsewire_evictions_total",
        "Times that the plans of a matrix and op made room for others.", levels.evictions);
  raise("sparsewire_unloads_total",
        "Times that a version left host memory to make room for others.", levels.unloads);
  raise("sparsewire_stale_reads_total",
        "Look-ups that used a record over a second old, because the store was down.",
        levels.stale_reads);
  raise("sparsewire_collection_failures_total", "Collections of the store that failed.",
        levels.collection_failures);
  return prometheus::TextSerializer().Serialize(registry_->Collect());
}

}  // namespace sparsewire
