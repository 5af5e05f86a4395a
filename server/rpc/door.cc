#include "server/rpc/door.h"

#include <utility>

#include "absl/time/clock.h"
#include "core/error.h"

namespace sparsewire {

absl::StatusOr<std::shared_ptr<Admission::Permit>> Door::Admit(const Arrival& arrival,
                                                               const Grant& grant,
                                                               absl::string_view rpc,
                                                               const RpcRoute& route) {
  RETURN_IF_ERROR(grant.CheckRole(route.role.value(), rpc));
  if (closed_) return Error(reason::kNotServing, "the server is stopping");
  RETURN_IF_ERROR(CheckMessageSize(arrival.announced_bytes));
  std::string principal = grant.principal.empty() ? std::string(arrival.peer) : grant.principal;
  if (route.computes) RETURN_IF_ERROR(CheckHasTime(principal, arrival.deadline));
  return admission_.Admit(std::move(principal), arrival.announced_bytes);
}

absl::Status Door::CheckMessageSize(int64_t bytes) const {
  if (bytes <= max_message_bytes_) return absl::OkStatus();
  return Error(reason::kTooLarge, "the message has ", bytes, " bytes, but max_message_bytes is ",
               max_message_bytes_, "; send a large array with Put, and use it by name");
}

// A queue that is as long as its calls' deadlines spends the lanes on answers that come too late.
// The other half of the time is for the work itself, and for the error of the estimate.
absl::Status Door::CheckHasTime(const std::string& principal, absl::Time deadline) const {
  const absl::Duration wait = scheduler_.ExpectedWait(principal);
  const absl::Duration left = deadline - absl::Now();
  if (wait <= left / 2 || left <= absl::ZeroDuration()) return absl::OkStatus();
  return Overloaded(
      absl::StrCat("this caller's queued calls will take about ", absl::ToInt64Milliseconds(wait),
                   " ms, and the deadline is in ", absl::ToInt64Milliseconds(left), " ms"),
      wait / 2);
}

}  // namespace sparsewire
