#include "server/store_watch.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <string>
#include <utility>

#include "core/error.h"
#include "server/store/observed_store.h"

namespace sparsewire {

std::unique_ptr<Store> Watched(std::unique_ptr<Store> store, Metrics& metrics) {
  return Observed(std::move(store), [&metrics](const char* operation) {
    return [operation, count = metrics.StoreCounterFor(operation),
            failing = std::make_shared<std::atomic<bool>>()](const absl::Status& status,
                                                             absl::Duration time) {
      // A missing key is an answer: most notes are missing when they are first looked for.
      const bool failed = !status.ok() && !absl::IsDataLoss(status);
      count(failed, time);
      if (failing->exchange(failed) == failed) return;
      if (failed) {
        spdlog::warn("the store fails {}: {}", operation, std::string(status.message()));
      } else {
        spdlog::info("the store serves {} again", operation);
      }
    };
  });
}

}  // namespace sparsewire
