#include "server/server.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/error.h"
#include "core/host_memory.h"
#include "core/parallel.h"
#include "kernels/backends.h"
#include "kernels/served_kernels.h"
#include "kernels/warm_up.h"
#include "server/ops/context.h"
#include "server/ops/preload.h"
#include "server/rpc/routes.h"
#include "server/store/open_store.h"
#include "server/store/quota.h"
#include "server/store_watch.h"

namespace sparsewire {
namespace {

constexpr absl::Duration kReloadPeriod = absl::Milliseconds(250);

// Each name in use is read twice a second, so this keeps 4,000 fresh if a read takes 30 ms.
constexpr int kRecordReadsAtOnce = 256;

bool IsTheCpu(const Backend& backend) { return absl::string_view(backend.name()) == "cpu"; }

// The CPU back end takes its own share of the host's memory, and leaves less.
void DivideHostMemory(Flags& flags, const Backend& backend) {
  const int64_t bytes = HostMemoryBytes();
  if (flags.max_admitted_bytes == 0) flags.max_admitted_bytes = bytes / (IsTheCpu(backend) ? 4 : 2);
  if (flags.cache_bytes == 0) flags.cache_bytes = bytes / (IsTheCpu(backend) ? 4 : 3);
}

// On the CPU, a large batch can take any time and be none the worse.
absl::Duration LaneTimeout(const Flags& flags, const Backend& backend) {
  return flags.lane_timeout.value_or(IsTheCpu(backend) ? absl::InfiniteDuration()
                                                       : absl::Minutes(5));
}

// Long enough for a caller nearby to come back. It takes two cores that nothing else needs.
absl::Duration BusyWait(const Flags& flags, const Backend& backend) {
  constexpr int kFewestCores = 8;
  const bool has_cores = !IsTheCpu(backend) && ThreadCount() >= kFewestCores;
  return flags.busy_wait.value_or(has_cores ? absl::Milliseconds(2) : absl::ZeroDuration());
}

absl::StatusOr<std::vector<Kernel>> AllowedKernels(const Flags& flags, const Backend& backend) {
  if (flags.kernels == "auto") return ServedKernels(backend);
  std::vector<Kernel> kernels(backend.kernels().begin(), backend.kernels().end());
  std::erase_if(kernels,
                [&](const Kernel& each) { return !absl::StartsWith(each.name, flags.kernels); });
  if (kernels.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("--kernels is ", flags.kernels, ", but the back end is ", backend.name()));
  }
  if (std::ranges::none_of(kernels, &Kernel::deterministic)) {
    spdlog::warn("--kernels {} leaves no deterministic kernel, so calls that ask for one will fail",
                 flags.kernels);
  }
  return kernels;
}

// Half of the workspace is left for iterations, and for what kernels take themselves.
Batcher::Limits BatchLimits(const Flags& flags, Backend& backend) {
  return {.jobs = flags.max_batch, .bytes = backend.budgets().workspace.limit() / 2};
}

Metrics::Facts FactsOf(const Flags& flags, Backend& backend) {
  return {.release = SPARSEWIRE_RELEASE,
          .backend = backend.name(),
          .device = backend.device(),
          .most_admitted_calls = flags.max_calls,
          .most_admitted_bytes = flags.max_admitted_bytes,
          .most_cache_bytes = flags.cache_bytes,
          .most_resident_bytes = backend.budgets().resident.limit(),
          .most_workspace_bytes = backend.budgets().workspace.limit()};
}

std::string WithPort(const std::string& address, int port) {
  if (absl::StartsWith(address, "unix:")) return address;
  return absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(Flags flags, OpenedBackend opened) {
  Parts parts = {std::move(opened.backend)};
  DivideHostMemory(flags, *parts.backend);
  parts.metrics = std::make_unique<Metrics>(FactsOf(flags, *parts.backend));
  RETURN_IF_ERROR(flags.tls.Check());
  ASSIGN_OR_RETURN(parts.gatekeeper, Gatekeeper::Open(flags.tokens));
  ASSIGN_OR_RETURN(parts.kernels, AllowedKernels(flags, *parts.backend));
  ASSIGN_OR_RETURN(parts.store, OpenStore({flags.store, flags.s3_endpoint, flags.s3_region}));
  ASSIGN_OR_RETURN(parts.store, WithQuota(Watched(std::move(parts.store), *parts.metrics),
                                          {flags.max_names, flags.max_stored_bytes}));
  parts.lanes.resize(parts.backend->useful_lanes());
  for (std::unique_ptr<Lane>& lane : parts.lanes) {
    ASSIGN_OR_RETURN(lane, parts.backend->NewLane());
  }
  RETURN_IF_ERROR(WarmUp(*parts.backend, parts.lanes));
  std::unique_ptr<Server> server(new Server(flags, std::move(parts)));
  RETURN_IF_ERROR(server->Listen());
  spdlog::info("Sparsewire {} serves {} on {}{}", SPARSEWIRE_RELEASE, Quoted(flags.store),
               server->backend_->device(),
               opened.why_not_cuda.empty() ? "" : absl::StrCat(" (", opened.why_not_cuda, ")"));
  return server;
}

Server::Server(Flags flags, Parts parts)
    : flags_(std::move(flags)),
      backend_(std::move(parts.backend)),
      kernels_(std::move(parts.kernels)),
      planning_{.kernels = kernels_, .trial_bytes = StepBytes(*backend_)},
      gatekeeper_(std::move(parts.gatekeeper)),
      metrics_(std::move(parts.metrics)),
      admission_({flags_.max_calls, flags_.max_admitted_bytes}),
      catalog_(std::move(parts.store),
               {.keep_versions = flags_.keep_versions,
                .grace = flags_.grace,
                .planning = planning_,
                .cache_bytes = flags_.cache_bytes,
                .in_background =
                    [this](WorkerPool::Task task) { record_readers_.Run(std::move(task)); }}),
      record_readers_(kRecordReadsAtOnce, kRecordReadsAtOnce),
      scheduler_(std::move(parts.lanes), BatchLimits(flags_, *backend_),
                 BusyWait(flags_, *backend_)),
      tuner_(scheduler_, workers_, {catalog_.store(), backend_->device(), kernels_}),
      context_{.backend = *backend_,
               .planning = planning_,
               .catalog = catalog_,
               .scheduler = scheduler_,
               .workers = workers_,
               .tuner = tuner_,
               .max_message_bytes = flags_.max_message_bytes,
               .max_batch = flags_.max_batch},
      door_(*gatekeeper_, admission_, scheduler_, flags_.max_message_bytes) {}

absl::Status Server::Listen() {
  const StatedLimits limits = {.admitted = admission_.limits(),
                               .max_streams = flags_.max_streams,
                               .idle_timeout = flags_.idle_timeout,
                               .max_names = flags_.max_names,
                               .max_stored_bytes = flags_.max_stored_bytes,
                               .cache_bytes = flags_.cache_bytes};
  const GrpcServer::Options options = {
      .address = flags_.listen,
      .tls = flags_.tls,
      .reflection = flags_.tokens.empty(),
      .max_connections = flags_.max_connections,
      .max_streams = flags_.max_streams,
      .idle_timeout = flags_.idle_timeout,
      .max_connection_age = flags_.max_connection_age,
      // Beside what is admitted, there are messages whose size was not announced.
      .buffer_bytes = flags_.max_admitted_bytes + std::max(kGiB, 2 * flags_.max_message_bytes),
      .busy_wait = BusyWait(flags_, *backend_)};
  ASSIGN_OR_RETURN(
      grpc_, GrpcServer::Start(options, Routes(context_, limits, *metrics_), door_, *metrics_));
  ASSIGN_OR_RETURN(http_,
                   HttpServer::Start(flags_.http, {.metrics = [this] { return Scrape(); },
                                                   .ready = [this] { return ready_.load(); }}));
  whereabouts_ =
      absl::StrCat("grpc=", WithPort(flags_.listen, grpc_->port()),
                   " http=", WithPort(flags_.http, http_->port()), " backend=", backend_->name());
  return absl::OkStatus();
}

void Server::Preload() {
  preloaded_ = flags_.preload.empty();
  if (preloaded_) return;
  workers_.Run([this] {
    sparsewire::Preload(context_, flags_.preload);
    preloaded_ = true;
  });
}

void Server::SetReady(bool ready) {
  ready_ = ready;
  grpc_->SetServing(ready);
}

absl::Status Server::Patrol() {
  const absl::Time now = absl::Now();
  // Whether `period` has passed since `last`, whichever way the clock has been set.
  const auto due = [now](absl::Time& last, absl::Duration period) {
    if (absl::AbsDuration(now - last) < period) return false;
    last = now;
    return true;
  };
  grpc_->Patrol(now);
  tuner_.Patrol();
  scheduler_.Patrol(now, LaneTimeout(flags_, *backend_));
  if (due(last_reload_, kReloadPeriod)) gatekeeper_->Reload();
  if (due(last_collection_, std::min(flags_.grace, absl::Minutes(1)))) Collect();
  return scheduler_.status();
}

void Server::BeginDrain() {
  SetReady(false);
  door_.Close();
  tuner_.Stop();
}

void Server::GiveUp() {
  scheduler_.Close(Error(reason::kNotServing, "the server stopped before the call's turn came"));
}

std::string Server::Scrape() {
  return metrics_->Scrape({.ready = ready_,
                           .queued_calls = scheduler_.queued_jobs(),
                           .queued_bytes = scheduler_.queued_bytes(),
                           .admitted_calls = admission_.calls(),
                           .admitted_bytes = admission_.bytes(),
                           .cache_bytes = catalog_.cached_bytes(),
                           .resident_bytes = backend_->budgets().resident.used(),
                           .workspace_bytes = backend_->budgets().workspace.used(),
                           .staging_bytes = backend_->staging().held_bytes(),
                           .tunings = tuner_.tunings(),
                           .tuned_classes = tuner_.tuned_classes(),
                           .tuning_failures = tuner_.failures(),
                           .evictions = planning_.residency->evictions(),
                           .unloads = catalog_.unloads(),
                           .stale_reads = catalog_.stale_reads(),
                           .collection_failures = collection_failures_});
}

void Server::Collect() {
  if (collecting_.exchange(true)) return;
  workers_.Run([this] {
    if (const absl::Status status = CatchBadAlloc([this] { return catalog_.Collect(); });
        !status.ok()) {
      ++collection_failures_;
      spdlog::warn("cannot collect the store: {}", std::string(status.message()));
    }
    collecting_ = false;
  });
}

}  // namespace sparsewire
