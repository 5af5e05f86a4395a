#include "kernels/staging_pool.h"

#include <gmock/gmock.h>

#include <cstring>
#include <optional>
#include <vector>

#include "core/sizes.h"

namespace sparsewire {
namespace {

class Staging : public ::testing::Test {
 protected:
  std::vector<int64_t> allocated_;
  std::optional<StagingPool> pool_{std::in_place, 64 * kKiB, [this](int64_t bytes) {
                                     allocated_.push_back(bytes);
                                     return Buffer::Allocate(bytes);
                                   }};

  std::vector<Buffer> LendMany(int count, int64_t bytes) {
    std::vector<Buffer> loans(count);
    for (Buffer& loan : loans) loan = pool_->Lend(bytes);
    return loans;
  }
};

TEST_F(Staging, LendsAReturnedBlockAgainButNeverOneThatIsOut) {
  const std::byte* first = pool_->Lend(5000).data();
  const Buffer again = pool_->Lend(8000);
  EXPECT_EQ(again.data(), first);
  EXPECT_EQ(again.size(), 8000);
  EXPECT_NE(pool_->Lend(8000).data(), first);
  EXPECT_THAT(allocated_, ::testing::ElementsAre(8 * kKiB, 8 * kKiB));
}

TEST_F(Staging, LendsOrdinaryMemoryPastItsLimit) {
  for (const Buffer& loan : LendMany(20, 8 * kKiB)) std::memset(loan.data(), 1, 8 * kKiB);
  EXPECT_EQ(allocated_.size(), 8);
  EXPECT_EQ(pool_->held_bytes(), 64 * kKiB);
}

TEST_F(Staging, GivesUpIdleBlocksOfAnotherSizeToMakeRoom) {
  LendMany(8, 8 * kKiB);
  allocated_.clear();
  const std::vector<Buffer> small = LendMany(16, 100);
  EXPECT_EQ(allocated_.size(), 16);
  EXPECT_EQ(pool_->held_bytes(), 64 * kKiB);
}

TEST_F(Staging, DoesNotKeepABlockThatWouldCrowdOutTheRest) {
  EXPECT_EQ(pool_->Lend(9 * kKiB).size(), 9 * kKiB);
  EXPECT_EQ(pool_->held_bytes(), 0);
}

TEST_F(Staging, LetsALoanOutliveThePool) {
  const Buffer loan = pool_->Lend(1);
  pool_.reset();
  *loan.data() = std::byte{7};
  EXPECT_EQ(*loan.data(), std::byte{7});
}

TEST(StagingWithoutPinnedMemory, LendsOrdinaryMemory) {
  StagingPool pool(kMiB, [](int64_t) { return Buffer(); });
  EXPECT_EQ(pool.Lend(100).size(), 100);
  EXPECT_EQ(pool.held_bytes(), 0);
}

}  // namespace
}  // namespace sparsewire
