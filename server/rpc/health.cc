// Its request and its reply each have one field, so on the wire they are protobuf's wrappers.
#include "server/rpc/health.h"

#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <functional>

#include "core/error.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

constexpr size_t kLargestRequest = 1024;
constexpr size_t kMostWatchers = 10'000;
// A stream that is never read can make gRPC hold its whole window.
constexpr int64_t kMostStrangers = 64;

absl::Cord Reply(int state) {
  google::protobuf::Int32Value reply;
  reply.set_value(state);
  return SerializeMessage(reply);
}

}  // namespace

std::map<std::string, RpcRoute> Health::Routes() {
  return {{"/grpc.health.v1.Health/Check", {.handler = std::bind_front(&Health::Check, this)}},
          {"/grpc.health.v1.Health/Watch", {.handler = std::bind_front(&Health::Watch, this)}}};
}

void Health::SetServing(bool serving) {
  const std::lock_guard lock(mutex_);
  state_ = serving ? kServing : kNotServing;
  for (const std::shared_ptr<Watcher>& watcher : watchers_) Tell(watcher);
}

void Health::Patrol() {
  const std::lock_guard lock(mutex_);
  std::erase_if(watchers_, [](const std::shared_ptr<Watcher>& watcher) {
    if (watcher->writing || !watcher->call->has_left()) return false;
    watcher->call->Finish(Error(reason::kAbandoned, "the watcher left"));
    return true;
  });
}

absl::StatusOr<bool> Health::Knows(const absl::Cord& request) const {
  if (request.size() > kLargestRequest) {
    return Error(reason::kTooLarge, "a health request has at most ", kLargestRequest, " bytes");
  }
  google::protobuf::StringValue service;
  RETURN_IF_ERROR(ParseMessage(request, service).status());
  return service.value().empty() || service.value() == service_;
}

absl::Status Health::Check(const std::shared_ptr<Call>& call, const absl::Cord& request) {
  ASSIGN_OR_RETURN(const bool known, Knows(request));
  if (!known) return absl::NotFoundError("the server has no such service");
  const std::lock_guard lock(mutex_);
  call->Reply(Reply(state_));
  return absl::OkStatus();
}

absl::Status Health::Watch(const std::shared_ptr<Call>& call, const absl::Cord& request) {
  ASSIGN_OR_RETURN(const bool known, Knows(request));
  const std::lock_guard lock(mutex_);
  const auto is_stranger = [](const auto& watcher) { return watcher->call->is_stranger(); };
  if (watchers_.size() == kMostWatchers ||
      (call->is_stranger() && std::ranges::count_if(watchers_, is_stranger) == kMostStrangers)) {
    return Overloaded("health has its most watchers", absl::Seconds(1));
  }
  Tell(watchers_.emplace_back(std::make_shared<Watcher>(Watcher{call, known})));
  return absl::OkStatus();
}

void Health::Tell(const std::shared_ptr<Watcher>& watcher) {
  const State state = watcher->knows_service ? state_ : kUnknownService;
  if (watcher->writing || watcher->told == state) return;
  watcher->writing = true;
  watcher->told = state;
  watcher->call->Write(Reply(state), [this, watcher](bool /*sent*/) {
    const std::lock_guard lock(mutex_);
    watcher->writing = false;
    Tell(watcher);
  });
}

}  // namespace sparsewire
