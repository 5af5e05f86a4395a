// What a fuzzer drives. docs/testing.md says how to run one.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

struct FuzzTarget {
  const char* name;
  // Inputs that `run` accepts, made by the project's own writers.
  std::vector<std::string> (*seeds)();
  // Whether the product accepts `input`. Ends the process if it breaks a promise on the way.
  absl::Status (*run)(absl::string_view input);
};

extern const FuzzTarget kCodecTarget, kArrayTarget, kMtxTarget, kEdgesTarget, kNpyTarget,
    kNpzTarget, kSafetensorsTarget;

inline constexpr std::array kFuzzTargets = {&kCodecTarget,      &kArrayTarget, &kMtxTarget,
                                            &kEdgesTarget,      &kNpyTarget,   &kNpzTarget,
                                            &kSafetensorsTarget};

}  // namespace sparsewire
