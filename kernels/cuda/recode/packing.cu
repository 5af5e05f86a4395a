// Packing streams the matrix once. A thread's unit is a pair of groups, whose codes make one byte.
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/recode/packing.h"
#include "kernels/cuda/runtime/for_each.cuh"

namespace sparsewire {
namespace {

// In one step, a block takes 8 pairs from each of 32 rows. That is a cache line of a 16-bit row,
// and whole lines of codes in the cutlass layout.
constexpr int kTileRows = 32;
constexpr int kPairsPerStep = 8;
constexpr int kBlockThreads = kTileRows * kPairsPerStep;

// A thread issues the loads of all the steps of a tile before it needs one, to cover their latency.
constexpr int kSteps = 4;
constexpr int kTilePairs = kSteps * kPairsPerStep;

// Caps a thread at 64 registers, so that an SM has 64 KiB of 16-bit loads in flight.
constexpr int kBlocksPerSm = 4;

// Enough for several waves on any GPU, and few enough that their reductions cost little.
constexpr int64_t kMostBlocks = 2048;

constexpr int64_t TilesAcross(const Grouping& grouping) {
  return DivideUp(grouping.meta_bytes_per_row(), kTilePairs);
}

constexpr int64_t TileCount(const Grouping& grouping) {
  return DivideUp(grouping.rows, kTileRows) * TilesAcross(grouping);
}

// A warp's four rows are 8 apart, since the cutlass layout puts their codes side by side.
constexpr int RowInTile(unsigned thread) {
  return static_cast<int>(thread / kWarpSize + thread % kWarpSize / kPairsPerStep * 8);
}

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t,
                                  std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>;

// A group stays in the words that it was loaded in. As an array of T, each value would take a
// register, and an index that is not a constant would move them all to memory.
template <typename T, int kWidth>
struct alignas(kWidth * sizeof(T)) Group {
  static constexpr int kWords = kWidth * sizeof(T) / 4;

  uint32_t words[kWords];

  __device__ T operator[](int position) const {
    uint64_t bits = words[0];
    if constexpr (kWords == 2) bits |= uint64_t{words[1]} << 32;
    if constexpr (kWords == 4) {
      bits =
          position < 2 ? words[0] | uint64_t{words[1]} << 32 : words[2] | uint64_t{words[3]} << 32;
      position &= 1;
    }
    return std::bit_cast<T>(static_cast<BitsOf<T>>(bits >> 8 * sizeof(T) * position));
  }

  // The position is a constant, and holds zero.
  __device__ void Set(int position, T value) {
    const int byte = position * sizeof(T);
    words[byte / 4] |= uint32_t{std::bit_cast<BitsOf<T>>(value)} << byte % 4 * 8;
  }
};

// Aligned so that it is loaded 16 bytes at a time, or all at once.
template <typename T, int kWidth>
struct alignas(std::min<size_t>(16, 2 * kWidth * sizeof(T))) GroupPair {
  Group<T, kWidth> at[2];
};

// One thread's share of a PackingTally, in the types that are cheapest to add to.
template <typename T>
struct RunningTally {
  uint32_t non_zeros = 0;
  uint32_t dropped = 0;
  double squares = 0;
  double dropped_squares = 0;
  uint32_t largest_dropped = 0;  // A MagnitudeKey, which for a float is the bits of a magnitude.
  int64_t first_overfull = kSaturated;

  __device__ PackingTally Total() const {
    const double largest = std::is_integral_v<T>
                               ? largest_dropped
                               : Cast<double>(std::bit_cast<T>(BitsOf<T>(largest_dropped)));
    return {{non_zeros, dropped, squares, dropped_squares, largest}, first_overfull};
  }
};

template <typename T>
__device__ void AddSquare(T value, double& sum) {
  const auto wide = Cast<double>(value);
  sum += wide * wide;
}

// The code of group number `index`, which it adds to the tally.
template <typename T, int kWidth>
__device__ unsigned Encode(Group<T, kWidth> group, int64_t index, Pruning pruning,
                           RunningTally<T>& tally) {
  uint32_t keys[kWidth];
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    keys[i] = MagnitudeKey(group[i]);
    AddSquare(group[i], tally.squares);
  }
  const int non_zeros = __popc(NonZerosOf<kWidth>(keys));
  tally.non_zeros += non_zeros;
  unsigned code = ChooseCode<kWidth>(keys, Pruning::kNone);
  if (non_zeros > kWidth / 2) {
    code = ChooseCode<kWidth>(keys, pruning);
    tally.dropped += non_zeros - kWidth / 2;
    tally.first_overfull = std::min(tally.first_overfull, index);
    const unsigned others = CodeOfNonZeros(MaskOfCode(code, kWidth) ^ ((1 << kWidth) - 1), kWidth);
#pragma unroll
    for (int slot = 0; slot < kWidth / 2; ++slot) {
      const T dropped = group[PositionOf(others, slot, kWidth)];
      AddSquare(dropped, tally.dropped_squares);
      tally.largest_dropped = std::max(tally.largest_dropped, MagnitudeKey(dropped));
    }
  }
  return code;
}

// kWhole says that rows hold whole pairs and start at multiples of one, so that loads and stores
// are wide.
template <typename T, int kWidth, bool kWhole>
struct Packing {
  using Pair = GroupPair<T, kWidth>;

  View dense;
  GroupLayout layout;
  Pruning pruning;
  T* values;
  std::byte* meta;

  // Worked out once, on the host. In every layout, a step moves as far in the meta as the first.
  int64_t groups = grouping().groups_per_row();
  int64_t pairs = grouping().meta_bytes_per_row();
  int64_t meta_step = grouping().ByteOffset(0, kPairsPerStep);

