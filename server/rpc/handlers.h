// One handler for each RPC. They turn messages into operations, and results into messages.
#pragma once

#include <memory>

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

// These carry payloads, and are Handlers once bound. Get, Compress and Convert block.
absl::Status HandlePut(const Context& context, const std::shared_ptr<Call>& call,
                       const absl::Cord& first);
absl::Status HandleGet(const Context& context, const std::shared_ptr<Call>& call,
                       const absl::Cord& message);
absl::Status HandleMultiply(const Context& context, Metrics& metrics,
                            const std::shared_ptr<Call>& call, const absl::Cord& message);
absl::Status HandleElementwise(const Context& context, Metrics& metrics,
                               const std::shared_ptr<Call>& call, const absl::Cord& message);
absl::Status HandleChain(const Context& context, Metrics& metrics,
                         const std::shared_ptr<Call>& call, const absl::Cord& message);
absl::Status HandleConv2d(const Context& context, Metrics& metrics,
                          const std::shared_ptr<Call>& call, const absl::Cord& message);
absl::Status HandleTopK(const Context& context, Metrics& metrics, const std::shared_ptr<Call>& call,
                        const absl::Cord& message);
absl::Status HandleSolve(const Context& context, Metrics& metrics,
                         const std::shared_ptr<Call>& call, const absl::Cord& message);
absl::Status HandlePageRank(const Context& context, Metrics& metrics,
                            const std::shared_ptr<Call>& call, const absl::Cord& message);
absl::Status HandleCompress(const Context& context, Metrics& metrics,
                            const std::shared_ptr<Call>& call, const absl::Cord& message);
absl::Status HandleConvert(const Context& context, Metrics& metrics,
                           const std::shared_ptr<Call>& call, const absl::Cord& message);

}  // namespace sparsewire
