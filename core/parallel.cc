#include "core/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <thread>

#include "core/sizes.h"

namespace sparsewire {

int ThreadCount() { return tbb::this_task_arena::max_concurrency(); }

void ParallelFor(int64_t count, int64_t grain, absl::FunctionRef<void(int64_t, int64_t)> body) {
  const int64_t ranges = DivideUp(count, grain);
  const auto run = [&](int64_t range) {
    body(range * grain, std::min(count, (range + 1) * grain));
  };
  if (ranges <= 1) {
    if (ranges == 1) run(0);
    return;
  }
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see oneTBB's synchronisation. Two plain threads let it check the bodies.
  const auto alternate = [&](int64_t first) {
    for (int64_t range = first; range < ranges; range += 2) run(range);
  };
  const std::jthread odd(alternate, 1);
  alternate(0);
#else
  // Isolated, so that a lane which waits for its own loop never picks up a part of another's.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(int64_t{0}, ranges, run); });
#endif
}

}  // namespace sparsewire
