// One handler for each RPC. They turn messages into operations, and results into messages.
#pragma once

#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "server/ops/context.h"
#include "server/rpc/call.h"
#include "server/rpc/routes.h"
#include "server/telemetry/metrics.h"
#include "sparsewire/v1/catalog.pb.h"
#include "sparsewire/v1/service.pb.h"

namespace sparsewire {

// These have no payloads. All but the last may block.
absl::StatusOr<v1::DescribeResponse> HandleDescribe(const Context&, Call&,
                                                    const v1::DescribeRequest&);
absl::StatusOr<v1::ListResponse> HandleList(const Context&, Call&, const v1::ListRequest&);
absl::StatusOr<v1::DeleteResponse> HandleDelete(const Context&, Call&, const v1::DeleteRequest&);
absl::StatusOr<v1::PromoteResponse> HandlePromote(const Context&, Call&, const v1::PromoteRequest&);
absl::StatusOr<v1::InfoResponse> HandleInfo(const Context&, const StatedLimits&, Call&,
                                            const v1::InfoRequest&);

// These carry payloads, and are Handlers once bound. Get blocks.
absl::Status HandlePut(const Context& context, const std::shared_ptr<Call>& call,
                       const absl::Cord& first);
absl::Status HandleGet(const Context& context, const std::shared_ptr<Call>& call,
                       const absl::Cord& message);

struct ComputeRpc {
  const char* name;
  absl::Status (*handle)(const Context&, Metrics&, const std::shared_ptr<Call>&, const absl::Cord&);
  bool blocks = false;
};

// All that queue for a lane.
std::span<const ComputeRpc> ComputeRpcs();

}  // namespace sparsewire
