// The product on Hopper. In each block one thread, the producer, has the copy engines fill a ring
// of stages with chunks of A and x, and two warpgroups of consumers multiply them.
//
// Blocks work in clusters. Peers have the same columns of x, so each fetches a part for all. Splits
// have the same tile, and add their sums through each other's shared memory. Without splits a
// cluster goes on to another tile, whose first stages arrive while the last one is stored.
//
// A kernel's shape S derives from a RingShape, and says how x comes and y goes:
//
//   S::Ports    what the launch passes for that, with the tensor map `x`
//   S::Fetcher  Aim(first_column, first_chunk) at a tile, and then Fetch its chunks in order
//   S::Store    takes a warp's sums, and may use the spare bytes at the start of shared memory
#pragma once

#include <algorithm>

#include "kernels/cuda/layout/shared_memory.cuh"
#include "kernels/cuda/two_four/finish.cuh"
#include "kernels/cuda/two_four/hopper.cuh"

namespace sparsewire::two_four::wgmma {

inline constexpr int kGroupThreads = kStripWarps * kWarpSize;
inline constexpr int kConsumers = kBandStrips * kGroupThreads;

template <typename Base, int kSpare = 0>
struct RingShape : Base {
  using Base::kBands;
  using Base::kColumns;
  static constexpr int kSpareBytes = kSpare;

  // x comes in boxes of lines.
  static constexpr int kLineBytes = Base::kByRows && kColumns == 16 ? 32 : 128;
  static constexpr int kBoxBytes = Base::kLines * kLineBytes;
  static constexpr int kXBytes = kColumns * kChunkDepthBytes;
  static constexpr int kStepBytes = Base::kByRows ? kBoxBytes / kStepsPerChunk : kStepDepthBytes;

  // The swizzle of x needs a multiple of 1,024.
  static constexpr int kStageBytes = kXBytes + kBands * Base::kChunkBytes;
  static_assert(kStageBytes % 1024 == 0 && kSpare % 1024 == 0);

  // Two blocks of a small tile share an SM, so that the next kernel finds room to start.
  static constexpr int kBlocksPerSm = kBands * kColumns <= 64 ? 2 : 1;
  static constexpr int kStages = ((226 / kBlocksPerSm - 2) * kKiB - kSpare) / kStageBytes;
  static constexpr int kSharedBytes =
      kSpare + kStages * (kStageBytes + 2 * sizeof(uint64_t)) + sizeof(uint64_t);

  // A small tile takes two stages at a time, since each wait for the tensor cores outlasts its
  // work.
  static constexpr int kStagesAtOnce = kBlocksPerSm;

  // For the largest tile, the producer brings a whole warpgroup's registers to give away.
  static constexpr bool kMovesRegisters = kBands * kColumns > 128;
  static constexpr int kThreads = kConsumers + (kMovesRegisters ? kGroupThreads : kWarpSize);
};

struct Grid {
  int peers;
  int splits;
  int32_t row_units;  // A unit is a tile for each peer.
  int32_t column_tiles;
};

struct Tile {
  int32_t row_tile;
  int32_t first_column;
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// This block's place in its cluster, and its part of the work.
struct Part {
  int peer;
  int split;
  int32_t first_chunk;
  int32_t end_chunk;

  __device__ Part(const Grid& grid, int32_t chunks)
      : peer(blockIdx.x & (grid.peers - 1)),
        split(blockIdx.x / grid.peers),
        first_chunk(chunks * split / grid.splits),
        end_chunk(chunks * (split + 1) / grid.splits) {}

  // Units go down swaths of a few column tiles, so that those that run at once share A and x in L2.
  __device__ Tile TileOf(const Grid& grid, uint32_t unit, int columns) const {
    constexpr uint32_t kSwathTiles = 8;
    const uint32_t swath = unit / (kSwathTiles * grid.row_units);
    const uint32_t within = unit - swath * kSwathTiles * grid.row_units;
    const uint32_t tiles = min(kSwathTiles, grid.column_tiles - swath * kSwathTiles);
    return {static_cast<int32_t>(within / tiles * grid.peers + peer),
            static_cast<int32_t>((swath * kSwathTiles + within % tiles) * columns)};
  }
};

template <typename S>
class Ring {
 public:
  __device__ explicit Ring(uint32_t start) : start_(start) {}

