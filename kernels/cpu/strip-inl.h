// The arithmetic of the CPU kernels. Highway includes this once for each instruction set.
#if defined(SPARSEWIRE_KERNELS_CPU_STRIP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEWIRE_KERNELS_CPU_STRIP_INL_H
#undef SPARSEWIRE_KERNELS_CPU_STRIP_INL_H
#else
#define SPARSEWIRE_KERNELS_CPU_STRIP_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/product_types.h"

// An array stays in registers only if every loop over it is unrolled.
#define SPARSEWIRE_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace sparsewire::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Whether sums of type S use Highway's vectors. Its emulated ones take a 16-bit Inf for a number.
template <typename S>
inline constexpr bool kHasVectors = HWY_NATIVE_FMA&& std::is_floating_point_v<S>;

// Asks for what lies 512 entries on in an array that is read in order. Processors do so by
// themselves, but not far enough ahead.
template <typename T>
HWY_INLINE void ReadAhead(const T* at) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not go past its array's end.
  hwy::Prefetch(reinterpret_cast<const T*>(reinterpret_cast<uintptr_t>(at) + 512 * sizeof(T)));
}

// A register that holds up to kMost sums.
template <typename S, int kMost>
struct VectorRegister {
  using Tag = hn::CappedTag<S, kMost>;
  using Type = hn::Vec<Tag>;
  static constexpr int kWidth = hn::MaxLanes(Tag());

  template <typename T>
  static HWY_INLINE Type Load(const T* from) {
    if constexpr (std::is_same_v<T, S>) {
      return hn::LoadU(Tag(), from);
    } else {
      return Widen<T>(hn::LoadU(hn::Rebind<uint16_t, Tag>(), &from->bits));
    }
  }

  template <typename T>
  static HWY_INLINE Type Repeat(T number) {
    if constexpr (std::is_same_v<T, S>) {
      return hn::Set(Tag(), number);
    } else {
      return Widen<T>(hn::Set(hn::Rebind<uint16_t, Tag>(), number.bits));
    }
  }

  template <typename T, typename Bits>
  static HWY_INLINE Type Widen(Bits bits) {
    using Short = std::conditional_t<std::is_same_v<T, Float16>, hwy::float16_t, hwy::bfloat16_t>;
    return hn::PromoteTo(Tag(), hn::BitCast(hn::Rebind<Short, Tag>(), bits));
  }

  // Place i takes from[(first + i) / kTimes]. It reads a whole register's worth, aligned as `from`.
  template <int kTimes, typename T>
  static HWY_INLINE Type LoadRepeating(const T* from, int first) {
    const Type numbers = Load(from + first / kTimes / kWidth * kWidth);
    if constexpr (kTimes == 1) return numbers;
    const auto places = hn::Iota(hn::RebindToSigned<Tag>(), first % (kTimes * kWidth));
    const auto sources = hn::ShiftRight<std::countr_zero(unsigned{kTimes})>(places);
    return hn::TableLookupLanes(numbers, hn::IndicesFromVec(Tag(), sources));
  }

  static HWY_INLINE Type Gather(const S* x, const uint16_t* indices) {
    const auto narrow = hn::LoadU(hn::Rebind<uint16_t, Tag>(), indices);
    const auto wide = hn::PromoteTo(hn::Rebind<int32_t, Tag>(), narrow);
    if constexpr (sizeof(S) == sizeof(int32_t)) {
      return hn::GatherIndex(Tag(), x, wide);
    } else {
      return hn::GatherIndex(Tag(), x, hn::PromoteTo(hn::RebindToSigned<Tag>(), wide));
    }
  }

  static HWY_INLINE Type Plus(Type a, Type b) { return hn::Add(a, b); }
  static HWY_INLINE Type MulAdd(Type a, Type x, Type sum) { return hn::MulAdd(a, x, sum); }
  static HWY_INLINE Type UnifyNans(Type sums) {
    return hn::IfThenElse(hn::Eq(sums, sums), sums, Repeat(std::numeric_limits<S>::quiet_NaN()));
  }
  static HWY_INLINE void Store(Type sums, S* to) { hn::StoreU(sums, Tag(), to); }
};

// One that holds a single sum, and rounds as a vector does.
template <typename S>
struct ScalarRegister {
  using Type = S;
  static constexpr int kWidth = 1;

  template <typename T>
  static HWY_INLINE S Load(const T* from) {
    return Repeat(*from);
  }

  template <typename T>
  static HWY_INLINE S Repeat(T number) {
    if constexpr (kHasVectors<S> && std::is_same_v<T, Float16>) {
      return hn::GetLane(VectorRegister<S, 1>::Repeat(number));
    } else {
      return Cast<S>(number);
    }
  }

