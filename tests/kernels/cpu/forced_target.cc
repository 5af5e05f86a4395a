// Makes the test program that it is linked into use the Highway target in SPARSEWIRE_TEST_TARGET.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace sparsewire {
namespace {

class ForcedTarget : public ::testing::Environment {
  void SetUp() override {
    const char* name = std::getenv("SPARSEWIRE_TEST_TARGET");
    if (name == nullptr) return;
    const int64_t wanted = name == std::string_view("avx2") ? HWY_AVX2 : 0;
    if ((hwy::SupportedTargets() & wanted) != wanted) {
      std::printf("This processor lacks %s\n", name);
      std::exit(SPARSEWIRE_SKIP_CODE);
    }
    // Each call of SupportedTargets chooses the best target again, so none may follow this.
    hwy::GetChosenTarget().Update(wanted);  // The portable target is always the last resort.
  }
};

const auto* const kRegistered = ::testing::AddGlobalTestEnvironment(new ForcedTarget);

}  // namespace
}  // namespace sparsewire
