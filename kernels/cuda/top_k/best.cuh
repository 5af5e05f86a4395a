#pragma once

#include "kernels/cuda/runtime/warp.cuh"
#include "kernels/queries.h"

namespace sparsewire {

// The best k of what a warp offers, in a list in global memory. All its threads make each call.
template <typename T>
class Best {
 public:
  // `capacity` exceeds k by at least a warp, and is below 2^16.
  __device__ Best(Hit<T>* list, int32_t capacity, int32_t k)
      : list_(list), capacity_(capacity), k_(k) {}

  // Nothing else need be offered.
  __device__ bool MightTake(Hit<T> hit) const { return hit.Beats(bar_); }
  __device__ T least_score() const { return bar_.score; }

  __device__ void Offer(Hit<T> hit, bool offered) {
    Append(hit, offered);
    if (count_ + kWarpSize > capacity_) Prune();
  }

  // Leaves at most k in the list, and returns how many.
  __device__ int32_t Prune() {
    __syncwarp();
    if (count_ <= k_) return count_;
    bar_ = Kth();
    const int32_t before = count_;
    count_ = 0;
    for (int32_t first = 0; first < before; first += kWarpSize) {
      const bool within = first + LaneIndex() < before;
      const Hit<T> hit = within ? list_[first + LaneIndex()] : bar_;
      __syncwarp();
      Append(hit, within && !bar_.Beats(hit));
    }
    __syncwarp();
    return count_;
  }

 private:
  __device__ void Append(Hit<T> hit, bool taken) {
    const unsigned takers = __ballot_sync(kWholeWarp, taken);
    if (taken) list_[count_ + __popc(takers & ((1U << LaneIndex()) - 1))] = hit;
    count_ += __popc(takers);
  }

  // Quickselect, without moving anything. Each round counts the hits that beat a pivot, and draws
  // the next pivot on either side of it: the hit there whose hash is the largest.
  __device__ Hit<T> Kth() const {
    Hit<T> above = {INFINITY, -1};
    Hit<T> below = {-INFINITY, INT32_MAX};
    Hit<T> pivot = list_[count_ / 2];
    for (uint32_t salt = 0x9e3779b1;; salt = salt * 0x2c9277b5 + 2) {
      int32_t better = 0;
      uint32_t draws[2] = {};
#pragma unroll 8
      for (int32_t at = LaneIndex(); at < count_; at += kWarpSize) {
        const Hit<T> hit = list_[at];
        const uint32_t draw = (at + 1) * salt >> 16 << 16 | (at + 1);
        const bool is_better = hit.Beats(pivot);
        better += is_better ? 1 : 0;
        draws[0] = max(draws[0], is_better & above.Beats(hit) ? draw : 0);
        draws[1] = max(draws[1], pivot.Beats(hit) & hit.Beats(below) ? draw : 0);
      }
      better = WarpSum(better);
      if (better == k_ - 1) return pivot;
      (better >= k_ ? below : above) = pivot;
      pivot =
          list_[(__reduce_max_sync(kWholeWarp, better >= k_ ? draws[0] : draws[1]) & 0xffff) - 1];
    }
  }

  Hit<T>* const list_;
  const int32_t capacity_;
  const int32_t k_;
  int32_t count_ = 0;
  Hit<T> bar_ = {-INFINITY, INT32_MAX};
};

}  // namespace sparsewire
