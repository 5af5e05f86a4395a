#include "kernels/planner/planner.h"

#include <string>

#include "kernels/backends.h"
#include "kernels/reference/reference_kernel.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;

std::shared_ptr<const Plan> FailToBuild(Lane& lane, const ResidentCsr& a) {
  lane.Fail(Error(reason::kOutOfMemory, "no room for a plan"));
  return kReferenceKernel.build(lane, a);
}

class Planning : public ::testing::Test {
 protected:
  std::string Chosen(Use use) { return Must(planner_.Choose(*lane_, use)).kernel->name; }

  std::vector<std::string> Serving() const {
    std::vector<std::string> names;
    for (const Planner::Choice& choice : planner_.serving())
      names.emplace_back(choice.kernel->name);
    return names;
  }

  std::vector<Kernel> kernels_ = {
      {.name = "skinny", .instant = false, .max_width = 8, .build = kReferenceKernel.build},
      {.name = "vector", .max_width = 1, .build = kReferenceKernel.build},
      {.name = "matrix", .min_width = 2, .build = kReferenceKernel.build}};
  const std::unique_ptr<Backend> backend_ = OpenCpuBackend();
  const std::unique_ptr<Lane> lane_ = Must(backend_->NewLane());
  const CanonicalCsr a_ = Sparse({{1, 2, 0}, {0, 3, 4}});
  Planner planner_{a_, kernels_};
};

TEST_F(Planning, ServesWithAnInstantKernelUntilTheWantedPlanIsBuilt) {
  EXPECT_EQ(Chosen({.width = 1}), "vector");
  EXPECT_EQ(Chosen({.width = 4}), "matrix");
  ASSERT_OK(planner_.BuildWanted(*lane_, {.width = 1}));
  EXPECT_EQ(Chosen({.width = 1}), "skinny");
  EXPECT_EQ(Chosen({.width = 4}), "skinny");
  EXPECT_EQ(Chosen({.width = 9}), "matrix");
  EXPECT_THAT(Serving(), ElementsAre("skinny", "matrix"));
}

TEST_F(Planning, LetsOneCallerClaimEachPlan) {
  EXPECT_TRUE(planner_.ClaimWanted({.width = 1}));
  EXPECT_FALSE(planner_.ClaimWanted({.width = 4}));
  EXPECT_TRUE(planner_.ClaimWanted({Op::kTranspose, 1}));
}

TEST_F(Planning, GoesOnServingWhenThePlanCannotBeBuilt) {
  kernels_[0].build = FailToBuild;
  EXPECT_THAT(planner_.BuildWanted(*lane_, {}), Fails(reason::kOutOfMemory, "no room"));
  EXPECT_EQ(Chosen({}), "vector");
}

TEST_F(Planning, TriesAFailedPlanAgainAfterAWhile) {
  kernels_[0].build = FailToBuild;
  ASSERT_TRUE(planner_.ClaimWanted({}));
  ASSERT_FALSE(planner_.BuildWanted(*lane_, {}).ok());
  for (int i = 0; i < Planner::kClaimsBetweenTries; ++i) ASSERT_FALSE(planner_.ClaimWanted({}));
  EXPECT_TRUE(planner_.ClaimWanted({}));
}

TEST_F(Planning, GivesTheTransposeAPlanOfItsOwn) {
  ASSERT_OK(planner_.BuildWanted(*lane_, {}));
  const Planner::Choice choice = Must(planner_.Choose(*lane_, {Op::kTranspose, 1}));
  EXPECT_STREQ(choice.kernel->name, "vector");
  std::vector<double> y(3);
  lane_->Product(*choice.plan, std::vector<double>{1, 10}, {}, y);
  EXPECT_THAT(y, ElementsAre(1, 32, 40));
}

TEST_F(Planning, MovesTheMatrixOnceAndOnlyWhenItIsUsed) {
  EXPECT_EQ(planner_.resident_bytes(), 0);
  Chosen({.width = 1});
  Chosen({.width = 2});
  EXPECT_EQ(planner_.resident_bytes(), a_.bytes());
  EXPECT_EQ(backend_->budgets().resident.used(), a_.bytes());
}

}  // namespace
}  // namespace sparsewire
