#include "kernels/cuda/primitives/primitives.h"

#include <bit>

#include "kernels/cuda/primitives/cub.h"

namespace sparsewire {
namespace {

template <typename Algorithm, typename... Arguments>
void RunWithScratch(CudaLane& lane, Algorithm algorithm, const Arguments&... arguments) {
  size_t bytes = 0;
  lane.Launch(algorithm, nullptr, &bytes, arguments...);
  const Buffer scratch = lane.Allocate(static_cast<int64_t>(bytes), Lifetime::kScratch);
  lane.Launch(algorithm, scratch.data(), &bytes, arguments...);
}

}  // namespace

SortedKeys SortKeys(CudaLane& lane, const DeviceArray<uint32_t>& keys, uint32_t largest_key) {
  const int64_t count = keys.size();
  const auto positions = lane.AllocateArray<uint32_t>(count);
  SortedKeys sorted = {lane.AllocateArray<uint32_t>(count), lane.AllocateArray<uint32_t>(count)};
  if (count > 0) {
    RunWithScratch(lane, CubSortPositions, keys.data(), sorted.keys.data(), positions.data(),
                   sorted.positions.data(), count, std::bit_width(largest_key | 1));
  }
  return sorted;
}

int64_t ExclusiveSum(CudaLane& lane, const DeviceArray<int64_t>& numbers) {
  RunWithScratch(lane, CubExclusiveSum, numbers.data(), numbers.size());
  int64_t last = 0;
  if (lane.ok()) lane.Read(numbers.data() + numbers.size() - 1, &last, sizeof(last));
  return last;
}

}  // namespace sparsewire
