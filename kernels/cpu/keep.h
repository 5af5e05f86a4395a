// The memory of a matrix that is laid out on the host.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/lane.h"

namespace sparsewire::cpu {

// A copy that counts against the budget for resident matrices. Empty once the lane has failed.
template <typename T>
Buffer Keep(Lane& lane, const std::vector<T>& items) {
  Buffer kept = lane.Allocate(items.size() * sizeof(T), Lifetime::kResident);
  lane.Copy(items.data(), kept.data(), kept.size());
  return kept;
}

// Of parts that each know their own.
template <typename Part>
int64_t BytesOf(const std::vector<Part>& parts) {
  int64_t bytes = 0;
  for (const Part& part : parts) bytes += part.bytes();
  return bytes;
}

}  // namespace sparsewire::cpu