  __device__ int offset() const { return index_ * S::kStageBytes; }
  __device__ uint32_t address() const { return start_ + offset(); }
  __device__ Barrier full() const { return {start_ + S::kStages * S::kStageBytes + 16 * index_}; }
  __device__ Barrier empty() const { return {full().address + 8}; }
  __device__ Barrier sums_sent() const { return {start_ + S::kStages * (S::kStageBytes + 16)}; }

  __device__ void WaitUntilFull() const { full().Wait(parity_); }
  __device__ void WaitUntilEmpty() const { empty().Wait(parity_ ^ 1); }

  __device__ void Advance() {
    if (++index_ < S::kStages) return;
    index_ = 0;
    parity_ ^= 1;
  }

 private:
  uint32_t start_;
  uint32_t index_ = 0;
  uint32_t parity_ = 0;
};

template <typename S>
class Producer {
 public:
  __device__ Producer(const Product& product, const typename S::Ports& ports, const Grid& grid)
      : product_(product),
        grid_(grid),
        part_(grid, product.a.chunks),
        x_(ports, part_.peer * (S::kLines / 2), grid.peers > 1 ? 0b11 << 2 * part_.split : 0) {}

  __device__ void Run(Ring<S> ring) {
    // A does not depend on the kernel before this one.
    int early = min(S::kStages, part_.end_chunk - part_.first_chunk);
    Aim(blockIdx.y);
    Ring<S> ahead = ring;
    for (int i = 0; i < early; ++i, ahead.Advance()) FetchA(ahead, part_.first_chunk + i);
    if (reads_once()) Prefetch(part_.first_chunk + early);
    cudaGridDependencySynchronize();

    for (uint32_t unit = blockIdx.y; unit < grid_.row_units * grid_.column_tiles;
         unit += gridDim.y) {
      Aim(unit);
      for (int32_t chunk = part_.first_chunk; chunk < part_.end_chunk; ++chunk, ring.Advance()) {
        if (early > 0) {
          --early;
        } else {
          ring.WaitUntilEmpty();
          FetchA(ring, chunk);
        }
        x_.Fetch(ring.address(), chunk, ring.full());
        if (chunk + kChunksOfNotice == part_.end_chunk) cudaTriggerProgrammaticLaunchCompletion();
      }
    }
    cudaTriggerProgrammaticLaunchCompletion();
    // The block must outlive its peer's last arrivals at its barriers.
    for (int i = 0; grid_.peers > 1 && i < S::kStages; ++i, ring.Advance()) ring.WaitUntilEmpty();
  }

 private:
  // The next kernel is let in this long before the end, so that its first fetches fall into the gap
  // in which this one would leave memory idle. They go on into L2 for as long as that gap lasts.
  static constexpr int kChunksOfNotice = 6;
  static constexpr int kChunksToPrefetch = 4;

  __device__ bool reads_once() const { return grid_.column_tiles == 1; }

  __device__ void Aim(uint32_t unit) {
    const Tile tile = part_.TileOf(grid_, unit, S::kColumns);
    x_.Aim(tile.first_column, part_.first_chunk);
#pragma unroll
    for (int i = 0; i < S::kBands; ++i) {
      const int32_t band = product_.BandOf(tile.row_tile, i, S::kBands);
      bands_[i] = product_.a.data + product_.a.OffsetOf<typename S::A>(band, 0);
    }
  }

  __device__ void FetchA(const Ring<S>& ring, int32_t chunk) const {
    ring.full().ArriveExpecting(S::kStageBytes);
#pragma unroll
    for (int i = 0; i < S::kBands; ++i) {
      CopyBytes(ring.address() + S::kXBytes + i * S::kChunkBytes,
                bands_[i] + int64_t{chunk} * S::kChunkBytes, S::kChunkBytes, policy_, ring.full());
    }
  }

  __device__ void Prefetch(int32_t chunk) const {
    const int count = min(kChunksToPrefetch, part_.end_chunk - chunk);
    if (count <= 0) return;
#pragma unroll
    for (const std::byte* band : bands_) {
      PrefetchToL2(band + int64_t{chunk} * S::kChunkBytes, count * S::kChunkBytes, policy_);
    }
  }

