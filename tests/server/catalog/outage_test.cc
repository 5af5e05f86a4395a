// A catalog that keeps its records fresh in the background, while its store works, fails and hangs.

#include <atomic>
#include <fstream>
#include <future>
#include <mutex>
#include <semaphore>
#include <thread>

#include "tests/server/catalog/catalog_fixture.h"

namespace sparsewire {
namespace {

using Task = absl::AnyInvocable<void()>;

// "web" is [[1]] and in memory. A background read hangs until the test runs it.
class Outage : public CatalogFixture {
 protected:
  Outage() { EXPECT_OK(replica_.Put("web", OneByOne(1), {})); }

  void Pass(int milliseconds) { milliseconds_ += milliseconds; }

  Task AwaitRead() {
    asked_.acquire();
    const std::lock_guard lock(mutex_);
    return std::move(read_);
  }

  bool WasAsked() {
    const std::lock_guard lock(mutex_);
    return read_ != nullptr;
  }

  auto OpenAside() {
    return std::async(std::launch::async, [this] { return replica_.Open(web_); });
  }
  auto DescribeAside() {
    return std::async(std::launch::async, [this] { return replica_.Describe(web_); });
  }

  std::atomic<int> milliseconds_ = 0;
  std::mutex mutex_;
  Task read_;
  std::counting_semaphore<> asked_{0};
  InterceptedStore* const shared_ = new InterceptedStore(OpenStore());  // Owned by `replica_`.
  Catalog replica_{std::unique_ptr<Store>(shared_),
                   {.clock = [this] { return absl::FromUnixMillis(milliseconds_); },
                    .in_background =
                        [this](Task task) {
                          const std::lock_guard lock(mutex_);
                          EXPECT_EQ(std::exchange(read_, std::move(task)), nullptr);
                          asked_.release();
                        }}};
};

TEST_F(Outage, ANameInUseIsReadAheadSoThatNoCallWaitsForIt) {
  for (int period = 0; period < 5; ++period) {
    Pass(499);
    ASSERT_NE(replica_.Find(web_), nullptr);
    EXPECT_FALSE(WasAsked());
    Pass(1);
    ASSERT_NE(replica_.Find(web_), nullptr);
    ASSERT_NE(replica_.Find(web_), nullptr);
    AwaitRead()();
  }
  EXPECT_EQ(replica_.stale_reads(), 0);
}

TEST_F(Outage, AnIdleNameWaitsForItsRecordAndFollowsAMove) {
  Put(2);
  Pass(1000);
  EXPECT_EQ(replica_.Find(web_), nullptr);
  auto opened = OpenAside();
  AwaitRead()();
  EXPECT_EQ(ValueOf(opened.get()), 2);
  EXPECT_EQ(replica_.stale_reads(), 0);
}

TEST_F(Outage, AStoreThatHangsHoldsUpNoCallOnANameInUse) {
  Pass(500);
  for (int step = 0; step < 100; ++step, Pass(100)) {
    ASSERT_NE(replica_.Find(web_), nullptr) << step;
  }
  EXPECT_EQ(replica_.stale_reads(), 95);
  EXPECT_EQ(ValueOf(replica_.Open(Pin(1))), 1);
  EXPECT_EQ(Must(replica_.Describe(web_)).record.generation, 1);
}

TEST_F(Outage, AStoreThatHangsHoldsUpAnIdleNameForHalfASecond) {
  Pass(60'000);
  auto opened = OpenAside();
  const Task hung = AwaitRead();
  Pass(499);
  EXPECT_EQ(replica_.Find(web_), nullptr);
  Pass(1);
  EXPECT_EQ(ValueOf(opened.get()), 1);
}

TEST_F(Outage, AStoreThatFailsServesWhatIsInMemoryAndNothingElse) {
  ASSERT_OK(other_.Put("web", OneByOne(2), {.stage = true}));
  shared_->before = Failing("ReadRecord");
  Pass(1000);
  auto opened = OpenAside();
  AwaitRead()();
  EXPECT_EQ(ValueOf(opened.get()), 1);
  EXPECT_NE(Must(replica_.Describe(web_)).loaded, nullptr);
  const auto down = Fails(reason::kStoreFailure, "injected");
  EXPECT_THAT(replica_.Open(Pin(2)), down);
  EXPECT_THAT(replica_.Open({"unknown"}), down);
  EXPECT_THAT(replica_.Put("web", OneByOne(3), {}), down);
  EXPECT_THAT(replica_.Delete("web", {}), down);
  EXPECT_EQ(ValueOf(replica_.Find(web_)), 1);
}

TEST_F(Outage, AFailureExcusesAnOldRecordForOnlyASecond) {
  shared_->before = Failing("ReadRecord");
  Pass(1000);
  EXPECT_EQ(replica_.Find(web_), nullptr);
  AwaitRead()();
  shared_->before = nullptr;
  Put(2);
  Pass(1000);
  auto opened = OpenAside();
  AwaitRead()();
  EXPECT_EQ(ValueOf(opened.get()), 2);
}

TEST_F(Outage, ADamagedRecordIsNoOutage) {
  std::ofstream(directory_.path() / "names/web.json") << "oops";
  Pass(1000);
  EXPECT_EQ(replica_.Find(web_), nullptr);
  std::jthread reader([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (WasAsked()) AwaitRead()();
      std::this_thread::yield();
    }
  });
  EXPECT_THAT(replica_.Open(web_), Fails(reason::kStoreDamaged, "the record of \"web\""));
}

TEST_F(Outage, DescribeSeesAnotherServersWriteAtOnceThoughAnEarlierReadIsUnderWay) {
  Pass(500);
  ASSERT_NE(replica_.Find(web_), nullptr);
  std::future<absl::StatusOr<Catalog::Description>> described;
  shared_->after = AtNext("ReadRecord", [&] {
    Put(2);
    described = DescribeAside();
  });
  AwaitRead()();
  while (described.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    if (WasAsked()) AwaitRead()();
  }
  EXPECT_EQ(Must(described.get()).record.generation, 2);
}

}  // namespace
}  // namespace sparsewire
