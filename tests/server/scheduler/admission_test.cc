#include "server/scheduler/admission.h"

#include <vector>

#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using Permits = std::vector<std::shared_ptr<Admission::Permit>>;

class Admitting : public ::testing::Test {
 protected:
  // Admits calls until one is refused, and returns how many the principal then has.
  size_t Fill(const char* principal, Permits& permits, int64_t bytes = 0) {
    while (true) {
      const auto permit = admission_.Admit(principal, bytes);
      if (!permit.ok()) return permits.size();
      permits.push_back(*permit);
    }
  }

  absl::Time now_ = absl::UnixEpoch();
  Admission admission_{{.calls = 64, .bytes = 8 * kMiB}, [this] { return now_; }};
  Permits greedy_;
  Permits other_;
};

TEST_F(Admitting, TellsACallThatCanNeverFitFromOneThatMustWait) {
  const absl::Status never = admission_.Admit("a", 7 * kMiB).status();
  EXPECT_THAT(never, Fails(reason::kTooLarge,
                           "max_admitted_bytes is 8388608, of which one caller may have 7340032"));
  EXPECT_EQ(RetryHintOf(never), std::nullopt);
  EXPECT_THAT(admission_.Admit("a", kSaturated), Fails(reason::kTooLarge, "needs over"));
  {
    const auto held = Must(admission_.Admit("a", 4 * kMiB));
    const absl::Status later = admission_.Admit("b", 4 * kMiB).status();
    EXPECT_THAT(later, Fails(reason::kOverloaded, "try again"));
    EXPECT_GT(RetryHintOf(later), absl::ZeroDuration());
  }
  EXPECT_EQ(admission_.bytes(), 0);
  EXPECT_OK(admission_.Admit("b", 4 * kMiB));
}

TEST_F(Admitting, JudgesACallThatGrowsByAllThatItHolds) {
  auto held = Must(admission_.Admit("a", 4 * kMiB));
  EXPECT_THAT(held->Grow(3 * kMiB), Fails(reason::kTooLarge, "needs 7356416"));
  EXPECT_OK(held->Grow(kKiB));
  EXPECT_EQ(admission_.bytes(), 4 * kMiB + kKiB + Admission::kBytesOfAnyCall);
  EXPECT_EQ(admission_.calls(), 1);
  held = nullptr;
  EXPECT_EQ(admission_.bytes(), 0);
  EXPECT_EQ(admission_.calls(), 0);
}

TEST_F(Admitting, LeavesANewcomerRoomWhateverOnePrincipalTakes) {
  EXPECT_EQ(Fill("greedy", greedy_), 56);
  EXPECT_OK(admission_.Admit("light", 0));
  greedy_.clear();
  EXPECT_EQ(Fill("greedy", greedy_, kMiB - Admission::kBytesOfAnyCall), 7);
  EXPECT_OK(admission_.Admit("light", kMiB / 2));
}

TEST_F(Admitting, EvensTwoGreedyPrincipalsOutAsTheirCallsEnd) {
  Fill("greedy", greedy_);
  for (int round = 0; round < 56; ++round) {
    greedy_.pop_back();
    Fill("greedy", greedy_);
    Fill("other", other_);
  }
  EXPECT_EQ(greedy_.size(), 28);
  EXPECT_EQ(other_.size(), 28);
}

TEST_F(Admitting, KeepsTheShareOfAPrincipalThatWasRefusedOnlyUntilItHasHadTimeToReturn) {
  constexpr int64_t kBytes = kMiB - Admission::kBytesOfAnyCall;
  Fill("greedy", greedy_, kBytes);
  EXPECT_THAT(admission_.Admit("large", 3 * kMiB), Fails(reason::kOverloaded, "no room"));
  greedy_.clear();
  EXPECT_EQ(Fill("greedy", greedy_, kBytes), 4);
  EXPECT_OK(admission_.Admit("large", 3 * kMiB));
  now_ += absl::Seconds(2);
  EXPECT_EQ(Fill("greedy", greedy_, kBytes), 7);
}

TEST_F(Admitting, HintsAtALongerPauseWhenCallsStayLonger) {
  const auto hint_after_stays_of = [this](absl::Duration stay) {
    Fill("greedy", greedy_);
    now_ += stay;
    greedy_.clear();
    Fill("greedy", greedy_);
    return RetryHintOf(admission_.Admit("greedy", 0).status()).value();
  };
  EXPECT_EQ(hint_after_stays_of(absl::Microseconds(100)), absl::Milliseconds(2));
  EXPECT_GT(hint_after_stays_of(absl::Milliseconds(200)), absl::Milliseconds(90));
  EXPECT_LE(hint_after_stays_of(absl::Hours(1)), absl::Milliseconds(500));
}

TEST(Permit, MayOutliveItsAdmission) {
  const auto permit = Must(Admission({}).Admit("a", 0));
  EXPECT_OK(permit->Grow(1));
}

}  // namespace
}  // namespace sparsewire
