#pragma once

#include "absl/status/statusor.h"
#include "server/store/s3/breaker.h"
#include "server/store/s3/reply.h"
#include "server/store/s3/transport.h"

namespace sparsewire::s3 {

// Requests that are repeated through a passing fault, and fail quickly in a lasting one.
// Thread-safe.
class Client {
 public:
  explicit Client(Settings settings);

  // The service's answer, which may be a refusal. Fails if there is none after six attempts, or
  // after two that stall, and then at once for as long as the service stays down.
  absl::StatusOr<Reply> Ask(const Request& request);

  // The same, but a refusal is a failure too.
  absl::StatusOr<Reply> Demand(const Request& request);

 private:
  Reply Attempt(const Request& request);
  absl::Status Probe();

  Transport transport_;
  Breaker breaker_;
};

}  // namespace sparsewire::s3
