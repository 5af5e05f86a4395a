#include "server/rpc/routes.h"

#include <utility>

#include "core/error.h"
#include "proto/wire.h"
#include "server/rpc/handlers.h"

namespace sparsewire {
namespace {

template <typename Start, typename... Bound>
Handler OnThisThread(Start start, Bound&... bound) {
  return [start, &bound...](const std::shared_ptr<Call>& call, const absl::Cord& message) {
    call->FinishIfFails([&] { return start(bound..., call, message); });
  };
}

template <typename Request, typename Response>
Handler OnAWorker(absl::StatusOr<Response> (*handle)(const Context&, const Request&),
                  const Context& context) {
  const auto answer = [handle, &context](const absl::Cord& message) -> absl::StatusOr<Response> {
    Request request;
    RETURN_IF_ERROR(ParseMessage(message, request).status());
    return handle(context, request);
  };
  return [answer, &context](const std::shared_ptr<Call>& call, const absl::Cord& message) {
    context.workers.Run([answer, call, message] {
      const absl::StatusOr<Response> response = CatchBadAlloc([&] { return answer(message); });
      response.ok() ? call->Reply(SerializeMessage(*response)) : call->Finish(response.status());
    });
  };
}

}  // namespace

std::map<std::string, Handler> Routes(const Context& context, Metrics& metrics) {
  return {
      {"Put", OnThisThread(HandlePut, context)},
      {"Get", OnThisThread(HandleGet, context)},
      {"Describe", OnAWorker(HandleDescribe, context)},
      {"List", OnAWorker(HandleList, context)},
      {"Delete", OnAWorker(HandleDelete, context)},
      {"Promote", OnAWorker(HandlePromote, context)},
      {"Multiply", OnThisThread(HandleMultiply, context, metrics)},
      {"Elementwise", OnThisThread(HandleElementwise, context, metrics)},
      {"Chain", OnThisThread(HandleChain, context, metrics)},
      {"Convert", OnThisThread(HandleConvert, context, metrics)},
      {"Compress", OnThisThread(HandleCompress, context, metrics)},
      {"Info", OnAWorker(HandleInfo, context)},
  };
}

}  // namespace sparsewire
