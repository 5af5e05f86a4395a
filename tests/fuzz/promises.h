// What must hold of any input. A broken promise ends the process, which a fuzzer calls a finding.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/canonical.h"
#include "core/sizes.h"

namespace sparsewire {

// Stands for a server's admission: work that is known to need more memory is not begun.
inline constexpr int64_t kAdmittedBytes = 64 * kKiB;
absl::Status Admit(int64_t bytes);

void Require(bool holds, absl::string_view promise);
void RequireOk(const absl::Status& status);
void RequireSame(const Array& one, const Array& other, absl::string_view promise);

template <typename T>
T Required(absl::StatusOr<T> result) {
  RequireOk(result.status());
  return *std::move(result);
}

// Returns `status`, which is OK, or blames the input, with a reason and in one line of UTF-8.
absl::Status RequireClear(const absl::Status& status);

// Canonical::From, if it is admitted. What it accepts must be in the form that it claims.
absl::StatusOr<Canonical> Canonicalize(const Array& unchecked);

std::string ToBytes(const Elements& elements);

}  // namespace sparsewire
