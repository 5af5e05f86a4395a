#pragma once

#include <memory>
#include <type_traits>

namespace sparsewire {

template <auto kDestroy>
struct Destroyer {
  void operator()(auto* handle) const { kDestroy(handle); }
};

// The owner of a CUDA or cuSPARSE handle, such as Owned<cudaStream_t, cudaStreamDestroy>.
template <typename Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

}  // namespace sparsewire
