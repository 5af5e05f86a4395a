#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/access/gatekeeper.h"
#include "server/rpc/call.h"
#include "server/scheduler/admission.h"
#include "server/scheduler/scheduler.h"

namespace sparsewire {

// All that is known of a call before its first message is read.
struct Arrival {
  Credentials credentials;
  absl::string_view peer;  // Stands for the principal where there is none.
  absl::Time deadline = absl::InfiniteFuture();
  int64_t announced_bytes = 0;
};

// Decides which calls come in, at a cost that does not depend on what they carry. Thread-safe.
class Door {
 public:
  Door(const Gatekeeper& gatekeeper, Admission& admission, const Scheduler& scheduler,
       int64_t max_message_bytes)
      : gatekeeper_(gatekeeper),
        admission_(admission),
        scheduler_(scheduler),
        max_message_bytes_(max_message_bytes) {}

  absl::StatusOr<std::shared_ptr<const Grant>> Identify(const Arrival& arrival) const {
    return gatekeeper_.Identify(arrival.credentials);
  }

  // The permit covers the announced bytes.
  absl::StatusOr<std::shared_ptr<Admission::Permit>> Admit(const Arrival& arrival,
                                                           const Grant& grant,
                                                           absl::string_view rpc,
                                                           const RpcRoute& route);

  absl::Status CheckMessageSize(int64_t bytes) const;

  // Later calls get NOT_SERVING.
  void Close() { closed_ = true; }

 private:
  absl::Status CheckHasTime(const std::string& principal, absl::Time deadline) const;

  const Gatekeeper& gatekeeper_;
  Admission& admission_;
  const Scheduler& scheduler_;
  const int64_t max_message_bytes_;
  std::atomic<bool> closed_ = false;
};

}  // namespace sparsewire
