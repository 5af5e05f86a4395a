// An epilogue as a caller states it, before it is checked against a product.
#pragma once

#include <array>
#include <complex>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "core/dense.h"
#include "core/epilogue.h"
#include "core/error.h"

namespace sparsewire {

inline constexpr std::array kActivations = {Activation::kRelu, Activation::kReluSq,
                                            Activation::kGelu, Activation::kGeluTanh,
                                            Activation::kSilu, Activation::kTanh};
inline constexpr std::array kGates = {Gate::kGlu, Gate::kSwiglu, Gate::kReglu, Gate::kGeglu,
                                      Gate::kSwigluOai};
inline constexpr std::array kPairings = {Pairing::kInterleaved, Pairing::kConcatenated};

// Such as "gelu_tanh", "swiglu" and "interleaved".
const char* NameOf(Activation activation);
const char* NameOf(Gate gate);
const char* NameOf(Pairing pairing);

// The same elements with no gaps, item after item, and each item in that order. It shares the
// memory if they lie so already. Only a column-major matrix has strides.
Array InOrder(const Dense& dense, Order order);

// The transpose of each item, in the same memory. That of a vector is itself.
Dense Transposed(const Dense& dense);

// Epilogue has the formula. The numbers are real unless the result is complex, and whole if it is
// i32. `Operand` is whatever stands for a dense array.
template <typename Operand>
struct StatedEpilogue {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  // Has the shape of P and the dtype of the result. If it is not a batch, every item shares it.
  std::optional<Operand> c;
  // Vectors of any dtype, with one element for each row or column of P. Every item shares them.
  std::optional<Operand> scale_per_row;
  std::optional<Operand> scale_per_column;
  std::optional<Operand> bias_per_row;
  std::optional<Operand> bias_per_column;
  Activation activation = Activation::kNone;
  Gate gate = Gate::kNone;
  Pairing pairing = Pairing::kInterleaved;
  std::optional<DType> dtype;  // Of the result. If unset, that of x, or i32 for i8.
  Order order = Order::kRowMajor;

  bool keeps_values() const {
    return alpha == 1.0 && beta == 0.0 && !scale_per_row && !scale_per_column && !bias_per_row &&
           !bias_per_column && activation == Activation::kNone && gate == Gate::kNone;
  }

  // c and then the vectors, in the order of kEpilogueFields.
  auto operands() {
    return std::array{&c, &scale_per_row, &scale_per_column, &bias_per_row, &bias_per_column};
  }
  auto operands() const {
    return std::array{&c, &scale_per_row, &scale_per_column, &bias_per_row, &bias_per_column};
  }
};

inline constexpr std::array kEpilogueFields = {"c", "scale_per_row", "scale_per_column",
                                               "bias_per_row", "bias_per_column"};

// The same epilogue over what `translate(field, operand)` makes of each operand that it reads.
template <typename To, typename From, typename Translation>
absl::StatusOr<StatedEpilogue<To>> Translate(const StatedEpilogue<From>& from,
                                             Translation translate) {
  StatedEpilogue<To> to = {.alpha = from.alpha,
                           .beta = from.beta,
                           .activation = from.activation,
                           .gate = from.gate,
                           .pairing = from.pairing,
                           .dtype = from.dtype,
                           .order = from.order};
  for (size_t i = from.beta == 0.0 ? 1 : 0; i < kEpilogueFields.size(); ++i) {
    if (const std::optional<From>& operand = *from.operands()[i]) {
      SPARSEWIRE_ASSIGN_OR_RETURN(*to.operands()[i], translate(kEpilogueFields[i], *operand));
    }
  }
  return to;
}

}  // namespace sparsewire
