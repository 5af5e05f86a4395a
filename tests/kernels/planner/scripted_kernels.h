// Kernels whose size, speed and faults a test chooses, and a planner over them with a fake clock.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "kernels/cpu/cpu_lane.h"
#include "kernels/planner/planner.h"
#include "kernels/reference/reference_kernel.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

inline constexpr double kMicrosecond = 1e-6;

inline absl::Status Lost() { return Error(reason::kDeviceLost, "an illegal address"); }

// How a made-up kernel behaves, and what has been asked of it.
struct Script {
  double share_of_csr = 0;                   // The size of its plan.
  std::map<int64_t, double> microseconds;    // From each width on.
  std::vector<double> variant_factors = {};  // On those times.
  bool declines = false;
  bool fails = false;
  Reason failure = reason::kOutOfMemory;
  bool variants_throw = false;
  int launches_before_loss = -1;  // Of the device. With 0 it is lost in the build.
  int slow_launches = 0;  // The first so many take a fifth longer, as if the device were busy.

  int builds = 0;
  int launches = 0;
};

// A Kernel::build has no state of its own.
inline std::array<Script, 4> scripts;
inline double now = 0;

class ScriptedPlan : public Plan {
 public:
  ScriptedPlan(Script& script, Buffer memory, double factor)
      : script_(script), memory_(std::move(memory)), factor_(factor) {}

  int64_t bytes() const override { return memory_.size(); }
  bool Takes(const Window& /*x*/) const override { return true; }

  std::vector<PlanHandle> Variants(int64_t /*width*/) const override {
    if (script_.variants_throw) throw std::bad_alloc();
    std::vector<PlanHandle> variants;
    for (const double factor : script_.variant_factors) {
      variants.push_back(std::make_shared<ScriptedPlan>(script_, memory_, factor));
    }
    return variants;
  }

 private:
  void Enqueue(Lane& lane, View x, const Epilogue& /*epilogue*/, MutableView y) const override {
    if (script_.launches == script_.launches_before_loss) lane.Fail(Lost());
    EXPECT_NE(x.At<double>(x.rows() - 1, x.columns() - 1), 0);
    const double disturbance = script_.launches++ < script_.slow_launches ? 1.2 : 1;
    now += std::prev(script_.microseconds.upper_bound(y.columns()))->second * kMicrosecond *
           factor_ * disturbance;
  }

  Script& script_;
  const Buffer memory_;
  const double factor_;
};

template <size_t kIndex>
PlanHandle BuildScripted(Lane& lane, const ResidentCsr& a) {
  Script& script = scripts[kIndex];
  ++script.builds;
  if (script.declines) return nullptr;
  if (script.launches_before_loss == 0) lane.Fail(Lost());
  if (script.fails) lane.Fail(Error(script.failure, "no room for a plan"));
  const auto bytes = static_cast<int64_t>(script.share_of_csr * static_cast<double>(a.bytes()));
  const Buffer memory =
      script.share_of_csr > 0 ? lane.Allocate(bytes, Lifetime::kResident) : Buffer().Holding(a);
  return std::make_shared<ScriptedPlan>(script, memory, 1);
}

inline const std::array<Kernel, 5> kKernels = {{
    {.name = "narrow",
     .instant = false,
     .convolves = true,
     .max_width = 8,
     .build = BuildScripted<0>},
    {.name = "wide", .instant = false, .min_width = 2, .build = BuildScripted<1>},
    {.name = "steady", .instant = false, .deterministic = true, .build = BuildScripted<2>},
    {.name = "plain", .convolves = true, .build = BuildScripted<3>},
    kReferenceKernel,
}};

class Planning : public ::testing::Test {
 protected:
  Planning() {
    narrow_ = {.share_of_csr = 0.5, .microseconds = {{1, 100}}};
    wide_ = {.share_of_csr = 0.75, .microseconds = {{1, 200}}};
    steady_ = {.share_of_csr = 0.875, .microseconds = {{1, 300}}};
    plain_ = {.microseconds = {{1, 400}}};
  }

  // The budget holds this many CSRs.
  void Limit(double csrs) {
    budgets_.reset(new Budgets{ByteBudget(), ByteBudget(Bytes(csrs)), ByteBudget()});
    lane_.emplace(*budgets_);
  }
  void SetUp() override { Limit(100); }

  int64_t Bytes(double csrs) const {
    return static_cast<int64_t>(csrs * static_cast<double>(a_.bytes()));
  }
  std::string Chosen(Planner& planner, Use use = {}) {
    return Must(planner.Choose(*lane_, use)).kernel->name;
  }
  std::string Tuned(Planner& planner, int64_t width = 1) {
    return planner.Tune(*lane_, width).kernel->name;
  }
  // One step of a call on all of `planners`, which does `more` while it holds their plans.
  absl::Status Call(
      const std::vector<Planner*>& planners,
      const std::function<void(Lane&)>& more = [](Lane&) {}) {
    CpuLane lane(*budgets_);
    return options_.residency->Run(lane, [&]() -> absl::Status {
      std::vector<Choice> choices;
      for (Planner* planner : planners) {
        ASSIGN_OR_RETURN(choices.emplace_back(), planner->Choose(lane, {}));
      }
      more(lane);
      return lane.Wait();
    });
  }
  Planner NewPlanner() const { return {a_, Op::kNone, options_}; }

  Script& narrow_ = scripts[0];
  Script& wide_ = scripts[1];
  Script& steady_ = scripts[2];
  Script& plain_ = scripts[3];
  // Over the least limit, and a multiple of 8 bytes.
  const CanonicalCsr a_ = RandomCsr(
      255, 255, [](int64_t) { return 200; }, DType::kF64, 1);
  Planner::Options options_ = {.kernels = kKernels, .clock = [] { return now; }};
  std::unique_ptr<Budgets> budgets_;
  std::optional<CpuLane> lane_;
  Planner planner_ = NewPlanner();
};

}  // namespace sparsewire
