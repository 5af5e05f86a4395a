// The sets of matrices that kernels are timed on. `scale` multiplies the number of entries.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/bench/kernels/pattern.h"

namespace sparsewire::bench {

struct Subject {
  std::string set;
  std::string name;
  std::function<absl::StatusOr<Pattern>()> make;
};

// Stencils, a power-law graph, and uniform matrices of three densities.
std::vector<Subject> GeneratedSet(double scale);

// Refuses a missing file, and two that would have one name, before any time is spent.
absl::Status CheckFiles(std::span<const std::string> paths);

// Each matrix at its own size, named by its file without the extensions.
std::vector<Subject> FileSet(std::span<const std::string> paths);

// Each of those along the diagonal, to 40 M entries or 16 M rows or columns, which no cache holds.
std::vector<Subject> RepeatedSet(std::span<const std::string> paths, double scale);

}  // namespace sparsewire::bench
