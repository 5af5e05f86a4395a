// A team of 1, 2, 4... threads takes a piece, and each multiplies all its entries by its own part
// of x's rows. For a vector, the team is one thread with one element.
#include "kernels/cuda/layout/pass.cuh"
#include "kernels/cuda/layout/values.cuh"
#include "kernels/cuda/sliced/layout.h"

namespace sparsewire::sliced {
namespace {

template <typename V, typename Gap>
struct Step {
  static constexpr int kBytes = BytesOfSlice(kEntriesPerStep, sizeof(V), sizeof(Gap));
  static constexpr Gap kSkip = SkipOf(sizeof(Gap));

  Pack<V, kEntriesPerStep> values;
  Pack<Gap, kEntriesPerStep> gaps;

  // `left` entries of the slice remain, from `at` on. Those past its end come back as padding.
  __device__ static Step Load(const std::byte* at, int piece, int left) {
    if (left >= kEntriesPerStep) {
      const std::byte* gaps = at + BytesOfSlice(kEntriesPerStep, sizeof(V), 0);
      return {LoadInterleaved<V, kEntriesPerStep>(at, piece),
              LoadInterleaved<Gap, kEntriesPerStep>(gaps, piece)};
    }
    Step step = {{}, {kSkip, kSkip, kSkip, kSkip}};
#pragma unroll
    for (int k = 0; k < kEntriesPerStep - 1; ++k) {
      if (k >= left) break;
      const int single = k * kPiecesPerSlice + piece;
      step.values.at[k] = LoadOnce<V>(at + single * sizeof(V));
      step.gaps.at[k] = LoadOnce<Gap>(at + BytesOfSlice(left, sizeof(V), 0) + single * sizeof(Gap));
    }
    return step;
  }
};

// What one thread does at a time: `kSteps` steps, on `kPacks` packs of `kCount` columns.
template <int kCountOf, int kPacksOf, int kStepsOf>
struct Shape {
  static constexpr int kCount = kCountOf;
  static constexpr int kPacks = kPacksOf;
  static constexpr int kSteps = kStepsOf;
  static constexpr bool kInTeams = kPacks * kSteps > 1;
};

// One thread's walk along a piece.
template <typename V, typename X, typename S>
struct Walk {
  Coding coding;
  DeviceRows<const std::byte> x[S::kPacks];  // From the slice's base on.
  uint32_t column;
  Pack<Sum<X>, S::kCount> sums[S::kPacks];

  // All the reads of x go out before the first is used.
  template <typename Step>
  __device__ void Take(const Step (&steps)[S::kSteps]) {
    Pack<X, S::kCount> gathered[S::kSteps][kEntriesPerStep][S::kPacks];
#pragma unroll
    for (int i = 0; i < S::kSteps; ++i) {
#pragma unroll
      for (int k = 0; k < kEntriesPerStep; ++k) {
        column += steps[i].gaps.at[k];
        // A skip reads the base's row and drops it, which is cheaper than reading nothing.
        const uint32_t row = steps[i].gaps.at[k] != Step::kSkip ? column : 0;
#pragma unroll
        for (int p = 0; p < S::kPacks; ++p) {
          gathered[i][k][p] = LoadCached<Pack<X, S::kCount>>(x[p].Row(row));
        }
      }
    }
#pragma unroll
    for (int i = 0; i < S::kSteps; ++i) {
#pragma unroll
      for (int k = 0; k < kEntriesPerStep; ++k) {
        const auto value = Decode<Sum<X>>(steps[i].values.at[k], coding);
        if (steps[i].gaps.at[k] == Step::kSkip) continue;
#pragma unroll
        for (int p = 0; p < S::kPacks; ++p) Accumulate(sums[p], value, gathered[i][k][p]);
      }
    }
  }

