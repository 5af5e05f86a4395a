#include "server/serve.h"

#include <sanitizer/lsan_interface.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <iostream>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/time/clock.h"
#include "core/error.h"
#include "proto/process_settings.h"
#include "server/server.h"
#include "server/stop_signals.h"
#include "server/telemetry/log.h"

namespace sparsewire {
namespace {

constexpr absl::Duration kPatrolPeriod = absl::Milliseconds(50);

// For the last answers to reach their callers, and health checks to hear of a fault.
constexpr absl::Duration kLingerAfterFault = absl::Seconds(1);

// Nothing is taken apart. The store is safe against a crash, a hung lane could not be joined, and
// gRPC's own shutdown gives CANCELLED to a call that races with it, where a closed socket gives
// UNAVAILABLE, which callers know to try elsewhere.
[[noreturn]] void Exit(int code) {
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();
#endif
  std::quick_exit(code);
}

absl::StatusOr<std::unique_ptr<Server>> Start(const Flags& flags, BackendOpener open_backend) {
  ASSIGN_OR_RETURN(OpenedBackend opened,
                   open_backend(flags.backend, {.workspace_bytes = flags.workspace_bytes,
                                                .resident_bytes = flags.resident_bytes}));
  return Server::Start(flags, std::move(opened));
}

// Returns OK on a signal.
absl::Status Run(Server& server, const StopSignals& signals) {
  server.Preload();
  for (bool ready = false;;) {
    RETURN_IF_ERROR(server.Patrol());
    if (!ready && server.preloaded()) {
      server.SetReady(ready = true);
      std::cout << "ready " << server.whereabouts() << '\n' << std::flush;
    }
    if (signals.Await(kPatrolPeriod)) return absl::OkStatus();
  }
}

// Patrols until `done`, for at most `most`. A signal cuts it short, and makes it return false.
absl::StatusOr<bool> PatrolUntil(Server& server, const StopSignals& signals, absl::Duration most,
                                 absl::FunctionRef<bool()> done) {
  const absl::Time deadline = absl::Now() + most;
  while (!signals.Await(kPatrolPeriod / 5)) {
    if (done() || absl::Now() >= deadline) return true;
    RETURN_IF_ERROR(server.Patrol());
  }
  return false;
}

absl::Status Drain(Server& server, const StopSignals& signals, const Flags& flags) {
  spdlog::info("stopping");
  bool patient = true;
  if (flags.drain_delay > absl::ZeroDuration()) {
    server.SetReady(false);
    ASSIGN_OR_RETURN(patient,
                     PatrolUntil(server, signals, flags.drain_delay, [] { return false; }));
  }
  server.BeginDrain();
  const auto drained = [&server] { return server.drained(); };
  if (patient) RETURN_IF_ERROR(PatrolUntil(server, signals, flags.drain_timeout, drained).status());
  if (!drained()) spdlog::warn("some calls have not ended, and are cut off");
  return absl::OkStatus();
}

}  // namespace

void Serve(const Flags& flags, BackendOpener open_backend) {
  const StopSignals signals;
  // The tokens are read again unasked, and a log that nobody reads any more is no reason to die.
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  TuneProcessForCalls();
  StartLog(flags.log_format, flags.log_level);
  const absl::StatusOr<std::unique_ptr<Server>> started = Start(flags, open_backend);
  if (!started.ok()) {
    std::cerr << "sparsewire-server: " << started.status().message() << '\n';
    Exit(EXIT_FAILURE);
  }

  Server& server = **started;
  absl::Status status = Run(server, signals);
  if (status.ok()) status = Drain(server, signals, flags);
  if (!status.ok()) {
    server.BeginDrain();
    spdlog::error("exiting: {}", std::string(status.message()));
  }
  server.GiveUp();
  absl::SleepFor(status.ok() ? kPatrolPeriod : kLingerAfterFault);
  server.StopListening();
  Exit(status.ok() ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace sparsewire
