#include <csignal>
#include <filesystem>
#include <optional>

#include "absl/time/clock.h"
#include "tests/serving/order_giver.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::HasSubstr;
using testing::Not;

// A server whose preloading is held at its last name but one.
class Preload : public testing::Test {
 protected:
  Preload() {
    {
      const Server real(Flags{{"--store", store_}});
      const Peer peer(real.address());
      for (const char* name : {"named", "pinned", "set.1", "set.2", "last", "unasked"}) {
        Must(peer.Ask("Put", absl::StrCat("name: '", name, "'", SparseColumn(1))));
      }
      pin_ = "pinned@" + Must(real.Connect().List("pinned")).at(0).current;
      Must(peer.Ask("Put", "name: 'slow'" + kObedient));
    }
    orders_.Give(orders::kHold);
    const Flags flags = {{"--listen", address_},
                         {"--preload", "named,missing," + pin_ + ",set.*,slow,last"}};
    const Launch launch = orders_.launch();
    process_.emplace(launch.program, ServerArguments(store_, flags), launch.environment);
    EXPECT_TRUE(orders_.Hold(1));
  }

  const Orders orders_{};
  const ScratchDirectory directory_;
  const std::string store_ = directory_.path() / "store";
  const std::string address_ = "unix:" + (directory_.path() / "socket").string();
  std::string pin_;
  std::optional<Process> process_;
};

TEST_F(Preload, ComesBeforeReadinessAndOnlyWarnsOfAMissingName) {
  const Peer peer(address_);
  EXPECT_EQ(peer.Serving(), false);
  orders_.Lift(orders::kHold);
  ASSERT_THAT(process_->ReadLine(), testing::StartsWith("ready "));
  EXPECT_EQ(peer.Serving(), true);
  EXPECT_THAT(Must(peer.Ask("Describe", "name: 'slow'")),
              testing::AllOf(HasSubstr("timed_width: 1"), Not(HasSubstr("pending"))));

  const std::string log = process_->Stop(SIGTERM).err;
  for (const std::string& each : {pin_.substr(0, 20), {"named"}, {"set.1"}, {"set.2"}, {"slow"}}) {
    EXPECT_THAT(log, HasSubstr("preloaded \"" + each));
  }
  EXPECT_THAT(log, HasSubstr("warning cannot preload \"missing\""));
  EXPECT_THAT(log, Not(HasSubstr("unasked")));
}

TEST_F(Preload, OutwaitsAStoreThatCannotBeRead) {
  // A link to itself fails every read, where a missing folder would be damage.
  const std::filesystem::path data = std::filesystem::path(store_) / "data";
  const std::filesystem::path aside = directory_.path() / "aside";
  std::filesystem::rename(data, aside);
  std::filesystem::create_symlink(data, data);
  orders_.Lift(orders::kHold);
  absl::SleepFor(absl::Seconds(1));
  EXPECT_EQ(Peer(address_).Serving(), false);
  std::filesystem::create_symlink(aside, directory_.path() / "link");
  std::filesystem::rename(directory_.path() / "link", data);
  ASSERT_THAT(process_->ReadLine(), testing::StartsWith("ready "));
  EXPECT_THAT(process_->Stop(SIGTERM).err, HasSubstr("preloaded \"last\""));
}

TEST(PreloadByPrefix, TellsOfADamagedRecordButNotOfANameThatIsGone) {
  const ScratchDirectory store;
  {
    const Server first(Flags{{"--store", store.path()}});
    const Peer peer(first.address());
    Must(peer.Ask("Put", "name: 'damaged'" + SparseColumn(1)));
    for (const auto& file : std::filesystem::directory_iterator(store.path() / "names")) {
      std::filesystem::resize_file(file, file.file_size() / 2);
    }
    Must(peer.Ask("Put", "name: 'sound'" + SparseColumn(2)));
    Must(peer.Ask("Put", "name: 'gone'" + SparseColumn(3)));
    Must(peer.Ask("Delete", "name: 'gone'"));
  }
  Process second("sparsewire-server", ServerArguments(store.path(), {{"--preload", "*"}}));
  ASSERT_THAT(second.ReadLine(), testing::StartsWith("ready "));
  EXPECT_THAT(second.Stop(SIGTERM).err,
              testing::AllOf(HasSubstr("cannot preload \"damaged\": the record of"),
                             HasSubstr("preloaded \"sound\""), Not(HasSubstr("gone"))));
}

TEST_F(Preload, GivesWayToSigterm) {
  const Outcome outcome = process_->Stop(SIGTERM);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "") << "it was never ready";
}

TEST_F(Preload, ThatLosesTheDeviceNeverTurnsReady) {
  orders_.Give(orders::kLoseDevice);
  orders_.Lift(orders::kHold);
  ASSERT_EQ(process_->ReadLine(), "");
  EXPECT_EQ(process_->Wait().exit_code, 1);
}

}  // namespace
}  // namespace sparsewire
