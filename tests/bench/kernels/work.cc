#include "tests/bench/kernels/work.h"

#include "core/error.h"

namespace sparsewire::bench {

absl::StatusOr<Work> WorkNamed(absl::string_view name) {
  const std::vector<Work> kinds = {{"spmv", {1}},
                                   {"transposed", {1}, Op::kTranspose},
                                   {"few-values", {1}, Op::kNone, Values::kFew},
                                   {"skinny", {4, 8, 16}},
                                   {"wide", {32, 128}}};
  for (const Work& kind : kinds) {
    if (name == kind.name) return kind;
    for (const DType dtype : {DType::kF64, DType::kF16, DType::kBF16}) {
      if (name != absl::StrCat(kind.name, "-", NameOf(dtype))) continue;
      return Work{std::string(name), kind.widths, kind.op, kind.values, dtype};
    }
  }
  return absl::InvalidArgumentError(
      Quoted(name) +
      " is not a work: take spmv, transposed, few-values, skinny or wide, and add -f64, -f16 or "
      "-bf16 for a dtype other than f32");
}

}  // namespace sparsewire::bench
