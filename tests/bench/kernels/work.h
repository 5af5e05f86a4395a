#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/epilogue.h"
#include "tests/bench/kernels/random.h"

namespace sparsewire::bench {

// A kind of product, and one row of the summary.
struct Work {
  std::string name;
  std::vector<int64_t> widths;
  Op op = Op::kNone;
  Values values = Values::kAny;
  DType dtype = DType::kF32;
  std::optional<DType> result;  // By default, that of the sums.
  Gate gate = Gate::kNone;
};

// spmv, transposed, few-values, skinny or wide, in f32 unless -f64, -f16 or -bf16 follows.
absl::StatusOr<Work> WorkNamed(absl::string_view name);

}  // namespace sparsewire::bench