  template <int kTimes, typename T>
  static HWY_INLINE S LoadRepeating(const T* from, int first) {
    return Repeat(from[first / kTimes]);
  }

  static HWY_INLINE S Plus(S a, S b) { return Add(a, b); }
  static HWY_INLINE S MulAdd(S a, S x, S sum) {
    if constexpr (kHasVectors<S>) return std::fma(a, x, sum);
    return AddProduct(sum, a, x);
  }
  static HWY_INLINE S UnifyNans(S sum) {
    if constexpr (kIsComplex<S>) {
      using Part = ScalarRegister<decltype(sum.real)>;
      return {Part::UnifyNans(sum.real), Part::UnifyNans(sum.imag)};
    } else {
      return std::isnan(sum) ? std::numeric_limits<S>::quiet_NaN() : sum;
    }
  }
  static HWY_INLINE void Store(S sum, S* to) { *to = sum; }
};

// kWidth neighbouring sums, held in registers. Each is rounded in the same way at any width.
template <typename S, int kWidth>
class Strip {
  using Register = std::conditional_t<kHasVectors<S> && (kWidth > 1), VectorRegister<S, kWidth>,
                                      ScalarRegister<S>>;
  static constexpr int kStep = Register::kWidth;

 public:
  static constexpr int kRegisters = kWidth / kStep;

  static HWY_INLINE Strip Zeros() {
    Strip strip;
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kRegisters; ++i) strip.parts_[i] = Register::Repeat(S{});
    return strip;
  }

  static HWY_INLINE Strip Load(const S* from) {
    Strip strip;
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kRegisters; ++i) strip.parts_[i] = Register::Load(from + i * kStep);
    return strip;
  }

  // Adds a x[i] to sum i.
  template <typename A, typename X>
  HWY_INLINE void AddMultiple(A a, const X* x) {
    const auto factor = Register::Repeat(a);
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kRegisters; ++i) {
      parts_[i] = Register::MulAdd(factor, Register::Load(x + i * kStep), parts_[i]);
    }
  }

  // Adds a[i / kTimes] x[i] to sum i.
  template <int kTimes = 1, typename A, typename X>
  HWY_INLINE void AddProducts(const A* a, const X* x) {
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kRegisters; ++i) {
      parts_[i] = Register::MulAdd(Register::template LoadRepeating<kTimes>(a, i * kStep),
                                   Register::Load(x + i * kStep), parts_[i]);
    }
  }

  // Adds a[i] x[indices[i]] to sum i.
  template <typename A, typename X>
  HWY_INLINE void AddPicked(const A* a, const X* x, const uint16_t* indices) {
    // The compiler builds this array in registers, provided that it sees numbers being copied.
    X picked[kWidth];
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      if constexpr (IsShortFloat(kDTypeOf<X>)) {
        picked[i].bits = x[indices[i]].bits;
      } else {
        picked[i] = x[indices[i]];
      }
    }
    AddProducts(a, picked);
  }

  // The same, with the processor's gather instruction.
  HWY_INLINE void AddGathered(const S* a, const S* x, const uint16_t* indices) {
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kRegisters; ++i) {
      parts_[i] = Register::MulAdd(Register::Load(a + i * kStep),
                                   Register::Gather(x, indices + i * kStep), parts_[i]);
    }
  }

  HWY_INLINE void operator+=(const Strip& other) {
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kRegisters; ++i) parts_[i] = Register::Plus(parts_[i], other.parts_[i]);
  }

  // Gives every NaN the same bits. Which of two survives an instruction depends on the order of its
  // operands, which the compiler chooses anew for each width.
  HWY_INLINE void UnifyNans() {
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kRegisters; ++i) parts_[i] = Register::UnifyNans(parts_[i]);
  }

  HWY_INLINE void Store(S* to) const {
    SPARSEWIRE_UNROLL
    for (int i = 0; i < kRegisters; ++i) Register::Store(parts_[i], to + i * kStep);
  }

 private:
  typename Register::Type parts_[kRegisters];
};

template <typename Sums, size_t kCount>
HWY_INLINE void SetToZero(Sums (&strips)[kCount]) {
  SPARSEWIRE_UNROLL
  for (size_t k = 0; k < kCount; ++k) strips[k] = Sums::Zeros();
}

// How many strips a kernel should add to by turns. Eight registers cover the latency of a
// multiply-add, and leave room for its operands.
template <typename S, int kWidth>
inline constexpr int kStripsAtOnce = std::max(1, 8 / Strip<S, kWidth>::kRegisters);

}  // namespace sparsewire::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
