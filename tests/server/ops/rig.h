#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "kernels/backends.h"
#include "server/ops/context.h"
#include "server/store/directory_store.h"
#include "tests/server/scheduler/held_lane.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

struct PatientCaller : Caller {
  PatientCaller() = default;
  explicit PatientCaller(Admission& admission) { permit_ = Must(admission.Admit("patient", 0)); }

  absl::Time deadline() const override { return absl::InfiniteFuture(); }
  bool has_left() const override { return false; }
};

// All that a server has below its RPCs, with one lane.
struct Rig {
  // Without a store, it has an empty one of its own.
  explicit Rig(std::unique_ptr<Backend> opened, std::unique_ptr<Store> store = nullptr)
      : backend(std::move(opened)),
        catalog(store ? std::move(store) : Must(OpenDirectoryStore(directory.path())),
                {.clock = absl::UnixEpoch, .planning = planning}) {}

  const ScratchDirectory directory;
  const std::unique_ptr<Backend> backend;
  Admission admission{{.bytes = 64 * kMiB}};
  const Planner::Options planning = {backend->kernels(), StepBytes(*backend)};
  // The clock stands still, so the catalog never needs a worker to look at the store again.
  Catalog catalog;
  Scheduler scheduler{NewLanes(*backend, 1), {}};
  WorkerPool workers;
  Tuner tuner{scheduler, workers, {catalog.store(), backend->device(), planning.kernels}};
  const Context context{*backend, planning, catalog, scheduler, workers, tuner};
};

class OnEachBackend : public ::testing::TestWithParam<std::string> {
 protected:
  static constexpr Backend::Options kOptions = {.workspace_bytes = 4 * kMiB};

  static absl::StatusOr<std::unique_ptr<Backend>> Open() {
    return GetParam() == "cpu" ? OpenCpuBackend(kOptions) : OpenCudaBackend(kOptions);
  }

  void SetUp() override {
    absl::StatusOr<std::unique_ptr<Backend>> backend = Open();
    if (!backend.ok()) GTEST_SKIP() << backend.status().message();
    rig_.emplace(*std::move(backend));
  }

  std::optional<Rig> rig_;
};

}  // namespace sparsewire
