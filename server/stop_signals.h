#pragma once

#include <csignal>

#include "absl/time/time.h"

namespace sparsewire {

// Holds SIGINT and SIGTERM back until they are asked for. Threads inherit that, so it must be made
// before the first of them.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // Whether one came.
  bool Await(absl::Duration most) const {
    const timespec timeout = absl::ToTimespec(most);
    return sigtimedwait(&signals_, nullptr, &timeout) > 0;
  }

 private:
  sigset_t signals_;
};

}  // namespace sparsewire
