#pragma once

#include <memory>

#include "server/store/store.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// `store`, with each operation counted in `metrics`, which must outlive it. The log tells when an
// operation begins to fail, and when it works again.
std::unique_ptr<Store> Watched(std::unique_ptr<Store> store, Metrics& metrics);

}  // namespace sparsewire
