#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace sparsewire::bench {

struct Timing {
  std::string kernel;
  int variant = 0;              // 0 is the plan as it was built, and 1 the first of its Variants.
  double seconds = 0;           // The median, for one product.
  double planning_seconds = 0;  // To tune for this width, or to build this one kernel's plan.
  int64_t plan_bytes = 0;       // Of our kernels only.
  std::string failure;          // Empty if it ran and its answer was right.

  // Such as "sliced", or "sliced/2" for a variant.
  std::string label() const;
};

// Null if all of them failed.
const Timing* Fastest(std::span<const Timing> timings);

// One matrix in one work at one width.
struct Measurement {
  std::string set;
  std::string matrix;
  std::string work;
  int64_t width = 0;
  int64_t entries = 0;
  int64_t operand_bytes = 0;  // x and y.
  double bandwidth = 0;       // Of a copy in the same run, in bytes a second.
  std::vector<Timing> ours;   // What the planner serves, or every kernel.
  std::vector<Timing> baselines;

  // The fastest of ours against the fastest baseline.
  std::optional<double> speedup() const;

  // Among ours.
  int64_t failures() const;

  double BytesPerEntry(const Timing& timing) const;

  // Counts the plan, x and y once each.
  double BandwidthShare(const Timing& timing) const;
};

struct Results {
  std::string device;
  std::string against;  // The libraries of the baselines.
  bool every_kernel = false;
  std::vector<Measurement> measurements;

  // Names those three.
  std::string title() const;
};

// The speed-ups of some cases.
struct Summary {
  std::string set;
  std::string work;
  std::vector<int64_t> widths;
  std::vector<const Measurement*> cases;  // Those that have a speed-up. Never empty.

  double geometric_mean() const;
  const Measurement& worst() const;

  // Such as "skinny, N = 4, 8, 16".
  std::string label() const;
};

// One for each set and work, in the order in which they first appear.
std::vector<Summary> Summarize(std::span<const Measurement> measurements);

// One for each width.
std::vector<Summary> SplitByWidth(const Summary& summary);

// Each name that `name_of` gives for the items, once, in the order in which they first appear.
std::vector<std::string> Distinct(const auto& items, auto name_of) {
  std::vector<std::string> names;
  for (const auto& item : items) {
    const std::string name = std::invoke(name_of, item);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

}  // namespace sparsewire::bench
