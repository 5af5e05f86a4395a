// How a test steers sparsewire-faulty-server: by files in the directory that a variable names.
#pragma once

#include <cstdint>

namespace sparsewire::orders {

inline constexpr const char* kVariable = "SPARSEWIRE_TEST_ORDERS";

// Only products with this many rows obey, so that warm-up and other calls run as usual.
inline constexpr int64_t kRows = 7;

// While this directory exists, each product puts a file in it, and keeps its lane until that goes.
inline constexpr const char* kHold = "hold";

// If this exists, a product loses the device: on a GPU, by a real fault.
inline constexpr const char* kLoseDevice = "lose-device";

// While this exists, the process stays up at the point where it would exit.
inline constexpr const char* kLinger = "linger";

}  // namespace sparsewire::orders
