// The echo that benchmarks hold the server against.

#include <gmock/gmock.h>

#include <csignal>

#include "tests/e2e/process.h"

namespace sparsewire {
namespace {

TEST(Echo, ReturnsEveryByteUntilItIsStopped) {
  for (const std::string kind : {"raw", "protobuf", "tuned-protobuf"}) {
    Process server("sparsewire-echo", {"serve", "--threads", "2", "--kind", kind});
    const std::string address = server.ReadLine();
    for (const std::string bytes : {"0", "5000000"}) {
      const Outcome outcome =
          Process("sparsewire-echo", {"load", address, "--kind", kind, "--bytes", bytes,
                                      "--concurrency", "4", "--duration", "10ms"})
              .Wait();
      EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
      EXPECT_THAT(outcome.out, testing::ContainsRegex(R"("calls":[1-9])"));
    }
    EXPECT_EQ(server.Stop(SIGTERM).exit_code, 0);
  }
}

}  // namespace
}  // namespace sparsewire
