#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "core/error.h"
#include "core/name.h"
#include "server/access/grant.h"
#include "server/ops/caller.h"

namespace sparsewire {

// One RPC in progress, in the codec's bytes, so that handlers need none of gRPC. Any thread may
// take the next step, but only one step may be pending. Callbacks run on gRPC's threads and must
// not block. Every call ends with exactly one Reply or Finish. What it was admitted is held until
// it is destroyed and gRPC has let go of its messages.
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
    if (const absl::Status status = CatchBadAlloc(std::ref(step)); !status.ok()) Finish(status);
  }

  bool is_stranger() const { return grant_ == nullptr; }  // Only on a route with no role.
  const Grant& grant() const { return *grant_; }

  // Every name in a request goes through one of these, before the catalog hears of it.
  absl::StatusOr<Reference> ToRead(absl::string_view text) const {
    ASSIGN_OR_RETURN(Reference reference, Reference::Parse(text));
    RETURN_IF_ERROR(grant_->CheckCovers(reference.name));
    return reference;
  }
  absl::Status ToWrite(absl::string_view name) {
    RETURN_IF_ERROR(grant_->CheckRole(Role::kWrite, "writing to a name"));
    RETURN_IF_ERROR(CheckName(name));
    written_ = std::string(name);
    return grant_->CheckCovers(name);
  }

 protected:
  std::shared_ptr<const Grant> grant_;
  std::string written_;  // For the log.
};

// Starts on a call, given its first message. It must not block. It either returns an error, or sees
// that the call ends.
using Handler = std::function<absl::Status(const std::shared_ptr<Call>&, const absl::Cord&)>;

struct RpcRoute {
  // The least that a caller needs. With none, its calls are not admitted, and one that has no
  // valid token is served as if its message were empty.
  std::optional<Role> role;
  bool computes = false;  // Whether its calls queue for a lane.
  Handler handler;
};

}  // namespace sparsewire
