// The activations and gates of an epilogue. Free of Abseil, so that CUDA files can include it.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "core/numbers.h"

namespace sparsewire {

// kGelu is the form with erf. kRelu and kReluSq give 0 for NaN.
enum class Activation : uint8_t { kNone, kRelu, kReluSq, kGelu, kGeluTanh, kSilu, kTanh };

// A gate makes one row of two, g and u. With s the logistic function:
//
//   kGlu     s(g) u      kReglu  relu(g) u         kSwigluOai  g s(1.702 g) (u + 1)
//   kSwiglu  g s(g) u    kGeglu  gelu_tanh(g) u
enum class Gate : uint8_t { kNone, kGlu, kSwiglu, kReglu, kGeglu, kSwigluOai };

// Which of M rows are the g and u of row i: 2i and 2i + 1, or i and M/2 + i.
enum class Pairing : uint8_t { kInterleaved, kConcatenated };

// Whether it takes integers to integers.
constexpr bool IsIntegral(Activation activation) { return activation <= Activation::kReluSq; }
constexpr bool IsIntegral(Gate gate) { return gate == Gate::kNone || gate == Gate::kReglu; }

template <typename W>
constexpr W Relu(W z) {
  return z >= 0 ? z : 0;
}

// factor s(z). Where the exponential overflows, this is 0 and not NaN.
template <std::floating_point W>
SPARSEWIRE_HOST_DEVICE W TimesLogistic(W factor, W z) {
#ifdef __CUDA_ARCH__
  // Within 2 ulp. An exact division would put a call into the kernel.
  if constexpr (std::is_same_v<W, float>) return __fdividef(factor, 1 + expf(-z));
#endif
  return factor / (1 + std::exp(-z));
}

// (1 + tanh(t)) / 2 is s(2t).
template <std::floating_point W>
SPARSEWIRE_HOST_DEVICE W GeluTanh(W z) {
  constexpr W kFactor = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return TimesLogistic(z, kFactor * z * (1 + W(0.044715) * z * z));
}

template <std::floating_point W>
SPARSEWIRE_HOST_DEVICE W Activate(Activation activation, W z) {
  switch (activation) {
    case Activation::kRelu:
      return Relu(z);
    case Activation::kReluSq:
      return Relu(z) * Relu(z);
    case Activation::kGelu:
      return z / 2 * (1 + std::erf(z * W(std::numbers::sqrt2 / 2)));
    case Activation::kGeluTanh:
      return GeluTanh(z);
    case Activation::kSilu:
      return TimesLogistic(z, z);
    case Activation::kTanh:
      return std::tanh(z);
    default:
      return z;
  }
}

// The gate is not kNone.
template <std::floating_point W>
SPARSEWIRE_HOST_DEVICE W ApplyGate(Gate gate, W g, W u) {
  switch (gate) {
    case Gate::kGlu:
      return TimesLogistic(W(1), g) * u;
    case Gate::kSwiglu:
      return TimesLogistic(g, g) * u;
    case Gate::kReglu:
      return Relu(g) * u;
    case Gate::kGeglu:
      return GeluTanh(g) * u;
    default:
      return TimesLogistic(g, W(1.702) * g) * (u + 1);
  }
}

// Integers take only what IsIntegral, and wrap around.

template <std::integral W>
constexpr W Activate(Activation activation, W z) {
  if (activation == Activation::kNone) return z;
  return activation == Activation::kRelu ? Relu(z) : Times(Relu(z), Relu(z));
}

template <std::integral W>
constexpr W ApplyGate(Gate /*gate*/, W g, W u) {
  return Times(Relu(g), u);
}

}  // namespace sparsewire
