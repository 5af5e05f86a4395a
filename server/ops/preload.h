#pragma once

#include <span>
#include <string>

#include "server/ops/context.h"

namespace sparsewire {

// Loads and tunes each name, name@version or PREFIX* in turn. Blocks, also for as long as the store
// is down. One that fails for another cause is logged and passed over: else whoever deletes a name
// could keep the server from starting.
void Preload(const Context& context, std::span<const std::string> patterns);

}  // namespace sparsewire