  // Its width and dtype are constants, which spares a division and several branches.
  constexpr Grouping grouping() const {
    return {dense.rows(), dense.columns(), kWidth, kDTypeOf<T>, layout};
  }

  // With zeros past the end of the row.
  __device__ Pair Load(int64_t row, int64_t pair) const {
    const T* line = &dense.At<T>(row, 0);
    if constexpr (kWhole) return reinterpret_cast<const Pair*>(line)[pair];
    Pair loaded = {};
#pragma unroll
    for (int i = 0; i < 2 * kWidth; ++i) {
      const int64_t column = 2 * kWidth * pair + i;
      if (column < dense.columns()) loaded.at[i / kWidth].Set(i % kWidth, line[column]);
    }
    return loaded;
  }

  // Stores the values, and returns the byte of the meta.
  __device__ unsigned PackPair(const Pair& loaded, int64_t row, int64_t pair,
                               RunningTally<T>& tally) const {
    const int64_t index = row * groups + 2 * pair;
    const bool lone = !kWhole && 2 * pair + 1 == groups;
    Group<T, kWidth> kept = {};  // Two groups keep as many values as one has.
    unsigned codes[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      codes[half] = Encode(loaded.at[half], index + half, pruning, tally);
#pragma unroll
      for (int slot = 0; slot < kWidth / 2; ++slot) {
        kept.Set(half * kWidth / 2 + slot, loaded.at[half][PositionOf(codes[half], slot, kWidth)]);
      }
    }
    if constexpr (kWhole) {
      reinterpret_cast<Group<T, kWidth>*>(values)[row * pairs + pair] = kept;
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (i < kWidth / 2 || !lone) values[index * (kWidth / 2) + i] = kept[i];
      }
    }
    return grouping().NibbleOfCode(codes[0]) |
           (lone ? grouping().spare_nibble() : grouping().NibbleOfCode(codes[1])) << 4;
  }

  // Packs pair `first` of the row, and those of the later steps.
  __device__ void PackSteps(int64_t row, int64_t first, RunningTally<T>& tally) const {
    if (row >= grouping().rows || first >= pairs) return;
    const int left = static_cast<int>(std::min(pairs - first, int64_t{kTilePairs}));
    Pair loaded[kSteps] = {};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (step * kPairsPerStep < left) loaded[step] = Load(row, first + step * kPairsPerStep);
    }
    std::byte* const codes = meta + grouping().ByteOffset(row, first);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (step * kPairsPerStep >= left) break;
      codes[step * meta_step] =
          static_cast<std::byte>(PackPair(loaded[step], row, first + step * kPairsPerStep, tally));
    }
  }
};

template <typename T, int kWidth, bool kWhole>
__global__ void __launch_bounds__(kBlockThreads, kBlocksPerSm)
    PackKernel(Packing<T, kWidth, kWhole> packing, uint32_t tiles, uint32_t tiles_across,
               PackingTally* tallies) {
  RunningTally<T> tally;
  for (uint32_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    packing.PackSteps(int64_t{tile / tiles_across} * kTileRows + RowInTile(threadIdx.x),
                      int64_t{tile % tiles_across} * kTilePairs + threadIdx.x % kPairsPerStep,
                      tally);
  }
  const PackingTally total = cub::BlockReduce<PackingTally, kBlockThreads>().Sum(tally.Total());
  if (threadIdx.x == 0) tallies[blockIdx.x] = total;
}

template <typename T, int kWidth>
cudaError_t Unpack(Grouping grouping, const T* values, const std::byte* meta, MutableView dense,
                   cudaStream_t stream) {
  return ForEach(dense.layout.size(), stream, [=] __device__(int64_t element) {
    const int64_t row = element / grouping.columns;
    const int64_t column = element % grouping.columns;
    const unsigned code = grouping.CodeOfNibble(grouping.NibbleAt(meta, row, column / kWidth));
    const T* kept = values + row * grouping.values_per_row() + column / kWidth * (kWidth / 2);
    T value = {};
    for (int slot = 0; slot < kWidth / 2; ++slot) {
      if (PositionOf(code, slot, kWidth) == column % kWidth) value = kept[slot];
    }
    dense.At<T>(row, column) = value;
  });
}

}  // namespace

int64_t TallyCount(const Grouping& grouping) { return std::min(TileCount(grouping), kMostBlocks); }

cudaError_t LaunchPack(View dense, const Grouping& grouping, Pruning pruning, std::byte* values,
                       std::byte* meta, PackingTally* tallies, cudaStream_t stream) {
  return VisitGrouping(grouping, [&]<typename T, int kWidth>(T, GroupWidth<kWidth>) {
    const auto launch = [&]<bool kWhole>(std::bool_constant<kWhole>) {
      const Packing<T, kWidth, kWhole> packing = {dense, grouping.layout, pruning,
                                                  reinterpret_cast<T*>(values), meta};
      PackKernel<<<TallyCount(grouping), kBlockThreads, 0, stream>>>(
          packing, TileCount(grouping), TilesAcross(grouping), tallies);
      return cudaGetLastError();
    };
    const bool whole =
        grouping.columns % (2 * kWidth) == 0 && dense.layout.row_stride % (2 * kWidth) == 0;
    return whole ? launch(std::true_type()) : launch(std::false_type());
  });
}

cudaError_t LaunchUnpack(const Grouping& grouping, const std::byte* values, const std::byte* meta,
                         MutableView dense, cudaStream_t stream) {
  return VisitGrouping(grouping, [&]<typename T, int kWidth>(T, GroupWidth<kWidth>) {
    return Unpack<T, kWidth>(grouping, reinterpret_cast<const T*>(values), meta, dense, stream);
  });
}

}  // namespace sparsewire
