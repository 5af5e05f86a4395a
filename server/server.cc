#include "server/server.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/error.h"
#include "kernels/backends.h"
#include "server/ops/panels.h"
#include "server/rpc/routes.h"
#include "server/store/directory_store.h"

namespace sparsewire {
namespace {

constexpr absl::Duration kDrainTime = absl::Seconds(10);

absl::StatusOr<std::vector<Kernel>> AllowedKernels(const Flags& flags, const Backend& backend) {
  std::vector<Kernel> kernels(backend.kernels().begin(), backend.kernels().end());
  if (flags.kernels == "auto") return kernels;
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

// Half of the workspace is left for what kernels take themselves.
Batcher::Limits BatchLimits(const Flags& flags, Backend& backend) {
  return {.jobs = flags.max_batch, .bytes = backend.budgets().workspace.limit() / 2};
}

std::string WithPort(const std::string& address, int port) {
  if (absl::StartsWith(address, "unix:")) return address;
  return absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Flags& flags) {
  ASSIGN_OR_RETURN(OpenedBackend opened,
                   OpenBackend(flags.backend, {.workspace_bytes = flags.workspace_bytes}));
  auto& [backend, why_not_cuda] = opened;
  ASSIGN_OR_RETURN(std::vector<Kernel> kernels, AllowedKernels(flags, *backend));
  ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenDirectoryStore(flags.store));
  std::vector<std::unique_ptr<Lane>> lanes(backend->useful_lanes());
  for (std::unique_ptr<Lane>& lane : lanes) {
    ASSIGN_OR_RETURN(lane, backend->NewLane());
  }
  std::unique_ptr<Server> server(new Server(flags, std::move(backend), std::move(kernels),
                                            std::move(lanes), std::move(store)));
  RETURN_IF_ERROR(server->Listen(flags));
  spdlog::info("Sparsewire {} serves {} on {}{}", SPARSEWIRE_RELEASE, Quoted(flags.store),
               server->backend_->device(),
               why_not_cuda.empty() ? "" : absl::StrCat(" (", why_not_cuda, ")"));
  return server;
}

Server::Server(const Flags& flags, std::unique_ptr<Backend> backend, std::vector<Kernel> kernels,
               std::vector<std::unique_ptr<Lane>> lanes, std::unique_ptr<Store> store)
    : backend_(std::move(backend)),
      kernels_(std::move(kernels)),
      planning_{.kernels = kernels_, .trial_bytes = PanelBytes(*backend_)},
      admission_(flags.max_admitted_bytes),
      catalog_(std::move(store), {.planning = planning_}),
      scheduler_(std::move(lanes), BatchLimits(flags, *backend_)),
      tuner_(scheduler_, workers_, {catalog_.store(), backend_->device(), kernels_}),
      context_{.backend = *backend_,
               .planning = planning_,
               .catalog = catalog_,
               .admission = admission_,
               .scheduler = scheduler_,
               .workers = workers_,
               .tuner = tuner_,
               .max_message_bytes = flags.max_message_bytes,
               .max_batch = flags.max_batch} {}

Server::~Server() {
  ready_ = false;
  tuner_.Stop();
}

absl::Status Server::Listen(const Flags& flags) {
  ASSIGN_OR_RETURN(http_,
                   HttpServer::Start(flags.http, {.metrics = [this] { return Scrape(); },
                                                  .ready = [this] { return ready_.load(); }}));
  ASSIGN_OR_RETURN(grpc_, GrpcServer::Start({flags.listen, flags.max_message_bytes, kDrainTime},
                                            Routes(context_, metrics_), metrics_));
  whereabouts_ =
      absl::StrCat("grpc=", WithPort(flags.listen, grpc_->port()),
                   " http=", WithPort(flags.http, http_->port()), " backend=", backend_->name());
  ready_ = true;
  return absl::OkStatus();
}

std::string Server::Scrape() {
  return metrics_.Scrape({.queued_calls = scheduler_.queued_jobs(),
                          .queued_bytes = scheduler_.queued_bytes(),
                          .admitted_bytes = admission_.admitted(),
                          .resident_bytes = backend_->budgets().resident.used(),
                          .workspace_bytes = backend_->budgets().workspace.used(),
                          .staging_bytes = backend_->staging().held_bytes(),
                          .tunings = tuner_.tunings(),
                          .tuned_classes = tuner_.tuned_classes(),
                          .tuning_failures = tuner_.failures(),
                          .evictions = planning_.residency->evictions()});
}

void Server::KeepHouse() {
  if (const absl::Status status = catalog_.Collect(); !status.ok()) {
    spdlog::warn("cannot collect the store: {}", std::string(status.message()));
  }
}

}  // namespace sparsewire
