#include "server/rpc/routes.h"

#include <functional>
#include <utility>

#include "core/error.h"
#include "proto/wire.h"
#include "server/rpc/handlers.h"
#include "server/rpc/messages.h"

namespace sparsewire {
namespace {

// Admits what a long header may take once it is parsed. Returns whether the message has one.
absl::StatusOr<bool> AdmitHeader(const Call& call, const absl::Cord& message) {
  constexpr int64_t kLongHeader = 64 * kKiB;
  if (message.size() <= kLongHeader) return false;
  ASSIGN_OR_RETURN(const int64_t bytes, HeaderBytes(message));
  if (bytes <= kLongHeader) return false;
  RETURN_IF_ERROR(
      Suffixed(call.Admit(kHeaderGrowth * bytes), "; payloads need far less than lists"));
  return true;
}

// Each of gRPC's threads serves many callers. A message larger than `quick_bytes`, or one that is
// slow to parse, goes to a worker.
Handler Placed(const Context& context, int64_t quick_bytes, Handler handler) {
  return [&context, quick_bytes, handler = std::move(handler)](
             const auto& call, const absl::Cord& message) -> absl::Status {
    ASSIGN_OR_RETURN(const bool slow, AdmitHeader(*call, message));
    if (!slow && std::ssize(message) <= quick_bytes) return handler(call, message);
    const auto handle = [&handler, call, message] {
      RETURN_IF_ERROR(call->CheckStillWaits());
      return handler(call, message);
    };
    context.workers.Run([call, handle] { call->FinishIfFails(handle); }, call->principal());
    return absl::OkStatus();
  };
}

Handler OnAWorker(const Context& context, Handler handler) {
  return Placed(context, -1, std::move(handler));
}

Handler OnAWorkerIfLarge(const Context& context, Handler handler) {
  return Placed(context, 2 * kMiB, std::move(handler));
}

// For an RPC with no payloads.
template <typename Request, typename Answer>
Handler Plain(Answer answer) {
  return [answer](const std::shared_ptr<Call>& call, const absl::Cord& message) {
    Request request;
    RETURN_IF_ERROR(ParseRequest(message, request).status());
    ASSIGN_OR_RETURN(const auto response, answer(*call, request));
    call->Reply(SerializeMessage(response));
    return absl::OkStatus();
  };
}

template <typename Request, typename Response>
Handler Plain(absl::StatusOr<Response> (*answer)(const Context&, Call&, const Request&),
              const Context& context) {
  return OnAWorker(context, Plain<Request>(std::bind_front(answer, std::cref(context))));
}

}  // namespace

std::map<std::string, RpcRoute> Routes(const Context& context, const StatedLimits& limits,
                                       Metrics& metrics) {
  const auto catalog = [](Role role, Handler handler) {
    return RpcRoute{role, /*computes=*/false, std::move(handler)};
  };
  const Handler put = std::bind_front(HandlePut, std::cref(context));
  const Handler get = std::bind_front(HandleGet, std::cref(context));
  const Handler info =
      Plain<v1::InfoRequest>(std::bind_front(HandleInfo, std::cref(context), limits));
  std::map<std::string, RpcRoute> routes = {
      {"Put", catalog(Role::kWrite, OnAWorkerIfLarge(context, put))},
      {"Get", catalog(Role::kRead, OnAWorker(context, get))},
      {"Describe", catalog(Role::kRead, Plain(HandleDescribe, context))},
      {"List", catalog(Role::kRead, Plain(HandleList, context))},
      {"Delete", catalog(Role::kWrite, Plain(HandleDelete, context))},
      {"Promote", catalog(Role::kWrite, Plain(HandlePromote, context))},
      {"Info", catalog(Role::kRead, OnAWorkerIfLarge(context, info))},
  };
  for (const ComputeRpc& rpc : ComputeRpcs()) {
    const Handler handler = std::bind_front(rpc.handle, std::cref(context), std::ref(metrics));
    routes[rpc.name] = {Role::kRead, /*computes=*/true,
                        (rpc.blocks ? OnAWorker : OnAWorkerIfLarge)(context, handler)};
  }
  return routes;
}

}  // namespace sparsewire
