// The SDK and the command line over real servers that share a store, as they come and go.

#include <csignal>
#include <deque>
#include <fstream>
#include <thread>

#include "absl/strings/str_join.h"
#include "tests/e2e/certificates.h"
#include "tests/e2e/dns_mock.h"
#include "tests/e2e/server.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using Words = std::vector<std::string>;

int PortOf(const std::string& address) { return std::stoi(address.substr(address.rfind(':') + 1)); }

double ProductsOf(const Server& server) {
  return server.Metric(R"(sparsewire_calls_total{rpc="Multiply",status="OK"})").value_or(0);
}

void ExpectAProduct(const Matrix& a) {
  std::vector<double> y(2);
  EXPECT_OK(a.Multiply(std::vector<double>{1, 10}, y));
  EXPECT_THAT(y, ElementsAre(21, 30));
}

class SharedStore : public testing::Test {
 protected:
  // By default on a unix socket, so that it has the same address when it starts again.
  Server& Add(Flags flags = {}) {
    const std::string socket = directory_.path() / absl::StrCat(servers_.size());
    flags.insert({{"--store", directory_.path() / "store"}, {"--listen", "unix:" + socket}});
    return servers_.emplace_back(flags);
  }

  std::string List() const {
    return absl::StrJoin(servers_, ", ",
                         [](std::string* out, const Server& each) { *out += each.address(); });
  }

  static Matrix PutA(const Client& client) {
    return Must(client.Put("a", Sparse({{1, 2}, {0, 3}}).array()));
  }

  static void AwaitUseOf(const Server& server, const Matrix& a) {
    const double before = ProductsOf(server);
    EXPECT_TRUE(Eventually([&] {
      ExpectAProduct(a);
      return ProductsOf(server) > before;
    }));
  }

  static Outcome Cli(const Words& words, const Words& variables = {}) {
    return Process("sparsewire", words, variables).Wait();
  }

  const ScratchDirectory directory_;
  std::deque<Server> servers_;
};

TEST_F(SharedStore, FailsNoReadWhileEachServerIsKilledOrDrainedInTurn) {
  Add();
  Add();
  const Matrix a = PutA(Must(Client::Connect(List())));
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ExpectAProduct(a);
      EXPECT_OK(a.Get());
    }
  });
  for (const int signal : {SIGKILL, SIGTERM}) {
    for (Server& server : servers_) {
      AwaitUseOf(server, a);
      server.Stop(signal);
      server.Start();
    }
  }
}

TEST_F(SharedStore, GivesUpOnAFrozenServerAndTakesTheCallToAnother) {
  Server& frozen = Add();
  Add();
  const Matrix a = PutA(Must(Client::Connect(List())));
  for (const Server& server : servers_) AwaitUseOf(server, a);
  frozen.Pause();
  for (int i = 0; i < 20; ++i) ExpectAProduct(a);
  frozen.Signal(SIGCONT);
  AwaitUseOf(frozen, a);
}

TEST_F(SharedStore, FinishesAGetWhoseServerIsKilledOnTheVersionThatItBegan) {
  Server& first = Add();
  Server& second = Add();
  // Far more than the sockets hold.
  const Dense old = RandomDense(Layout::RowMajor(1 << 22, 1), DType::kF64, 1);
  ASSERT_OK(first.Connect().Put("a", old.array()));
  second.Stop(SIGKILL);
  const Client client = Must(Client::Connect(List()));
  int starts = 0;
  int64_t last = INT64_MAX;
  const auto progress = [&](int64_t done, int64_t /*total*/) {
    if (std::exchange(last, done) < done || ++starts > 1) return;
    first.Stop(SIGKILL);
    second.Start();
    PutA(second.Connect());
  };
  const Array got = Must(Must(client.Open("a")).Get({.progress = progress}));
  EXPECT_EQ(starts, 2);
  EXPECT_TRUE(ToDoubles(got.values) == ToDoubles(old.array().values));
}

