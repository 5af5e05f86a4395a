#include "server/serve.h"

#include <sanitizer/lsan_interface.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <iostream>
#include <memory>
#include <utility>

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

// A second signal cuts it short.
absl::Status Drain(Server& server, const StopSignals& signals, absl::Duration most) {
  const absl::Time deadline = absl::Now() + most;
  while (!signals.Await(kPatrolPeriod / 5) && !server.drained() && absl::Now() < deadline) {
    RETURN_IF_ERROR(server.Patrol());
  }
  if (!server.drained()) spdlog::warn("some calls have not ended, and are cut off");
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
  server.BeginDrain();
  if (status.ok()) {
    spdlog::info("stopping");
    status = Drain(server, signals, flags.drain_timeout);
  }
  if (!status.ok()) spdlog::error("exiting: {}", std::string(status.message()));
  server.GiveUp();
  absl::SleepFor(status.ok() ? kPatrolPeriod : kLingerAfterFault);
  server.StopListening();
  Exit(status.ok() ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace sparsewire
