#include "tests/bench/kernels/random.h"

#include "core/parallel.h"

namespace sparsewire::bench {

Elements RandomValues(DType dtype, int64_t count, uint64_t seed, Values values) {
  constexpr int64_t kValuesPerTask = 1 << 16;
  const Random random(seed);
  const Buffer buffer = Buffer::Allocate(count * SizeOf(dtype));
  VisitValueType(dtype, [&]<typename T>(T) {
    const std::span<T> numbers = buffer.As<T>();
    ParallelFor(count, kValuesPerTask, [&](int64_t begin, int64_t end) {
      for (int64_t at = begin; at < end; ++at) {
        const uint64_t bits = random.At(values == Values::kFew ? random.At(at) % 256 : at);
        const double fraction = static_cast<double>(static_cast<int64_t>(bits)) * 0x1p-63;
        numbers[at] = std::is_integral_v<T> ? Cast<T>(bits) : Cast<T>(fraction);
      }
    });
  });
  return {dtype, buffer};
}

}  // namespace sparsewire::bench
