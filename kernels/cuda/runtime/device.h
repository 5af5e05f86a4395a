#pragma once

namespace sparsewire {

// Every thread starts on device 0. CUDA_VISIBLE_DEVICES chooses which card that is.
inline constexpr int kDevice = 0;

}  // namespace sparsewire
