#include "kernels/cuda/layout/builder.h"

#include "kernels/cuda/primitives/primitives.h"
#include "kernels/cuda/runtime/cuda_lane.h"
#include "kernels/cuda/runtime/device.h"

namespace sparsewire {
namespace {

template <typename T>
DeviceArray<T> Borrow(std::span<T> array) {
  return {{{std::shared_ptr<void>(), array.data()}, static_cast<int64_t>(array.size_bytes())}};
}

}  // namespace

Builder::~Builder() { lane_.Synchronize(); }

int64_t Builder::ExclusiveSum(std::span<int64_t> numbers) {
  return sparsewire::ExclusiveSum(lane_, Borrow(numbers));
}

Builder::Sorted Builder::Sort(std::span<uint32_t> keys, uint32_t largest_key) {
  const SortedKeys sorted = SortKeys(lane_, Borrow(keys), largest_key);
  scratch_.push_back(sorted.keys.memory);
  scratch_.push_back(sorted.positions.memory);
  return {sorted.keys.memory.As<uint32_t>(), sorted.positions.memory.As<uint32_t>()};
}

bool Builder::HasRoomFor(int64_t bytes) const { return bytes <= lane_.ResidentRoom(); }

bool Builder::ok() const { return lane_.ok(); }

Buffer Builder::AllocateScratch(int64_t bytes) {
  return scratch_.emplace_back(lane_.Allocate(bytes, Lifetime::kScratch));
}

Buffer Builder::AllocateKept(int64_t bytes) {
  return kept_.emplace_back(lane_.Allocate(bytes, Lifetime::kResident));
}

void Builder::Fill(void* address, uint8_t byte, size_t bytes) {
  if (bytes > 0) lane_.Launch(cudaMemsetAsync, address, byte, bytes);
}

void Builder::Download(const void* from, void* to, int64_t bytes) { lane_.Read(from, to, bytes); }

int Builder::Attribute(cudaDeviceAttr attribute) {
  int value = 1;
  Check(cudaDeviceGetAttribute(&value, attribute, kDevice));
  return value;
}

cudaStream_t Builder::stream() const { return lane_.stream(); }

void Builder::Check(cudaError_t error) { lane_.Fail(ToStatus(error)); }

}  // namespace sparsewire
