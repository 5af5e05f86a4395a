// TLS, tokens and overload, from the SDK and the command line to the real server.

#include <fstream>
#include <thread>

#include "absl/synchronization/blocking_counter.h"
#include "tests/e2e/certificates.h"
#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

constexpr const char* kWriter = "hush-writer-0123456789";
constexpr const char* kReader = "hush-reader-0123456789";

class ClientAccess : public testing::Test {
 protected:
  std::string Save(const std::string& name, const std::string& text) const {
    std::ofstream(directory_.path() / name) << text;
    return directory_.path() / name;
  }

  Flags WithTokens(Flags flags = {}) const {
    flags["--tokens"] =
        Save("tokens", absl::StrCat(kWriter, " ann write team.\n", kReader, " bob read *\n"));
    return flags;
  }

  static Outcome Cli(const Server& server, const Words& words, Words variables = {}) {
    variables.push_back("SPARSEWIRE_SERVER=" + server.address());
    Outcome outcome = Process("sparsewire", words, variables).Wait();
    EXPECT_THAT(outcome.out + outcome.err, AllOf(Not(HasSubstr("hush")), Not(HasSubstr("BEGIN"))));
    return outcome;
  }

  static void ExpectOneLine(const Outcome& outcome, const std::string& cause) {
    EXPECT_EQ(outcome.exit_code, 1) << cause;
    EXPECT_THAT(outcome.err, ContainsRegex("^sparsewire: [^\n]*" + cause + "[^\n]*\n$"));
  }

  const Certificates pem_;
  const ScratchDirectory directory_;
};

TEST_F(ClientAccess, CarriesATokenOverMutualTlsOnEveryKindOfCall) {
  const Server server(
      pem_.WithMutualTls(WithTokens({{"--max-calls", "70"}, {"--idle-timeout", "30s"}})));
  const Client client = server.Connect({.tls = pem_.Tls("client"), .token = kWriter});
  const Matrix a = Must(client.Put("team.a", Diagonal({2, 3})));
  EXPECT_THAT(Must(Times(a, {1, 10})), ElementsAre(2, 30));
  EXPECT_THAT(ToDoubles(Must(a.Get()).values), ElementsAre(2, 3));
  Vector y(2);
  absl::BlockingCounter pending(1);
  a.MultiplyAsync(Vector{1, 1}, y, {}, [&](auto) { pending.DecrementCount(); });
  pending.Wait();
  EXPECT_THAT(y, ElementsAre(2, 3));

  const ServerInfo info = Must(client.Info());
  EXPECT_EQ(info.access.principal, "ann");
  EXPECT_EQ(info.access.role, AccessInfo::Role::kWrite);
  EXPECT_THAT(info.access.prefixes, ElementsAre("team."));
  EXPECT_EQ(info.max_calls, 70);
  EXPECT_EQ(info.idle_timeout, absl::Seconds(30));

  const absl::Status stranger =
      Client::Connect(server.address(), {.tls = pem_.Tls("client")}).status();
  EXPECT_THAT(stranger, Fails(reason::kInvalidCredentials, ""));
  EXPECT_NE(RequestIdOf(stranger), "");
}

TEST_F(ClientAccess, TakesUpANewTokenWhileTheOldOneStillWorks) {
  const Server server(WithTokens());
  const Client client = server.Connect({.token_file = Save("token", kReader)});
  Save("token", kWriter);
  EXPECT_TRUE(Eventually([&] { return Must(client.Info()).access.principal == "ann"; }));
}

