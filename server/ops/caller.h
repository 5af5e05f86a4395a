#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/error.h"
#include "server/scheduler/admission.h"

namespace sparsewire {

// Whoever waits for an operation's result, and is charged for its memory.
class Caller {
 public:
  virtual ~Caller() = default;

  virtual absl::Time deadline() const = 0;
  virtual bool has_left() const = 0;

  // For work that has waited its turn, and need not start if nobody wants it.
  absl::Status CheckStillWaits() const {
    if (!has_left()) return absl::OkStatus();
    return Error(reason::kAbandoned, "the caller left while the call was queued");
  }

  // The server's own work has no permit, and so no principal and no limit.
  std::string principal() const { return permit_ ? permit_->principal() : ""; }
  absl::Status Admit(int64_t bytes) const {
    return permit_ ? permit_->Grow(bytes) : absl::OkStatus();
  }

 protected:
  std::shared_ptr<Admission::Permit> permit_;
};

}  // namespace sparsewire
