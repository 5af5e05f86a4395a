// The instructions of sm_90a that the wgmma kernels use. Addresses of 32 bits are in shared memory.
#pragma once

#include <cuda.h>

#include "kernels/cuda/two_four/operand.cuh"

namespace sparsewire::two_four {

// True in one thread of the warp. Unless it knows that only one runs, the compiler puts a loop
// around each copy, which then takes 150 cycles to start.
__device__ inline bool IsElected() {
  uint32_t elected = 0;
  asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }"
               : "=r"(elected));
  return elected != 0;
}

// The same address in block `rank` of the cluster.
__device__ inline uint32_t InBlock(uint32_t address, uint32_t rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

// Among the cluster's threads that have not returned. It orders no writes.
__device__ inline void ArriveInCluster() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}
__device__ inline void WaitForCluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// A barrier in shared memory. A phase ends when enough threads and all expected bytes have arrived.
struct Barrier {
  uint32_t address;

  __device__ void Start(int arrivals) const {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address), "r"(arrivals));
  }

  __device__ void Arrive() const {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address) : "memory");
  }

  __device__ void ArriveExpecting(uint32_t bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }

  __device__ void ArriveIn(uint32_t rank) const {
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(InBlock(address, rank))
                 : "memory");
  }

  __device__ void Wait(uint32_t parity) const {
    asm volatile(
        "{ .reg .pred over; again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1;"
        "@!over bra again; }" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

// Lets the copy engines, and other blocks, use barriers that have just been started.
__device__ inline void PublishBarriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// `to` and `done` are in another block, by InBlock.
__device__ inline void Send(uint32_t to, uint4 quad, Barrier done) {
  asm volatile(
      "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, "
      "[%5];" ::"r"(to),
      "r"(quad.x), "r"(quad.y), "r"(quad.z), "r"(quad.w), "r"(done.address)
      : "memory");
}

__device__ inline void PrefetchToL2(const std::byte* start, uint32_t bytes, uint64_t policy) {
  asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;" ::"l"(start),
               "r"(bytes), "l"(policy));
}

// What is read only once should be the first to leave L2.
__device__ inline uint64_t CachePolicy(bool read_once) {
  uint64_t first = 0;
  uint64_t normal = 0;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal));
  return read_once ? first : normal;
}

__device__ inline void CopyBytes(uint32_t to, const std::byte* from, uint32_t bytes,
                                 uint64_t policy, Barrier done) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1], %2, [%3], %4;" ::"r"(to),
      "l"(from), "r"(bytes), "r"(done.address), "l"(policy)
      : "memory");
}

// Copies a box of a tensor to each block in `ranks`, or if that is 0, to this one. What lies
// outside the tensor comes as zeros.
__device__ inline void CopyBox(uint32_t to, const CUtensorMap& map, int32_t inner, int32_t outer,
                               uint16_t ranks, Barrier done) {
  if (ranks == 0) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
        "l"(&map), "r"(inner), "r"(outer), "r"(done.address)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
        "l"(&map), "r"(inner), "r"(outer), "r"(done.address), "h"(ranks)
        : "memory");
  }
}

// The same for an im2col map: from `channel` on, of a run of pixels that starts at `base`, each
// moved by `shift`. Both are across and then down.
__device__ inline void CopyPixels(uint32_t to, const CUtensorMap& map, int32_t channel, int3 base,
                                  ushort2 shift, uint16_t ranks, Barrier done) {
  if (ranks == 0) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3, %4, %5}], [%6], {%7, %8};" ::"r"(to),
        "l"(&map), "r"(channel), "r"(base.x), "r"(base.y), "r"(base.z), "r"(done.address),
        "h"(shift.x), "h"(shift.y)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3, %4, %5}], [%6], {%7, %8}, %9;" ::"r"(to),
        "l"(&map), "r"(channel), "r"(base.x), "r"(base.y), "r"(base.z), "r"(done.address),
        "h"(shift.x), "h"(shift.y), "h"(ranks)
        : "memory");
  }
}

// Lets the copy engines see what this thread has written to shared memory.
__device__ inline void PublishWrites() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Copies a box to a tensor, but for what lies outside it.
__device__ inline void StoreBox(uint32_t from, const CUtensorMap& map, int32_t inner,
                                int32_t outer) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(inner), "r"(outer), "r"(from)
      : "memory");
}

// Until the boxes that this thread has stored may be written over.
__device__ inline void AwaitStoredBoxes() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__device__ inline void SyncWarpgroup(int warpgroup) {
  asm volatile("bar.sync %0, 128;" ::"r"(warpgroup + 1) : "memory");
}