TEST_F(ClientAccess, LetsAWriterButNotAReaderGoByTemporaryNames) {
  const Server server(WithTokens({{"--max-message-bytes", "64KiB"}}));
  const Client writer = server.Connect({.token = kWriter});
  const Matrix a = Must(writer.Put("team.a", Diagonal(Vector(10'000, 2))));
  EXPECT_TRUE(Must(Times(a, Vector(10'000, 3))) == Vector(10'000, 6));
  EXPECT_EQ(Must(writer.List()).size(), 1);
  EXPECT_THAT(Times(Must(server.Connect({.token = kReader}).Open("team.a")), Vector(10'000)),
              Fails(reason::kRoleTooLow, "needs temporary names"));
}

TEST_F(ClientAccess, TellsAReaderWhichLimitTheServerMeant) {
  constexpr int64_t kRows = 400'000;
  const Server server(
      WithTokens({{"--workspace-bytes", "1MiB"}, {"--max-admitted-bytes", "64MiB"}}));
  ASSERT_OK(server.Connect({.token = kWriter}).Put("team.a", Diagonal(Vector(kRows, 2))));
  const Client reader = server.Connect({.token = kReader});
  const Matrix a = Must(reader.Open("team.a"));
  const Vector ones(kRows, 1);
  const Array x = DenseView(ones);
  const Array huge = Coo(10'000, 2'000, {{0, 0, 1}});
  const std::pair<absl::Status, const char*> cases[] = {
      {Times(a, ones).status(), "workspace"},
      {reader.Multiply({.a = a, .x = x}).status(), "workspace"},
      {reader.Chain({.steps = {{a}}, .x = x}).status(), "workspace"},
      {reader.Elementwise({.x = x}).status(), "workspace"},
      {reader.Solve({a, x}).status(), "workspace"},
      {a.PageRank().status(), "workspace"},
      {reader
           .Conv2d({.filter = Diagonal({2}),
                    .x = ImagesView({1, kRows, 1, 1}, ones),
                    .x_shape = {1, kRows, 1, 1}})
           .status(),
       "workspace"},
      {reader.Convert(huge, {.format = Format::kDense}).status(), "max_admitted_bytes"}};
  for (const auto& [status, limit] : cases) {
    EXPECT_THAT(status, Fails(reason::kTooLarge, limit));
    EXPECT_NE(RequestIdOf(status), "") << status;
  }
  EXPECT_THAT(cases[0].first, Fails(reason::kTooLarge, "\"bob\" may only read"));
}

TEST_F(ClientAccess, TakesTheCommandLinesCredentialsFromOptionsOrVariables) {
  const Server server(pem_.WithMutualTls(WithTokens()));
  const std::string token = Save("token", absl::StrCat("\xEF\xBB\xBF", kWriter, "\r\n"));
  EXPECT_THAT(
      Cli(server, {"info", "--ca", pem_.cert("ca"), "--cert", pem_.cert("client"), "--key",
                   pem_.key("client"), "--token-file", token, "--server-name", "sparsewire.test"})
          .out,
      ContainsRegex("principal +ann\nrole +write\nnames +team"));
  // gRPC's variable stands in for the system's roots.
  Words variables = {"SPARSEWIRE_TOKEN=" + std::string(kReader),
                     "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=" + pem_.cert("ca"),
                     "SPARSEWIRE_CERT=" + pem_.cert("client"),
                     "SPARSEWIRE_KEY=" + pem_.key("client")};
  EXPECT_THAT(Cli(server, {"info", "--json"}, variables).out,
              HasSubstr(R"("access":{"principal":"bob","role":"read","prefixes":[""]})"));
  ExpectOneLine(Cli(server, {"rm", "a"}, variables), "ROLE_TOO_LOW.*[(]request .+[)]");
  variables[0] += "-wrong";
  ExpectOneLine(Cli(server, {"ls"}, variables), "INVALID_CREDENTIALS");
}

TEST_F(ClientAccess, NamesTheLikelyCauseOfAFailedHandshakeInOneLine) {
  const Server plain;
  const Server mutual(pem_.WithMutualTls());
  const std::string ca = pem_.cert("ca");
  const std::string cert = pem_.cert("client");
  ExpectOneLine(Cli(plain, {"ls"}, {"SPARSEWIRE_TLS=true"}), "speak TLS");
  const std::pair<Words, const char*> cases[] = {
      {{"ls"}, "may want TLS"},
      {{"ls", "--tls"}, "no trusted CA"},
      {{"ls", "--ca", pem_.cert("other")}, "no trusted CA"},
      {{"ls", "--ca", ca}, "client certificate"},
      {{"ls", "--ca", ca, "--cert", pem_.cert("other"), "--key", pem_.key("other")},
       "client certificate"},
      {{"ls", "--ca", ca, "--cert", cert, "--key", pem_.key("client"), "--server-name", "b.test"},
       "for another name"},
      {{"ls", "--ca", ca + ".absent"}, "cannot read the CA file .*absent"},
      {{"ls", "--ca", pem_.key("ca")}, "ca.key. holds no valid PEM certificate"},
      {{"ls", "--cert", cert}, "together"},
      {{"ls", "--cert", cert, "--key", cert}, "no PEM private key"},
      {{"ls", "--cert", cert, "--key", pem_.key("other")}, "other.key. does not match"},
      {{"ls", "--cert", cert, "--key=-----BEGIN PRIVATE KEY-----\nhush"}, "must be a path"}};
  for (const auto& [words, cause] : cases) ExpectOneLine(Cli(mutual, words), cause);
}

TEST_F(ClientAccess, GetsEveryCallThroughAServerThatTakesOneAtATime) {
  const Server server(Flags{{"--max-calls", "1"}});
  const Client client = server.Connect({.connections = 2});
  {
    std::vector<std::jthread> callers(8);
    for (int i = 0; i < 8; ++i) {
      callers[i] = std::jthread([&, i] {
        const Vector diagonal(20'000, i + 1);
        const Matrix a = Must(client.Put(absl::StrCat("a", i), Diagonal(diagonal)));
        EXPECT_TRUE(Must(Times(a, Vector(20'000, 1))) == diagonal);
        EXPECT_TRUE(ToDoubles(Must(a.Get()).values) == diagonal);
      });
    }
  }
  const Outcome load = Cli(server, {"load", "a0", "--concurrency", "32", "--duration", "200ms"});
  EXPECT_EQ(load.exit_code, 0) << load.err;
  EXPECT_THAT(load.out, ContainsRegex("0 wrong, 0 failed\n +overload +[0-9,]+ refusal"));
}

TEST_F(ClientAccess, SaysWhyTheEnvironmentsTokenDidNotGoToAnotherServer) {
  const Server server(WithTokens());
  const Outcome outcome = Process("sparsewire", {"ls", "--server", server.address()},
                                  {"SPARSEWIRE_TOKEN=" + std::string(kReader)})
                              .Wait();
  ExpectOneLine(outcome, "INVALID_CREDENTIALS.*only to the server that SPARSEWIRE_SERVER names");
}

}  // namespace
}  // namespace sparsewire
