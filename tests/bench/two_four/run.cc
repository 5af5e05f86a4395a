#include "tests/bench/two_four/run.h"

#include <algorithm>
#include <iostream>
#include <iterator>

#include "absl/algorithm/container.h"
#include "core/error.h"
#include "core/io/file.h"
#include "core/product_types.h"
#include "kernels/backends.h"
#include "tests/bench/kernels/json.h"
#include "tests/bench/kernels/measure.h"
#include "tests/bench/kernels/text.h"
#include "tests/bench/two_four/compression.h"
#include "tests/bench/two_four/weights.h"

namespace sparsewire::bench {
namespace {

// The card slows down as it draws power, so these are those of peers.py.
constexpr Effort kEffort = {5, 0.01, 0.1};
constexpr int64_t kRotatedBytes = 400'000'000;  // Eight times the L2 cache of an H100.

constexpr Effort kEffortForEveryKernel = {3, 0.002};

// On a wider x, the planner would time the CSR kernels only to find them far behind.
constexpr int64_t kWidestForCsrKernels = 16;

std::vector<Kernel> TwoFourKernels(const Backend& backend) {
  std::vector<Kernel> kernels;
  std::ranges::copy_if(backend.kernels(), std::back_inserter(kernels), &Kernel::two_four_only);
  return kernels;
}

// Those, and the defaults that a planner must have. All the kernels if there are none.
std::vector<Kernel> EntrantsForWideX(const Backend& backend) {
  const std::span<const Kernel> all = backend.kernels();
  std::vector<Kernel> kernels = TwoFourKernels(backend);
  if (kernels.empty()) return {all.begin(), all.end()};
  std::ranges::copy_if(all, std::back_inserter(kernels), &Kernel::instant);
  return kernels;
}

class TwoFourRun {
 public:
  TwoFourRun(const TwoFourOptions& options, Rig rig)
      : options_(options),
        rig_(std::move(rig)),
        results_({.device = rig_.backend.device(), .every_kernel = options.every_kernel}) {}

  absl::Status Time(std::span<const WeightShape> shapes) {
    RETURN_IF_ERROR(Save());  // A bad path is found before the work is done.
    std::cout << Heading(results_, rig_.bandwidth) << std::flush;
    for (const WeightShape& shape : shapes) {
      const Pattern pattern = shape.RandomTwoFour();
      for (const std::string& dtype : options_.dtypes) {
        ASSIGN_OR_RETURN(const std::vector<Exercise> exercises,
                         MakeExercises(pattern, WorksIn(*DTypeNamed(dtype))));
        for (const Exercise& exercise : exercises) RETURN_IF_ERROR(TimeProducts(shape, exercise));
        if (dtype == "f16" && Wants("compress")) RETURN_IF_ERROR(TimeCompression(shape, pattern));
        RETURN_IF_ERROR(Save());
      }
    }
    int64_t failures = 0;
    for (const Measurement& each : results_.measurements) failures += each.failures();
    if (failures == 0) return absl::OkStatus();
    return absl::DataLossError(absl::StrCat(failures, " failed: see the lines marked FAILED"));
  }

 private:
  bool Wants(absl::string_view work) const { return absl::c_linear_search(options_.works, work); }

  std::vector<Work> WorksIn(DType dtype) const {
    Work work = {.name = NameOf(dtype),
                 .widths = options_.widths,
                 .dtype = dtype,
                 .result = UsualResultDType(dtype)};
    std::vector<Work> works;
    if (Wants("product")) works.push_back(work);
    work.name += "-swiglu";
    work.gate = Gate::kSwiglu;
    if (Wants("swiglu") && dtype == DType::kF16) works.push_back(work);
    return works;
  }

  absl::Status TimeProducts(const WeightShape& shape, const Exercise& exercise) {
    const std::vector<Kernel> wide_entrants = EntrantsForWideX(rig_.backend);
    for (const bool wide : {false, true}) {
      Exercise part = {exercise.a, exercise.noise};
      for (const Case& each : exercise.cases) {
        if ((each.width() > kWidestForCsrKernels) == wide) part.cases.push_back(each);
      }
      if (part.cases.empty()) continue;
      Rig rig = rig_;
      if (wide) rig.entrants = wide_entrants;
      RETURN_IF_ERROR(Measure(rig, part, [&](Measurement each) { Take(shape, std::move(each)); }));
    }
    return absl::OkStatus();
  }

  // Of weights that are 2:4 already, as PyTorch takes them, and of full ones, pruned by magnitude.
  absl::Status TimeCompression(const WeightShape& shape, const Pattern& pattern) {
    ASSIGN_OR_RETURN(const CanonicalCsr a, pattern.WithRandomValues(DType::kF16));
    ASSIGN_OR_RETURN(const Elements sparse, Recoder::Host().ToDense(a.array()));
    const Elements full = RandomValues(a.dtype(), sparse.size(), /*seed=*/5);
    const Layout layout = Layout::RowMajor(shape.rows, shape.columns);
    Take(shape,
         MeasureCompression(rig_, "compress", {sparse.data(), a.dtype(), layout}, Pruning::kNone));
    Take(shape,
         MeasureCompression(rig_, "prune", {full.data(), a.dtype(), layout}, Pruning::kMagnitude));
    return absl::OkStatus();
  }

  void Take(const WeightShape& shape, Measurement measurement) {
    measurement.set = "2:4";
    measurement.matrix = shape.name();
    std::cout << Lines(measurement, results_.every_kernel) << std::flush;
    results_.measurements.push_back(std::move(measurement));
  }

  absl::Status Save() const {
    if (options_.json.empty()) return absl::OkStatus();
    return WriteFile(options_.json, absl::Cord(ToJson(results_)));
  }

  const TwoFourOptions& options_;
  const Rig rig_;
  Results results_;
};

}  // namespace

absl::Status TimeTwoFour(const TwoFourOptions& options) {
  std::vector<WeightShape> shapes;
  int64_t largest = 0;
  for (const std::string& name : options.shapes) {
    ASSIGN_OR_RETURN(shapes.emplace_back(), WeightShape::Named(name));
    largest = std::max(largest, shapes.back().rows * shapes.back().columns);
  }
  ASSIGN_OR_RETURN(const OpenedBackend opened, OpenBackend(options.backend, {}));
  Backend& backend = *opened.backend;
  ASSIGN_OR_RETURN(const std::unique_ptr<Lane> lane, backend.NewLane());
  Rig rig = {.backend = backend, .lane = *lane, .effort = kEffort, .rotated_bytes = kRotatedBytes};
  if (options.every_kernel) {
    rig.kernels = TwoFourKernels(backend);
    rig.effort = kEffortForEveryKernel;
    if (rig.kernels->empty()) {
      return absl::InvalidArgumentError(absl::StrCat("--every-kernel needs a 2:4 kernel, and the ",
                                                     backend.name(), " back end has none"));
    }
  }
  // The copy of `kernels`, unless the weights are so small that the run should be quick.
  ASSIGN_OR_RETURN(rig.bandwidth, MeasureBandwidth(*lane, std::min(512 * kMiB, 32 * largest)));
  return TwoFourRun(options, std::move(rig)).Time(shapes);
}

}  // namespace sparsewire::bench
