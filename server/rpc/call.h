#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "core/error.h"
#include "server/ops/context.h"

namespace sparsewire {

// One RPC in progress, in the codec's bytes, so that handlers need none of gRPC. Any thread may
// take the next step, but only one step may be pending. Callbacks run on gRPC's threads and must
// not block. Every call ends with exactly one Reply or Finish.
class Call : public Caller {
 public:
  // Gives the next message, or nothing if there will be no more; has_left then says why.
  virtual void Read(absl::AnyInvocable<void(std::optional<absl::Cord>)> then) = 0;

  // Tells whether the caller is still there.
  virtual void Write(absl::Cord message, absl::AnyInvocable<void(bool)> then) = 0;

  // Sends the last message, and OK.
  virtual void Reply(absl::Cord message) = 0;

  virtual void Finish(const absl::Status& status) = 0;

  // Runs a step that either sees to the end of the call, or fails and leaves that to this.
  void FinishIfFails(const auto& step) {
    if (const absl::Status status = CatchBadAlloc(step); !status.ok()) Finish(status);
  }
};

// Starts on a call, given its first message. It must not block.
using Handler = std::function<void(const std::shared_ptr<Call>&, const absl::Cord&)>;

}  // namespace sparsewire
