#include "server/rpc/routes.h"

#include <functional>
#include <utility>

#include "core/error.h"
#include "proto/wire.h"
#include "server/rpc/handlers.h"

namespace sparsewire {
namespace {

Handler OnAWorker(const Context& context, Handler handler) {
  return [&context, handler = std::move(handler)](const auto& call, const absl::Cord& message) {
    const auto handle = [&handler, call, message] {
      RETURN_IF_ERROR(call->CheckStillWaits());
      return handler(call, message);
    };
    context.workers.Run([call, handle] { call->FinishIfFails(handle); }, call->principal());
    return absl::OkStatus();
  };
}

// Each of gRPC's threads serves many callers, so a message that is slow to parse or copy leaves it.
Handler OnAWorkerIfLarge(const Context& context, const Handler& handler) {
  constexpr size_t kLargestQuickMessage = 2 * kMiB;
  return [handler, elsewhere = OnAWorker(context, handler)](const auto& call, const auto& message) {
    return (message.size() <= kLargestQuickMessage ? handler : elsewhere)(call, message);
  };
}

// For an RPC with no payloads.
template <typename Request, typename Answer>
Handler Plain(Answer answer) {
  return [answer](const std::shared_ptr<Call>& call, const absl::Cord& message) {
    Request request;
    RETURN_IF_ERROR(ParseMessage(message, request).status());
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

std::map<std::string, Route> Routes(const Context& context, const StatedLimits& limits,
                                    Metrics& metrics) {
  const auto catalog = [](Role role, Handler handler) {
    return Route{role, /*computes=*/false, std::move(handler)};
  };
  const auto compute = [&](auto place, auto handle) {
    const Handler handler = std::bind_front(handle, std::cref(context), std::ref(metrics));
    return Route{Role::kRead, /*computes=*/true, place(context, handler)};
  };
  const Handler put = std::bind_front(HandlePut, std::cref(context));
  const Handler get = std::bind_front(HandleGet, std::cref(context));
  const Handler info =
      Plain<v1::InfoRequest>(std::bind_front(HandleInfo, std::cref(context), limits));
  return {
      {"Put", catalog(Role::kWrite, OnAWorkerIfLarge(context, put))},
      {"Get", catalog(Role::kRead, OnAWorker(context, get))},
      {"Describe", catalog(Role::kRead, Plain(HandleDescribe, context))},
      {"List", catalog(Role::kRead, Plain(HandleList, context))},
      {"Delete", catalog(Role::kWrite, Plain(HandleDelete, context))},
      {"Promote", catalog(Role::kWrite, Plain(HandlePromote, context))},
      {"Multiply", compute(OnAWorkerIfLarge, HandleMultiply)},
      {"Elementwise", compute(OnAWorkerIfLarge, HandleElementwise)},
      {"Chain", compute(OnAWorkerIfLarge, HandleChain)},
      {"Convert", compute(OnAWorker, HandleConvert)},
      {"Compress", compute(OnAWorker, HandleCompress)},
      {"Info", catalog(Role::kRead, OnAWorkerIfLarge(context, info))},
  };
}

}  // namespace sparsewire
