#pragma once

#include <atomic>
#include <cstdint>

#include "absl/functional/function_ref.h"

namespace sparsewire {

// How many threads ParallelFor can use.
int ThreadCount();

// Calls `body(begin, end)` on ranges that together cover [0, count) once, on all cores, and returns
// when every call has. Ranges start at multiples of `grain` and are at most that long.
void ParallelFor(int64_t count, int64_t grain, absl::FunctionRef<void(int64_t, int64_t)> body);

// The first position in [0, count) at which `holds` is true, or `count` if there is none.
template <typename Predicate>
int64_t FindFirst(int64_t count, Predicate holds) {
  constexpr int64_t kGrain = 1 << 16;
  std::atomic<int64_t> first = count;
  ParallelFor(count, kGrain, [&](int64_t begin, int64_t end) {
    int64_t known = first.load();
    if (known < begin) return;
    int64_t at = begin;
    while (at < end && !holds(at)) ++at;
    if (at == end) return;
    while (at < known && !first.compare_exchange_weak(known, at)) {
    }
  });
  return first;
}

}  // namespace sparsewire