TEST_F(SharedStore, SplitsCallsAndUsesTemporaryNamesAcrossServers) {
  for (int i = 0; i < 3; ++i) Add({{"--max-message-bytes", "64KiB"}});
  const Client client = Must(Client::Connect(List()));
  const Matrix small = PutA(client);
  for (const Server& server : servers_) AwaitUseOf(server, small);
  // The first x is cut into columns. One column of the second is too large, as is its matrix.
  for (const auto& [rows, columns] : {std::pair(1000, 40), std::pair(10'000, 1)}) {
    std::vector<Entry> identity(rows);
    for (int i = 0; i < rows; ++i) identity[i] = {i, i, 1};
    const Dense x = RandomDense(Layout::RowMajor(rows, columns), DType::kF64, 1);
    const Result y = Must(client.Multiply({Coo(rows, rows, identity), x.array()}));
    EXPECT_TRUE(ToDoubles(y.array.values) == ToDoubles(x.array().values));
  }
  EXPECT_TRUE(Eventually([&] { return Must(client.List()).size() == 1; }));
}

TEST_F(SharedStore, KnowsThatAWriteToADeadServerDidNothing) {
  Server& server = Add();
  const Client client = server.Connect();
  server.Stop(SIGKILL);
  EXPECT_TRUE(absl::IsUnavailable(client.Info().status()));
  const absl::Status status = client.Delete("a");
  EXPECT_TRUE(absl::IsUnavailable(status));
  EXPECT_THAT(status.ToString(), Not(HasSubstr("may have happened")));
}

TEST_F(SharedStore, FindsANewAddressOfADnsNameAndOutlivesAnOldOne) {
  DnsMock dns;
  Server& old = Add({{"--listen", "127.0.0.1:0"}, {"--max-connection-age", "1s"}});
  const int port = PortOf(old.address());
  const Matrix a = PutA(Must(Client::Connect(dns.Target(port))));
  const Server& added = Add({{"--listen", absl::StrCat("127.0.0.2:", port)}});
  dns.SetCount(2);
  AwaitUseOf(added, a);
  AwaitUseOf(old, a);
  old.Stop(SIGKILL);
  for (int i = 0; i < 10; ++i) ExpectAProduct(a);
}

TEST_F(SharedStore, ChecksEachMembersCertificateAgainstItsOwnHost) {
  const Certificates pem;
  const Server& named = Add(pem.WithTls({{"--listen", "127.0.0.1:0"}}));
  const Server& unnamed = Add(pem.WithTls({{"--listen", "127.0.0.2:0"}}));
  ClientTls tls = pem.Tls();
  const Matrix a = PutA(Must(Client::Connect(List(), {.tls = tls})));
  for (int i = 0; i < 10; ++i) ExpectAProduct(a);
  EXPECT_EQ(ProductsOf(unnamed), 0);
  EXPECT_THAT(Cli({"health", "--server", List(), "--ca", tls.ca_file}).out,
              MatchesRegex(named.address() + " is serving\n[^\n]*for another name[^\n]*\n"));
  tls.server_name = "sparsewire.test";
  AwaitUseOf(unnamed, PutA(Must(Client::Connect(List(), {.tls = tls}))));
}

TEST_F(SharedStore, ReportsTheHealthOfEachMemberWithoutAToken) {
  const std::string tokens = directory_.path() / "tokens";
  std::ofstream(tokens) << "hush-0123456789abcdef ann read *\n";
  const std::string up = Add({{"--tokens", tokens}}).address();
  Server& down = Add();
  EXPECT_EQ(Cli({"health", "--server", List(), "--timeout", "1m"}).exit_code, 0);
  down.Stop(SIGKILL);
  const Outcome lone = Cli({"health", "--timeout", "1m"},
                           {"SPARSEWIRE_SERVER=" + up, "SPARSEWIRE_TOKEN_FILE=/absent"});
  EXPECT_EQ(lone.exit_code, 0);
  EXPECT_EQ(lone.out + lone.err, up + " is serving\n");
  const Outcome both = Cli({"health", "--server", List(), "--json", "--timeout", "1m"});
  EXPECT_EQ(both.exit_code, 1);
  EXPECT_THAT(both.out, AllOf(testing::StartsWith(R"({"serving":false,"servers":[{"address")"),
                              HasSubstr(R"("serving":true,"cause":null)"),
                              HasSubstr(R"("serving":false,"cause":"no Sparsewire server)")));
}

TEST_F(SharedStore, ProbesAServerThatDemandsACertificateOverHttpAndSeesItDrain) {
  const Certificates pem;
  Server& server = Add(pem.WithMutualTls({{"--drain-delay", "1h"}}));
  const std::string wildcard = absl::StrCat("0.0.0.0:", PortOf(server.http_address()));
  const std::string nowhere = "unix:" + (directory_.path() / "no").string();
  const Words variables = {"SPARSEWIRE_HTTP=" + wildcard, "SPARSEWIRE_SERVER=" + nowhere,
                           "http_proxy=http://" + server.http_address() + "0000"};
  const Words by_http = {"health", "--timeout", "1m"};
  const Words by_grpc = {"health",       "--timeout",       "1m",
                         "--server",     server.address(),  "--ca",
                         pem.cert("ca"), "--cert",          pem.cert("client"),
                         "--key",        pem.key("client"), "--server-name",
                         "localhost"};
  EXPECT_EQ(Cli(by_http, variables).out, wildcard + " is serving\n");
  EXPECT_EQ(Cli(by_grpc, variables).out, server.address() + " is serving\n");
  server.Signal(SIGTERM);
  for (const Words& words : {by_http, by_grpc}) {
    EXPECT_TRUE(Eventually([&] { return Cli(words, variables).exit_code == 1; }));
    EXPECT_THAT(Cli(words, variables).out, HasSubstr("is not serving: it is starting or stopping"));
  }
  server.Stop(SIGKILL);
}

TEST_F(SharedStore, FindsAFrozenServerUnhealthyAndRefusesWhatIsNoHttpAddress) {
  Server& server = Add();
  server.Pause();
  EXPECT_EQ(Cli({"health", "--server", server.address(), "--timeout", "50ms"}).exit_code, 1);
  EXPECT_EQ(Cli({"health", "--http", server.http_address(), "--timeout", "50ms"}).exit_code, 1);
  server.Signal(SIGCONT);
  const std::string http = server.http_address();
  for (const std::string& bad : Words{"localhost", "http://" + http, http + "/metrics", ":1"}) {
    EXPECT_THAT(Cli({"health", "--http", bad}).err, HasSubstr("is not HOST:PORT"));
  }
}

}  // namespace
}  // namespace sparsewire