  const Product& product_;
  const Grid& grid_;
  const Part part_;
  typename S::Fetcher x_;
  const uint64_t policy_ = CachePolicy(reads_once());
  const std::byte* bands_[S::kBands];
};

template <typename S>
using SumsOf = Sums<S::kBands, S::kColumns>;

// Multiplies the next `kCount` stages, and frees them. While one warpgroup waits for its
// instructions or loads A, the other's keep the tensor cores busy.
template <typename S, int kCount>
__device__ void MultiplyStages(const std::byte* shared, Ring<S>& ring, int warp, int peer_rank,
                               SumsOf<S>& sums) {
  Operand<typename S::A> a[kCount][S::kBands];
  uint32_t x[kCount];
  Barrier empty[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i, ring.Advance()) {
    ring.WaitUntilFull();
    x[i] = ring.address();
    empty[i] = ring.empty();
#pragma unroll
    for (int s = 0; s < S::kBands; ++s) {
      a[i][s] = a[i][s].Load(shared + ring.offset() + S::kXBytes + s * S::kChunkBytes, warp);
    }
  }
  const auto step = [&](int i, int number) {
    return DescribeTile(x[i] + number * S::kStepBytes, S::kLineBytes, S::kBoxBytes);
  };
#pragma unroll
  for (auto& band : sums.bits) Pin(band);
  BeginWgmma();
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
#pragma unroll
    for (int s = 0; s < S::kBands; ++s) Wgmma<0, S::kByRows>(sums.bits[s], a[i][s], step(i, 0));
#pragma unroll
    for (int s = 0; s < S::kBands; ++s) Wgmma<1, S::kByRows>(sums.bits[s], a[i][s], step(i, 1));
  }
  AwaitWgmma();
#pragma unroll
  for (auto& band : sums.bits) Pin(band);
    // One thread could answer for its warp here too, but racecheck would not follow that.
#pragma unroll
  for (const Barrier barrier : empty) {
    barrier.Arrive();
    if (LaneIndex() == 0 && peer_rank >= 0) barrier.ArriveIn(peer_rank);
  }
  __syncwarp();
}

// Each split finishes some of the warps, and the others send it their sums, to where its ring was.
// Returns whether this warp has its whole sums. Every ring of the cluster must be idle.
template <typename S>
__device__ bool AddSplits(const Grid& grid, const Part& part, const std::byte* shared, Barrier sent,
                          int warp, SumsOf<S>& sums) {
  static_assert(sizeof(sums) * kConsumers <= S::kStages * S::kStageBytes);
  const int warps_each = kBlockWarps / grid.splits;
  const int finisher = warp / warps_each;
  const auto quads_from = [&](int split) {
    const int place = split * warps_each + warp - finisher * warps_each;
    return reinterpret_cast<const uint4*>(shared) + place * kWarpSize + LaneIndex();
  };
  if (threadIdx.x == 0) sent.ArriveExpecting((kBlockWarps - warps_each) * kWarpSize * sizeof(sums));
  if (finisher != part.split) {
    const uint32_t rank = finisher * grid.peers + part.peer;
    const uint32_t to = InBlock(SharedAddress(quads_from(part.split)), rank);
    const Barrier done = {InBlock(sent.address, rank)};
#pragma unroll
    for (int i = 0; i < sums.kQuads; ++i)
      Send(to + i * kConsumers * sizeof(uint4), sums.Quad(i), done);
    return false;
  }
  sent.Wait(0);
#pragma unroll 1
  for (int split = 0; split < grid.splits; ++split) {
    if (split == part.split) continue;
#pragma unroll
    for (int i = 0; i < sums.kQuads; ++i) {
      sums.template AddQuad<typename S::A>(i, quads_from(split)[i * kConsumers]);
    }
  }
  return true;
}

template <typename S>
__device__ void Consume(const Product& product, const typename S::Ports& ports, const Grid& grid,
                        std::byte* spare, int warp) {
  const std::byte* shared = spare + S::kSpareBytes;
  const Part part(grid, product.a.chunks);
  const int peer_rank = grid.peers > 1 ? static_cast<int>(blockIdx.x ^ 1) : -1;
  const uint32_t units = grid.row_units * grid.column_tiles;
  Ring<S> ring(SharedAddress(shared));
  for (uint32_t unit = blockIdx.y; unit < units; unit += gridDim.y) {
    const Tile tile = part.TileOf(grid, unit, S::kColumns);
    SumsOf<S> sums = {};
    int32_t left = part.end_chunk - part.first_chunk;
#pragma unroll 1
    for (; left >= S::kStagesAtOnce; left -= S::kStagesAtOnce) {
      MultiplyStages<S, S::kStagesAtOnce>(shared, ring, warp, peer_rank, sums);
    }
    if (S::kStagesAtOnce > 1 && left > 0) MultiplyStages<S, 1>(shared, ring, warp, peer_rank, sums);
    // No block may end, or have its ring written over, while another still uses that ring.
    if (gridDim.x > 1 && unit + gridDim.y >= units) {
      ArriveInCluster();
      WaitForCluster();
    }
    if (grid.splits == 1 || AddSplits<S>(grid, part, shared, ring.sums_sent(), warp, sums)) {
      S::Store(product, ports, spare, sums, tile, warp);
    }
  }
  if constexpr (S::kSpareBytes > 0) AwaitStoredBoxes();
}
#endif

template <typename S>
__global__ void __launch_bounds__(S::kThreads, S::kBlocksPerSm)
    Multiply(const __grid_constant__ Product product,
             const __grid_constant__ typename S::Ports ports, const __grid_constant__ Grid grid) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ __align__(1024) std::byte shared[];
  const Ring<S> ring(SharedAddress(shared + S::kSpareBytes));
  const int warp = Shuffle<int>(threadIdx.x / kWarpSize, 0);
  if (threadIdx.x == kConsumers) {
    PrefetchMap(ports.x);
    Ring<S> each = ring;
    for (int i = 0; i < S::kStages; ++i, each.Advance()) {
      each.full().Start(1);
      each.empty().Start(kConsumers + kBlockWarps * (grid.peers - 1));
    }
    ring.sums_sent().Start(1);
    PublishBarriers();
  }
  __syncwarp();
  ArriveInCluster();
  WaitForCluster();

