#include <fstream>

#include "absl/time/clock.h"
#include "tests/e2e/server.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

TEST(Collection, ThatADamagedRecordStopsIsCounted) {
  const ScratchDirectory store;
  const Server server(Flags{{"--store", store.path()}, {"--grace", "1s"}});
  const auto failures = [&] {
    return server.Metric("sparsewire_collection_failures_total").value();
  };
  EXPECT_EQ(failures(), 0);
  std::ofstream(store.path() / "names/web.json") << "oops";
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  while (failures() == 0 && absl::Now() < deadline) absl::SleepFor(absl::Milliseconds(50));
  EXPECT_GT(failures(), 0);
}

}  // namespace
}  // namespace sparsewire
