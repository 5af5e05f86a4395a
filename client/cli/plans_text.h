#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "client/cpp/types.h"

namespace sparsewire::cli {

// A table with a row for each plan, and below it one for each kernel that it was timed against.
std::string PlansText(std::span<const PlanInfo> plans, int64_t entries, absl::string_view indent);

}  // namespace sparsewire::cli
