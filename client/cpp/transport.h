// Carries the bytes of calls to the servers. All that the SDK knows of gRPC is behind this.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/time/time.h"
#include "client/cpp/endpoint.h"
#include "client/cpp/intent.h"
#include "client/cpp/types.h"

namespace sparsewire {

struct Network;

// Thread-safe. A `method` is a path such as "/package.Service/Method". A failed call's status
// carries the reason, request id and retry hint that the server gave. Unless the options forbid it,
// a call is made again as its intent allows: see route.h.
class Transport {
 public:
  // Takes a reply, and may return another request to the same method.
  using Callback = absl::AnyInvocable<std::optional<absl::Cord>(absl::StatusOr<absl::Cord>)>;

  // Calls take turns over the options' connections, at least one, each opened by its first call.
  Transport(const Endpoint& endpoint, const ClientOptions& options);

  // Waits until every callback has run. Inside a callback it does not wait, and the rest still run.
  ~Transport();

  // Returns once a member of a list has answered. At once for a lone member.
  absl::Status AwaitAnyMember(absl::Time deadline);

  absl::StatusOr<absl::Cord> Call(const std::string& method, absl::Cord request,
                                  absl::Time deadline, const Intent& intent = {});

  // `done` runs once for each request, always on the same one of the transport's threads. The
  // deadline and the intent are for them all.
  void CallAsync(const std::string& method, absl::Cord request, absl::Time deadline, Callback done,
                 Intent intent = {});

  // Sends what `next` gives, until it gives nothing or the server ends the call. `first` is set at
  // the start of each attempt, and must be answered with a message.
  absl::StatusOr<absl::Cord> Upload(const std::string& method,
                                    absl::FunctionRef<std::optional<absl::Cord>(bool first)> next,
                                    absl::Time deadline, const Intent& intent = {});

  // Hands each reply to `take`. An error from it cancels the call, and is returned. Once a reply
  // has come, another attempt sends the request that `start_over` gives.
  absl::Status Download(const std::string& method, absl::Cord request,
                        absl::FunctionRef<absl::Status(const absl::Cord&)> take,
                        absl::FunctionRef<absl::Cord()> start_over, absl::Time deadline,
                        const Intent& intent = {});

  // How many attempts have ended with a retry hint.
  int64_t refusals() const;

 private:
  class ReplyThread;

  const std::shared_ptr<Network> network_;
  std::vector<std::unique_ptr<ReplyThread>> reply_threads_;
  std::atomic<size_t> turn_ = 0;
};

}  // namespace sparsewire
