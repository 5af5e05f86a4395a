#pragma once

#include <map>
#include <string>

#include "server/ops/context.h"
#include "server/rpc/call.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// The handler of each RPC, by name. They refer to the arguments.
std::map<std::string, Handler> Routes(const Context& context, Metrics& metrics);

}  // namespace sparsewire
