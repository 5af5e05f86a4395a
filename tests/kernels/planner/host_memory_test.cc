// The planner on a host that refuses each of its allocations in turn.

#include <cstdlib>
#include <new>

#include "kernels/backends.h"
#include "kernels/planner/planner.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace {

// Negative while none is to fail.
thread_local int64_t allocations_before_failure = -1;

}  // namespace

void* operator new(size_t size) {
  void* memory = allocations_before_failure-- == 0 ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace sparsewire {
namespace {

TEST(HostMemory, NoFailedAllocationLeavesTuningClaimedOrTheMatrixUnserved) {
  const CanonicalCsr a = Sparse({{1, 2, 0}, {0, 3, 4}});
  const std::unique_ptr<Backend> backend = OpenCpuBackend();
  const std::unique_ptr<Lane> lane = Must(backend->NewLane());
  double now = 0;
  const Planner::Options options = {.kernels = backend->kernels(), .clock = [&] { return ++now; }};
  int64_t sound = 0;
  for (bool failed = true; failed; ++sound) {
    ASSERT_EQ(backend->budgets().resident.used(), 0);
    Planner planner(a, Op::kTranspose, options);
    ASSERT_TRUE(planner.Claim({}));
    allocations_before_failure = sound;
    while (planner.Step(*lane).again) continue;
    failed = std::exchange(allocations_before_failure, -1) < 0;

    ASSERT_FALSE(planner.tuning()) << sound;
    ASSERT_TRUE(planner.Tune(*lane, 1).ranking.has_value()) << sound;
    std::vector<double> y(3);
    lane->Product(*Must(planner.Choose(*lane, {})).plan, std::vector<double>{1, 10}, {}, y);
    ASSERT_OK(lane->Wait());
    ASSERT_THAT(y, ::testing::ElementsAre(1, 32, 40)) << sound;
  }
  EXPECT_GT(sound, 50);
}

}  // namespace
}  // namespace sparsewire
