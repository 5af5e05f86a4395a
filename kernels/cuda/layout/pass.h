#pragma once

#include <cstddef>
#include <cstdint>

#include "core/epilogue.h"

namespace sparsewire {

// Where a sum goes: to row `target` of y, or if that is negative, to partial sum `~target`.
using Target = int32_t;

// Padded rows in device memory. With a stride of 32 bits, one multiplication finds a row.
template <typename Byte>
struct DeviceRows {
  Byte* data;
  uint32_t stride;  // In bytes.

  constexpr Byte* Row(uint32_t row) const { return data + uint64_t{row} * stride; }
};

// The operands of one pass over a matrix, which takes some of the columns of x.
struct Pass {
  DeviceRows<const std::byte> x;
  DeviceRows<std::byte> y;
  DeviceRows<std::byte> partials;
  int32_t width;
  DType x_dtype;
  bool is_vector;  // The operands have one column and no padding.
  bool is_plain;   // The epilogue is the identity.
  Epilogue epilogue;
};

}  // namespace sparsewire