__device__ inline void PrefetchMap(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

// Describes to wgmma a tile whose lines of `line_bytes`, 32 or 128, are swizzled in sets of eight.
// A tile that is wider than a line goes on in another box, `box_bytes` further on.
constexpr uint64_t DescribeTile(uint32_t address, int line_bytes, int box_bytes) {
  const uint64_t swizzle = line_bytes == 128 ? 1 : 3;
  return swizzle << 62 | uint64_t(8 * line_bytes >> 4) << 32 | uint64_t(box_bytes >> 4) << 16 |
         (address & 0x3ffff) >> 4;
}

// These stand before and after a run of Wgmma.
__device__ inline void BeginWgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void AwaitWgmma() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

// Keeps the compiler from moving a use of the sums across the two above.
template <int kCount>
__device__ void Pin(uint32_t (&sums)[kCount]) {
#pragma unroll
  for (uint32_t& sum : sums) asm volatile("" : "+r"(sum)::"memory");
}

// The operands that end the instruction: floats are not negated, and an x whose lines are rows is
// transposed.
template <typename A, bool kByRows>
inline constexpr char kLastOperands[] = ", 1, 1, 0";
template <typename A>
inline constexpr char kLastOperands<A, true>[] = ", 1, 1, 1";
template <>
inline constexpr char kLastOperands<int8_t, false>[] = "";

// clang-format off
#define SPARSEWIRE_SUMS_8(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3]), \
    "+r"(sums[i + 4]), "+r"(sums[i + 5]), "+r"(sums[i + 6]), "+r"(sums[i + 7])
#define SPARSEWIRE_SUMS_16(i) SPARSEWIRE_SUMS_8(i), SPARSEWIRE_SUMS_8(i + 8)
#define SPARSEWIRE_SUMS_32(i) SPARSEWIRE_SUMS_16(i), SPARSEWIRE_SUMS_16(i + 16)
#define SPARSEWIRE_NAMES_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define SPARSEWIRE_NAMES_32 SPARSEWIRE_NAMES_8 \
    ", %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25" \
    ", %26, %27, %28, %29, %30, %31"
#define SPARSEWIRE_NAMES_48 SPARSEWIRE_NAMES_32 \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"
#define SPARSEWIRE_NAMES_64 SPARSEWIRE_NAMES_48 \
    ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define SPARSEWIRE_NAMES_96 SPARSEWIRE_NAMES_64 \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80" \
    ", %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"

// sums += a x for one step, on twice as many columns as there are sums.
template <int kStep, bool kByRows, typename A, int kCount>
__device__ void Wgmma(uint32_t (&sums)[kCount], const Operand<A>& a, uint64_t x) {
#define SPARSEWIRE_INPUTS "C"(Spelling<A>::kDepth), "C"(Spelling<A>::kSums), \
    "C"(Spelling<A>::kValues), "r"(a.values[kStep].x), "r"(a.values[kStep].y), \
    "r"(a.values[kStep].z), "r"(a.values[kStep].w), "l"(x), "r"(a.CodesOf(kStep)), \
    "n"(Operand<A>::Selector(kStep)), "C"(kLastOperands<A, kByRows>)
  if constexpr (kCount == 8) {
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n16%8.%9.%10.%10 {" SPARSEWIRE_NAMES_8
        "}, {%11, %12, %13, %14}, %15, %16, %17, 1%18;"
        : SPARSEWIRE_SUMS_8(0) : SPARSEWIRE_INPUTS);
  } else if constexpr (kCount == 32) {
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n64%32.%33.%34.%34 {" SPARSEWIRE_NAMES_32
        "}, {%35, %36, %37, %38}, %39, %40, %41, 1%42;"
        : SPARSEWIRE_SUMS_32(0) : SPARSEWIRE_INPUTS);
  } else if constexpr (kCount == 48) {
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n96%48.%49.%50.%50 {" SPARSEWIRE_NAMES_48
        "}, {%51, %52, %53, %54}, %55, %56, %57, 1%58;"
        : SPARSEWIRE_SUMS_32(0), SPARSEWIRE_SUMS_16(32) : SPARSEWIRE_INPUTS);
  } else if constexpr (kCount == 64) {
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n128%64.%65.%66.%66 {" SPARSEWIRE_NAMES_64
        "}, {%67, %68, %69, %70}, %71, %72, %73, 1%74;"
        : SPARSEWIRE_SUMS_32(0), SPARSEWIRE_SUMS_32(32) : SPARSEWIRE_INPUTS);
  } else {
    static_assert(kCount == 96);
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n192%96.%97.%98.%98 {" SPARSEWIRE_NAMES_96
        "}, {%99, %100, %101, %102}, %103, %104, %105, 1%106;"
        : SPARSEWIRE_SUMS_32(0), SPARSEWIRE_SUMS_32(32), SPARSEWIRE_SUMS_32(64) : SPARSEWIRE_INPUTS);
  }
}

#undef SPARSEWIRE_INPUTS
#undef SPARSEWIRE_NAMES_96
#undef SPARSEWIRE_NAMES_64
#undef SPARSEWIRE_NAMES_48
#undef SPARSEWIRE_NAMES_32
#undef SPARSEWIRE_NAMES_8
#undef SPARSEWIRE_SUMS_32
#undef SPARSEWIRE_SUMS_16
#undef SPARSEWIRE_SUMS_8
// clang-format on

}  // namespace sparsewire::two_four
