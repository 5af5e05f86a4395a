#include "core/stated_epilogue.h"

namespace sparsewire {

const char* NameOf(Activation activation) {
  constexpr std::array kNames = {"none", "relu", "relu_sq", "gelu", "gelu_tanh", "silu", "tanh"};
  return kNames[static_cast<size_t>(activation)];
}

const char* NameOf(Gate gate) {
  constexpr std::array kNames = {"none", "glu", "swiglu", "reglu", "geglu", "swiglu_oai"};
  return kNames[static_cast<size_t>(gate)];
}

const char* NameOf(Pairing pairing) {
  return pairing == Pairing::kInterleaved ? "interleaved" : "concatenated";
}

Dense Transposed(const Dense& dense) {
  if (dense.is_vector()) return dense;
  Array array = dense.array();
  const Layout layout = LayoutOf(array).Transposed();
  array.shape = {layout.rows, layout.columns};
  array.strides = {layout.row_stride, layout.column_stride};
  // It reaches over the same elements, so it passes the same checks.
  return *Dense::From(std::move(array));
}

Array InOrder(const Dense& dense, Order order) {
  if (order == Order::kRowMajor) return dense.Packed().array();
  return Transposed(Transposed(dense).Packed()).array();
}

}  // namespace sparsewire
