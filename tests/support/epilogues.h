// Epilogues with operands made from a seed.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/product_types.h"
#include "core/stated_epilogue.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

// As RandomDense, but integers are -1, 0 or 1, so that the square of a sum does not overflow.
inline Dense ModestDense(const Layout& layout, DType dtype, uint64_t seed) {
  if (!IsInteger(dtype)) return RandomDense(layout, dtype, seed);
  Array array = RandomDense(layout, DType::kF64, seed).array();
  std::vector<double> numbers = ToDoubles(array.values);
  for (double& number : numbers) number = static_cast<int>(number * 1.99);
  array.values = Numbers(dtype, numbers);
  return Must(Dense::From(array));
}

// With every scale, bias and addend, for sums of rows x columns that become `result`.
inline StatedEpilogue<Dense> FullEpilogue(int64_t rows, int64_t columns, DType sums, DType result,
                                          uint64_t seed = 0) {
  const auto vector = [&](int64_t length) {
    return ModestDense(Layout::RowMajor(length, 1), WorkingDType(sums, result), ++seed);
  };
  const double alpha = IsInteger(result) ? 2 : IsInteger(sums) ? 0.004 : -1.3;
  return {.alpha = {alpha, IsComplex(result) ? 0.5 : 0},
          .beta = -3,
          .c = ModestDense({rows, columns, 1, rows + 3}, result, seed + 9),
          .scale_per_row = vector(rows),
          .scale_per_column = vector(columns),
          .bias_per_row = vector(rows),
          .bias_per_column = vector(columns),
          .dtype = result};
}

// `linear` alone, then with each activation, and each gate in each pairing, that its dtype takes.
inline std::vector<StatedEpilogue<Dense>> WithEachEnding(const StatedEpilogue<Dense>& linear) {
  std::vector<StatedEpilogue<Dense>> all = {linear};
  const auto takes = [dtype = *linear.dtype](auto ending) {
    return IsInteger(dtype) ? IsIntegral(ending) : !IsComplex(dtype);
  };
  for (const Activation activation : kActivations) {
    if (takes(activation)) all.emplace_back(linear).activation = activation;
  }
  for (const Gate gate : kGates) {
    for (const Pairing pairing : kPairings) {
      if (!takes(gate)) continue;
      all.emplace_back(linear).gate = gate;
      all.back().pairing = pairing;
    }
  }
  return all;
}

// What a lane or a ProductCheck takes, for one item. `place` may move each operand to a lane.
inline Epilogue Plain(
    const StatedEpilogue<Dense>& stated, int64_t item = 0,
    const std::function<View(View)>& place = [](View view) { return view; }) {
  const auto data = [&](const std::optional<Dense>& vector) {
    return vector ? place(vector->view()).data : nullptr;
  };
  return {{stated.alpha.real(), stated.alpha.imag()},
          {stated.beta.real(), stated.beta.imag()},
          stated.c ? place(stated.c->view(stated.c->batch() ? item : 0)) : View(),
          data(stated.scale_per_row),
          data(stated.scale_per_column),
          data(stated.bias_per_row),
          data(stated.bias_per_column),
          stated.activation,
          stated.gate,
          stated.pairing};
}

// The same epilogue, as a request holds it.
template <typename Operand>
StatedEpilogue<Operand> Inline(const StatedEpilogue<Dense>& stated) {
  return Must(Translate<Operand>(stated, [](const char*, const Dense& dense) {
    return absl::StatusOr<Operand>(dense.array());
  }));
}

inline std::string TextOf(const StatedEpilogue<Dense>& stated) {
  return absl::StrCat("activation ", NameOf(stated.activation), ", gate ", NameOf(stated.gate), " ",
                      NameOf(stated.pairing), ", to ",
                      stated.dtype ? NameOf(*stated.dtype) : "any");
}

}  // namespace sparsewire
