#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "server/ops/context.h"
#include "server/rpc/call.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// The limits that Info reports, but for those that a Context has.
struct StatedLimits {
  Admission::Limits admitted;
  int64_t max_streams;
  absl::Duration idle_timeout;
  int64_t max_names;
  int64_t max_stored_bytes;
  int64_t cache_bytes;
};

// The route of each RPC, by name. They refer to `context` and `metrics`.
std::map<std::string, RpcRoute> Routes(const Context& context, const StatedLimits& limits,
                                       Metrics& metrics);

}  // namespace sparsewire