  if (warp >= kBlockWarps) {
    if constexpr (S::kMovesRegisters) asm volatile("setmaxnreg.dec.sync.aligned.u32 56;");
    if (warp == kBlockWarps && IsElected()) Producer<S>(product, ports, grid).Run(ring);
  } else {
    if constexpr (S::kMovesRegisters) asm volatile("setmaxnreg.inc.sync.aligned.u32 224;");
    Consume<S>(product, ports, grid, shared, warp);
  }
#endif
}

// With `early`, the kernel may start while the one before it still runs.
template <typename S>
cudaError_t Launch(const Product& product, const typename S::Ports& ports, Tiling tiling,
                   bool early, int multiprocessors, cudaStream_t stream) {
  if (const cudaError_t error = AllowAllSharedMemory<Multiply<S>>()) return error;
  const Grid grid = {tiling.peers, tiling.splits,
                     static_cast<int32_t>(DivideUp(tiling.RowTiles(product.a), tiling.peers)),
                     static_cast<int32_t>(DivideUp(product.y.columns(), S::kColumns))};
  const unsigned cluster = grid.peers * grid.splits;
  const int64_t units = int64_t{grid.row_units} * grid.column_tiles;
  const int64_t at_once = multiprocessors * S::kBlocksPerSm / grid.peers;

  cudaLaunchAttribute attributes[] = {{.id = cudaLaunchAttributeProgrammaticStreamSerialization},
                                      {.id = cudaLaunchAttributeClusterDimension}};
  attributes[0].val.programmaticStreamSerializationAllowed = early;
  attributes[1].val.clusterDim = {cluster, 1, 1};
  const cudaLaunchConfig_t launch = {
      .gridDim = dim3(cluster, grid.splits > 1 ? units : std::min(units, at_once)),
      .blockDim = S::kThreads,
      .dynamicSmemBytes = S::kSharedBytes,
      .stream = stream,
      .attrs = attributes,
      .numAttrs = 2};
  return cudaLaunchKernelEx(&launch, Multiply<S>, product, ports, grid);
}

}  // namespace sparsewire::two_four::wgmma
