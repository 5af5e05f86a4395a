#include "tests/fuzz/target.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

// A seed that is refused would leave its fuzzer at the door.
TEST(FuzzTargets, AcceptEachOfTheirSeeds) {
  for (const FuzzTarget* target : kFuzzTargets) {
    const std::vector<std::string> seeds = target->seeds();
    EXPECT_GT(seeds.size(), 10) << target->name;
    for (const std::string& seed : seeds) {
      EXPECT_OK(target->run(seed)) << target->name << " " << Quoted(seed);
    }
  }
}

}  // namespace
}  // namespace sparsewire
