// Collection waits for minutes, so these servers are catalogs on one store, with a made-up clock.

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>

#include "server/catalog/catalog.h"
#include "tests/replicas/shared_store.h"
#include "tests/server/store/intercepted_store.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

constexpr int kServers = 3;
constexpr std::array kNames = {"a", "b"};

// What Collector assumes of the store. Any other step may take any time.
constexpr absl::Duration kLongestSwap = absl::Seconds(29);

// Runs one server at a time, and changes to another between calls to the store, as the seed says.
// Time passes only then.
class Baton {
 public:
  explicit Baton(uint32_t seed) : random_(seed) { swap_due_.fill(absl::InfiniteFuture()); }

  absl::Time now() const { return now_; }
  int Below(int bound) { return static_cast<int>(random_() % bound); }

  void Run(int server, absl::FunctionRef<void()> work) {
    Await(server);
    work();
    std::erase(running_, server);
    if (!running_.empty()) Pass();
  }

  void Before(int server, absl::string_view method) {
    if (Below(6) != 0) return;
    if (method == "SwapRecord") swap_due_[server] = now_ + kLongestSwap;
    now_ = std::min(now_ + absl::Seconds(Below(40)), std::ranges::min(swap_due_));
    Pass();
    Await(server);
    swap_due_[server] = absl::InfiniteFuture();
  }

 private:
  void Pass() {
    const std::lock_guard lock(mutex_);
    holder_ = running_[random_() % running_.size()];
    passed_.notify_all();
  }

  void Await(int server) {
    std::unique_lock lock(mutex_);
    passed_.wait(lock, [&] { return holder_ == server; });
  }

  std::mutex mutex_;
  std::condition_variable passed_;
  int holder_ = 0;

  // These belong to the holder.
  std::mt19937 random_;
  absl::Time now_ = absl::UnixEpoch();
  std::vector<int> running_ = {0, 1, 2};
  std::array<absl::Time, kServers> swap_due_;
};

class Collection : public SharedStoreTest {
 protected:
  void Serve(int server, int calls) {
    auto store = std::make_unique<InterceptedStore>(Open());
    store->before = [&](absl::string_view method) {
      baton_.Before(server, method);
      return absl::OkStatus();
    };
    store->after = [&](absl::string_view method) {
      if (method == "RemoveData") ++removals_;
      if (method == "RemoveData" || method == "SwapRecord") ExpectAllListedData();
      return absl::OkStatus();
    };
    Catalog catalog(
        std::move(store),
        {.keep_versions = 2, .grace = absl::Minutes(1), .clock = [this] { return baton_.now(); }});
    for (int call = 0; call < calls && !HasFailure(); ++call) CallOnce(catalog);
  }

  // There are few contents, so one often comes back just as its old data is due for removal.
  void CallOnce(Catalog& catalog) {
    const std::string name = kNames[baton_.Below(kNames.size())];
    const CanonicalCsr matrix = Sparse({{1.0 + baton_.Below(5)}});
    const int choice = baton_.Below(10);
    if (choice < 4) {
      EXPECT_OK(catalog.Collect());
    } else if (choice < 8) {
      EXPECT_THAT(catalog.Put(name, matrix, {.stage = choice == 4}).status(),
                  testing::AnyOf(IsOk(), Fails(reason::kStoreFailure, "the grace period allows")));
    } else {
      const absl::Status status = choice == 8
                                      ? catalog.Promote({name, VersionOf(matrix)}, {}).status()
                                      : catalog.Delete(name, {});
      EXPECT_TRUE(status.ok() || absl::IsNotFound(status)) << status;
    }
  }

  void ExpectAllListedData() {
    const std::vector<std::string> keys = Must(observer_->ListData());
    for (const char* name : kNames) {
      const Record record = Must(ReadRecord(*observer_, name)).record;
      for (const StoredVersion& stored : record.versions) {
        EXPECT_THAT(keys, testing::Contains(stored.key)) << name << " at " << baton_.now();
      }
    }
  }

  Baton baton_{1};
  std::unique_ptr<Store> observer_;
  int removals_ = 0;
};

TEST_P(Collection, NeverRemovesWhatANameListsWhileOtherServersWrite) {
  observer_ = Open();
  {
    std::vector<std::jthread> servers;
    for (int server = 0; server < kServers; ++server) {
      servers.emplace_back([this, server] { baton_.Run(server, [&] { Serve(server, 100); }); });
    }
  }
  EXPECT_GT(removals_, 20);
}

INSTANTIATE_TEST_SUITE_P(On, Collection, kEveryMedium, NameOfMedium);

}  // namespace
}  // namespace sparsewire
