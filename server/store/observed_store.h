#pragma once

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/store/store.h"

namespace sparsewire {

// Told of each call to one operation of a store, when it has ended.
using StoreObserver = std::function<void(const absl::Status&, absl::Duration)>;

// `store`, with an observer for each operation. `observer_of` is given names such as "read_record".
std::unique_ptr<Store> Observed(std::unique_ptr<Store> store,
                                const std::function<StoreObserver(const char*)>& observer_of);

}  // namespace sparsewire
