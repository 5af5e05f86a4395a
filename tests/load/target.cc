#include "tests/load/target.h"

#include <array>
#include <csignal>
#include <stdexcept>
#include <utility>

#include "absl/time/clock.h"
#include "core/error.h"
#include "tests/e2e/server.h"

namespace sparsewire::load {
namespace {

// Tuning is first, since it queues work of its own.
constexpr std::array kGaugesOfWork = {
    "sparsewire_tunings",        "sparsewire_admitted_calls",
    "sparsewire_admitted_bytes", "sparsewire_queued_calls",
    "sparsewire_queued_bytes",   R"(sparsewire_memory_bytes{use="workspace"})"};

}  // namespace

bool Soon(absl::FunctionRef<bool()> holds) {
  return Eventually([&] {
    if (holds()) return true;
    absl::SleepFor(absl::Milliseconds(10));
    return false;
  });
}

absl::Status CheckExit(const Outcome& server) {
  if (server.exit_code == 0) return absl::OkStatus();
  return absl::InternalError("the server did not stop cleanly:\n" + server.err);
}

Target::Target(const Setting& setting, Flags flags) {
  for (const auto& [flag, value] : setting.server_flags) flags[flag] = value;
  flags["--backend"] = setting.backend;
  server_ = std::make_unique<Server>(std::move(flags));
}

Target::~Target() = default;

Endpoint Target::endpoint(const std::string& token) const {
  return Endpoint::Of(server_->address(), {.token = token}).value();
}

absl::StatusOr<Client> Target::Connect(Report& report, const ClientOptions& options) const {
  ASSIGN_OR_RETURN(Client client, Client::Connect(server_->address(), options));
  ASSIGN_OR_RETURN(const ServerInfo info, client.Info());
  report.Note({{"backend", info.backend},
               {"device", info.device},
               {"max_admitted_bytes", info.max_admitted_bytes}});
  return client;
}

int64_t Target::Metric(const std::string& series) const {
  const std::optional<double> value = server_->Metric(series);
  if (!value) throw std::runtime_error("the server has no metric " + series);
  return static_cast<int64_t>(*value);
}

absl::Status Target::AwaitZero(const std::string& gauge) const {
  if (Soon([&] { return Metric(gauge) == 0; })) return absl::OkStatus();
  return absl::InternalError(absl::StrCat(gauge, " stays at ", Metric(gauge)));
}

absl::Status Target::AwaitRest() const {
  for (const char* gauge : kGaugesOfWork) RETURN_IF_ERROR(AwaitZero(gauge));
  return absl::OkStatus();
}

absl::Status Target::Finish(Report& report) {
  RETURN_IF_ERROR(AwaitRest());
  for (const char* gauge : kGaugesOfWork) {
    report.AddRow("at_rest", {{"gauge", gauge}, {"value", Metric(gauge)}});
  }
  report.Note({{"final_resident_set_bytes", Metric(kResidentSet)}});
  const Outcome outcome = server_->Stop(SIGTERM);
  report.Note({{"server_exit_code", int64_t{outcome.exit_code}}});
  return CheckExit(outcome);
}

}  // namespace sparsewire::load
