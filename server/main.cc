#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "core/host_memory.h"
#include "server/flags.h"
#include "server/server.h"

namespace {

// Threads inherit the mask, so these signals reach only a thread that asks for them.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace

int main(int argc, char** argv) {
  const sparsewire::Flags flags = sparsewire::ParseFlags(argc, argv);
  const sigset_t stop_signals = BlockStopSignals();
  sparsewire::KeepFreedMemory();
  spdlog::set_default_logger(spdlog::stderr_color_mt("server"));
  spdlog::set_level(spdlog::level::from_str(flags.log_level));

  const auto server = sparsewire::Server::Start(flags);
  if (!server.ok()) {
    std::cerr << "sparsewire-server: " << server.status().message() << '\n';
    return EXIT_FAILURE;
  }
  std::cout << "ready " << (*server)->whereabouts() << '\n' << std::flush;

  constexpr timespec kMinute = {.tv_sec = 60};
  while (sigtimedwait(&stop_signals, nullptr, &kMinute) < 0) (*server)->KeepHouse();
  spdlog::info("stopping");
  return EXIT_SUCCESS;
}
