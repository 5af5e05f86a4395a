// The Multiply call: from the caller's views to a request, and from the reply into y.
#pragma once

#include <memory>
#include <string>
#include <variant>

#include "client/cpp/client.h"

namespace sparsewire {

struct MultiplyCall {
  std::variant<std::string, const Array*> a;  // A reference to a stored matrix, or an inline one.
  View x;
  MutableView y;
  const MultiplyOptions& options;
};

absl::StatusOr<CallInfo> Send(Session& session, const MultiplyCall& call);

// Takes a share in the session, as `done` may drop the caller's before this returns.
void SendAsync(std::shared_ptr<Session> session, const MultiplyCall& call, MultiplyCallback done);

}  // namespace sparsewire