  // The members of a team each fetch one of its next steps, and pass them round. The steps after
  // those are on their way from memory meanwhile.
  template <typename Gap>
  __device__ void Run(const std::byte* entries, int length, int piece, int team, int member) {
    using Step = sliced::Step<V, Gap>;
    const std::byte* at = entries + member * Step::kBytes;
    const int ahead = member * kEntriesPerStep;
    Step next = Step::Load(at, piece, length - ahead);
    for (int left = length; left > 0; left -= team * kEntriesPerStep) {
      const Step held = next;
      at += team * Step::kBytes;
      next = Step::Load(at, piece, left - team * kEntriesPerStep - ahead);
      if constexpr (S::kInTeams) {
#pragma unroll 1
        for (int turn = 0; turn < team && turn * kEntriesPerStep < left; turn += S::kSteps) {
          Step steps[S::kSteps];
#pragma unroll
          for (int i = 0; i < S::kSteps; ++i) {
            steps[i] = {Shuffle(held.values, turn + i, team), Shuffle(held.gaps, turn + i, team)};
          }
          Take<Step>(steps);
        }
      } else {
        Take<Step>({held});
      }
    }
  }
};

// 64 registers allow the largest block.
template <typename V, typename X, typename S>
__global__ void __maxnreg__(64)
    SumPieces(Matrix a, int any_team_bits, int rounds, const __grid_constant__ Pass pass) {
  const int team_bits = S::kInTeams ? any_team_bits : 0;
  const int team = 1 << team_bits;
  const int member = threadIdx.x & (team - 1);
  const uint32_t teams = blockDim.x >> team_bits;
  uint32_t index = blockIdx.x * rounds * teams + (threadIdx.x >> team_bits);
  // Neighbouring teams start on different packs, so that they read different banks of the cache.
  const auto column_of = [&](int p) {
    return ((p + index) % S::kPacks * team + member) * S::kCount;
  };
#pragma unroll 1
  for (int round = 0; round < rounds; ++round, index += teams) {
    if (index / kPiecesPerSlice * kPiecesPerSlice >= a.piece_count) return;
    const auto slice = LoadCached<Slice>(a.slices + index / kPiecesPerSlice);
    const bool real = index < a.piece_count;
    const Target target = real && a.targets != nullptr ? __ldcs(a.targets + index) : index;

    Walk<V, X, S> walk = {a.values};
#pragma unroll
    for (int p = 0; p < S::kPacks; ++p) {
      const int column = S::kInTeams && column_of(p) < pass.width ? column_of(p) : 0;
      walk.x[p] = PartOfX<X>(pass, slice.base, column);
    }
    const auto run = [&]<typename Gap>(Gap) {
      walk.template Run<Gap>(a.entries + slice.start, slice.length, index % kPiecesPerSlice, team,
                             member);
    };
    VisitGap(slice.gap_size, run);
#pragma unroll
    for (int p = 0; p < S::kPacks; ++p) {
      if (real && column_of(p) < pass.width) Store(pass, target, column_of(p), walk.sums[p]);
    }
  }
}

template <typename V, typename X, typename S>
cudaError_t Launch(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                   cudaStream_t stream) {
  const int team_bits = TeamBits(pass, S::kCount * S::kPacks);
  const int64_t blocks = DivideUp(a.piece_count << team_bits, tuning.block_threads * tuning.rounds);
  SumPieces<V, X, S>
      <<<blocks, tuning.block_threads, 0, stream>>>(a, team_bits, tuning.rounds, pass);
  return cudaGetLastError();
}

}  // namespace

std::vector<Matrix::Tuning> Alternatives(const Matrix& /*a*/, int64_t row_bytes) {
  if (row_bytes <= kWidestLoad) return {{512}, {1024}};
  std::vector<Matrix::Tuning> tunings = {{128, 4}, {256, 4}, {1024, 4}, {.deep = true}};
  if (row_bytes > Matrix::Tuning().pass_bytes) {
    tunings.insert(tunings.end(),
                   {{128, 1, false, 512}, {256, 4, false, 512}, {1024, 4, false, 256}});
  }
  return tunings;
}

cudaError_t LaunchProduct(const Matrix& a, const Matrix::Tuning& tuning, const Pass& pass,
                          cudaStream_t stream) {
  return VisitStoredTypes(a.values, pass.x_dtype, [&]<typename V, typename X>(V, X) {
    constexpr int kCount = kColumnsPerPack<X>;
    const auto launch = [&]<typename S>(S) { return Launch<V, X, S>(a, tuning, pass, stream); };
    if (pass.is_vector) return launch(Shape<1, 1, 1>{});
    if (pass.width <= kCount) return launch(Shape<kCount, 1, 1>{});
    return tuning.deep ? launch(Shape<kCount, 1, 2>{}) : launch(Shape<kCount, 2, 1>{});
  });
}

}  // namespace sparsewire::sliced
