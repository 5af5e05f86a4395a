#include "kernels/cuda/layout/builder.cuh"
#include "kernels/cuda/layout/values.cuh"

namespace sparsewire {
namespace {

constexpr int kMostCodes = 256;

// The distinct values, by open addressing.
struct Census {
  using Bits = unsigned long long;  // NOLINT(google-runtime-int): what atomicCAS takes.
  static constexpr int kSlotBits = 11;
  static constexpr int kSlots = 1 << kSlotBits;

  Bits keys[kSlots];  // The bits of a value, inverted. Zero is no finite value's, and is free.
  uint8_t codes[kSlots];
  int32_t count;

  template <typename T>
  __device__ static Bits KeyOf(T value) {
    Bits bits = 0;
    memcpy(&bits, &value, sizeof(T));
    return ~bits;
  }

  __device__ static int FirstSlot(Bits key) { return key * 0x9e3779b97f4a7c15 >> (64 - kSlotBits); }

  __device__ bool overflowed() const { return __ldcg(&count) > kMostCodes; }

  // False once there are too many.
  template <typename T>
  __device__ bool Enter(T value, Sum<T>* table) {
    const Bits key = KeyOf(value);
    if (!isfinite(Cast<Sum<T>>(value))) {
      atomicMax(&count, kMostCodes + 1);
      return false;
    }
    for (int slot = FirstSlot(key);; slot = (slot + 1) % kSlots) {
      Bits found = keys[slot];  // Stale at worst, and then it is zero.
      if (found == 0) {
        if (overflowed()) return false;
        found = atomicCAS(&keys[slot], 0, key);
      }
      if (found == key) return true;
      if (found == 0) return Number(slot, Cast<Sum<T>>(value), table);
      if (slot % kWarpSize == 0 && overflowed()) return false;
    }
  }

  template <typename T>
  __device__ bool Number(int slot, T value, T* table) {
    const int32_t code = atomicAdd(&count, 1);
    if (code >= kMostCodes) return false;
    codes[slot] = code;
    table[code] = value;
    return true;
  }

  __device__ uint8_t CodeOf(Bits key) const {
    int slot = FirstSlot(key);
    while (keys[slot] != key) slot = (slot + 1) % kSlots;
    return codes[slot];
  }
};

CodedValues PlainValues(const ResidentCsr& a) { return {{a.dtype}, a.values.data()}; }

template <typename T>
CodedValues CodeIfFew(Builder& builder, const ResidentCsr& a) {
  const std::span<const T> values = a.values.As<const T>();
  Census* census = builder.Filled(builder.Scratch<Census>(1), 0).data();
  Sum<T>* found = builder.Filled(builder.Scratch<Sum<T>>(kMostCodes), 0).data();
  // Few threads with many values each, so that a matrix of many values is soon given up.
  constexpr int64_t kThreads = 1 << 17;
  builder.ForEach(std::min(kThreads, a.entries), [=] __device__(int64_t entry) {
    while (entry < values.size() && census->Enter(values[entry], found)) entry += kThreads;
  });
  if (!builder.ok() || builder.Read(&census->count) > kMostCodes) return PlainValues(a);

  const auto table = builder.Keep<Sum<T>>(kMostCodes);
  const auto codes = builder.Scratch<uint8_t>(a.entries);
  builder.ForEach(kMostCodes, [=] __device__(int64_t code) { table[code] = found[code]; });
  builder.ForEach(a.entries, [=] __device__(int64_t entry) {
    codes[entry] = census->CodeOf(Census::KeyOf(values[entry]));
  });
  return {{a.dtype, table.data()}, codes.data()};
}

}  // namespace

CodedValues CodeValues(Builder& builder, const ResidentCsr& a) {
  return VisitValueType(a.dtype, [&]<typename T>(T) {
    if constexpr (kCanBeCoded<T>) return CodeIfFew<T>(builder, a);
    return PlainValues(a);
  });
}

}  // namespace sparsewire
