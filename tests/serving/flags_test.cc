// Flags, their variables, and the starts that are refused.

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/host_memory.h"
#include "tests/e2e/certificates.h"
#include "tests/e2e/server.h"
#include "tests/serving/tokens_file.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::HasSubstr;

// No flag takes this: it is no number, address or name, and no file can have it as its path.
const std::string kBad = "/dev/null/bad";

// The one line with which the server declines to start.
std::string Refusal(const std::vector<std::string>& arguments,
                    const std::vector<std::string>& environment = {}) {
  Process process("sparsewire-server", arguments, environment);
  if (const std::string line = process.ReadLine(); !line.empty()) return "it started: " + line;
  const Outcome outcome = process.Wait();
  EXPECT_THAT(outcome.exit_code, testing::AnyOf(1, 2)) << outcome.err;
  EXPECT_THAT(outcome.err, testing::MatchesRegex("sparsewire-server: [^\n]*\n"));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr(kSecret)));
  return outcome.err;
}

std::string RefusalOf(const Flags& flags) {
  const ScratchDirectory store;
  return Refusal(ServerArguments(store.path(), flags));
}

std::string VariableOf(const std::string& flag) {
  return "SPARSEWIRE_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag.substr(2), {{"-", "_"}}));
}

std::vector<std::string> AsVariables(const Flags& flags) {
  std::vector<std::string> environment;
  for (const auto& [flag, value] : flags) environment.push_back(VariableOf(flag) + "=" + value);
  return environment;
}

class EveryFlag : public testing::Test {
 protected:
  // Starts a server, which must show all that can be seen of `good_`.
  void ExpectGoodValues(const std::vector<std::string>& arguments,
                        const std::vector<std::string>& environment) const {
    Process process("sparsewire-server", arguments, environment);
    ASSERT_THAT(process.ReadLine(),
                testing::StartsWith("ready grpc=" + address_ + " http=127.0.0.1:"))
        << process.Stop(SIGKILL).err;
    const ServerInfo info =
        Must(Must(Client::Connect(address_, {.tls = Tls(), .token = TokenOf("alice")})).Info());
    EXPECT_EQ(info.backend, "cpu");
    EXPECT_EQ(info.max_names, 11);
    EXPECT_EQ(info.max_batch, 12);
    EXPECT_EQ(info.max_calls, 13);
    EXPECT_EQ(info.max_streams, 14);
    EXPECT_EQ(info.max_stored_bytes, 15 * kMiB);
    EXPECT_EQ(info.max_message_bytes, 16 * kMiB);
    EXPECT_EQ(info.max_admitted_bytes, 17 * kMiB);
    EXPECT_EQ(info.cache_bytes, 18 * kMiB);
    EXPECT_EQ(info.workspace_bytes, 19 * kMiB);
    EXPECT_EQ(info.resident_bytes, 20'000'000);
    EXPECT_EQ(info.idle_timeout, absl::Seconds(21));
    EXPECT_TRUE(std::filesystem::exists(good_.at("--store")));
    const Outcome outcome = process.Stop(SIGTERM);
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.err, HasSubstr(R"("message":"cannot preload \"second\")"));
    EXPECT_THAT(outcome.err, testing::Not(HasSubstr(R"("level":"info")")));
  }

  ClientTls Tls() const {
    ClientTls tls = certificates_.Tls("client");
    tls.server_name = "localhost";
    return tls;
  }

  const Certificates certificates_;
  const TokensFile tokens_{{"alice read *"}};
  const ScratchDirectory directory_;
  const std::string address_ = "unix:" + (directory_.path() / "socket").string();
  const Flags good_ = certificates_.WithMutualTls({{"--listen", address_},
                                                   {"--http", "127.0.0.1:0"},
                                                   {"--backend", "cpu"},
                                                   {"--kernels", "auto"},
                                                   {"--preload", "first,second"},
                                                   {"--log-level", "warning"},
                                                   {"--log-format", "json"},
                                                   {"--store", directory_.path() / "store"},
                                                   {"--s3-endpoint", "http://127.0.0.1:1"},
                                                   {"--s3-region", "eu-west-1"},
                                                   {"--keep-versions", "3"},
                                                   {"--grace", "1h"},
                                                   {"--busy-wait", "0s"},
                                                   {"--max-connections", "10"},
                                                   {"--max-names", "11"},
                                                   {"--max-batch", "12"},
                                                   {"--max-calls", "13"},
                                                   {"--max-streams", "14"},
                                                   {"--max-stored-bytes", "15MiB"},
                                                   {"--max-message-bytes", "16MiB"},
                                                   {"--max-admitted-bytes", "17MiB"},
                                                   {"--cache-bytes", "18MiB"},
                                                   {"--workspace-bytes", "19MiB"},
                                                   {"--resident-bytes", "20MB"},
                                                   {"--idle-timeout", "21s"},
                                                   {"--max-connection-age", "1000h"},
                                                   {"--drain-delay", "0s"},
                                                   {"--drain-timeout", "1m"},
                                                   {"--lane-timeout", "1h"},
                                                   {"--tokens", tokens_.path()},
                                                   {"--insecure", "false"},
                                                   {"--insecure-http", "false"}});
};

TEST_F(EveryFlag, IsKnownToTheseTestsAndNamesItsVariableInTheHelp) {
  const std::string help = Process("sparsewire-server", {"--help"}).Wait().out;
  for (const absl::string_view line : absl::StrSplit(help, '\n')) {
    if (!absl::StartsWith(line, "  --")) continue;
    const std::string flag(line.substr(2, line.find(' ', 2) - 2));
    if (flag == "--version") continue;
    EXPECT_TRUE(good_.contains(flag)) << flag;
  }
  for (const auto& [flag, value] : good_) EXPECT_THAT(help, HasSubstr(VariableOf(flag) + ")"));
}

TEST_F(EveryFlag, IsTakenFromItsVariable) { ExpectGoodValues({}, AsVariables(good_)); }

TEST_F(EveryFlag, WinsOverItsVariable) {
  std::vector<std::string> arguments;
  Flags bad;
  for (const auto& [flag, value] : good_) {
    arguments.push_back(flag + "=" + value);
    bad[flag] = kBad;
  }
  ExpectGoodValues(arguments, AsVariables(bad));
}

TEST_F(EveryFlag, RefusesABadValueInOneLineThatSaysWhereItIs) {
  for (const auto& [flag, value] : good_) {
    const auto says_where = HasSubstr(flag == "--store" ? kBad : flag);
    EXPECT_THAT(Refusal({flag + "=" + kBad}, AsVariables(good_)), says_where);
    Flags variables = good_;
    variables[flag] = kBad;
    EXPECT_THAT(Refusal({}, AsVariables(variables)), says_where);
  }
}

TEST(Start, OnTheCpuHasBudgetsThatFitTheHostTogether) {
  const ServerInfo info = Must(Server(Flags{{"--backend", "cpu"}}).Connect().Info());
  EXPECT_EQ(info.max_admitted_bytes, HostMemoryBytes() / 4);
  EXPECT_EQ(info.cache_bytes, HostMemoryBytes() / 4);
  EXPECT_EQ(info.resident_bytes, HostMemoryBytes() / 4);
  EXPECT_EQ(info.workspace_bytes, HostMemoryBytes() / 8);
}

TEST(Start, IsRefusedInOneLineWhateverTheValueHolds) {
  EXPECT_THAT(RefusalOf({{"--log-level", "one\ntwo"}}), HasSubstr("--log-level"));
  EXPECT_THAT(RefusalOf({{"--idle-timeout", "30"}}), HasSubstr("with its unit"));
  EXPECT_THAT(RefusalOf({{"--cache-bytes", "99999999999TiB"}}), HasSubstr("--cache-bytes"));
  EXPECT_THAT(Refusal(ServerArguments(kBad, {}), {"SPARSEWIRE_MAX_CALLS=0"}),
              HasSubstr("SPARSEWIRE_MAX_CALLS is set"));
}

TEST(Start, IsRefusedWithUnusableTlsFiles) {
  const Certificates files;
  const auto with = [&](const char* flag, const std::string& path) {
    return RefusalOf(files.WithMutualTls({{flag, path}}));
  };
  EXPECT_THAT(with("--tls-cert", files.key("server")), HasSubstr("--tls-cert is not"));
  EXPECT_THAT(with("--tls-key", files.key("other")), HasSubstr("--tls-key is not"));
  EXPECT_THAT(with("--tls-key", kSecret), HasSubstr("cannot read the file of --tls-key"));
  EXPECT_THAT(with("--tls-client-ca", files.key("ca")), HasSubstr("--tls-client-ca is not"));
  EXPECT_THAT(RefusalOf({{"--tls-cert", files.cert("server")}}), HasSubstr("--tls-key"));
  EXPECT_THAT(RefusalOf({{"--tls-client-ca", files.cert("ca")}}), HasSubstr("--tls-cert"));
}

TEST(Start, IsRefusedWithABadTokensFileOfWhichNothingIsQuoted) {
  const auto with = [](const std::string& second_grant) {
    return RefusalOf({{"--tokens", TokensFile({"alice read *", second_grant}).path()}});
  };
  EXPECT_THAT(with("bob read"), HasSubstr("line 2: it has 3 of the fields"));
  EXPECT_THAT(with("bob " + TokenOf("bob") + " *"), HasSubstr("line 2: the third field"));
  EXPECT_THAT(with("alice admin *"), HasSubstr("line 2: its token is also on line 1"));
  EXPECT_THAT(RefusalOf({{"--tokens", TokenOf("alice")}}), HasSubstr("cannot be read"));
}

TEST(Start, IsRefusedIfTwoLinesOfTokensHaveRunTogether) {
  const TokensFile tokens({"alice read ours." + TokenOf("bob") + " bob admin *"});
  EXPECT_THAT(RefusalOf({{"--tokens", tokens.path()}}), HasSubstr("line 1: "));
}

TEST(Start, IsRefusedIfAnEmptyPathWouldTurnAuthenticationOff) {
  const Certificates files;
  const ScratchDirectory store;
  for (const char* flag : {"--tokens", "--tls-client-ca"}) {
    std::vector<std::string> arguments = ServerArguments(store.path(), files.WithTls());
    arguments.insert(arguments.end(), {flag, ""});
    EXPECT_THAT(Refusal(arguments), HasSubstr(flag));
  }
}

// The store is one that cannot be opened, so that not even a broken guard would let it listen.
TEST(Start, IsRefusedBeyondLoopbackWithoutBothTlsAndAuthentication) {
  const Certificates files;
  const TokensFile tokens({"alice read *"});
  const Flags with_tokens = {{"--tokens", tokens.path()}};
  for (const char* address : {"0.0.0.0:0", "[::]:0"}) {
    for (Flags flags : {Flags(), with_tokens, files.WithTls(), Flags{{"--insecure-http", ""}}}) {
      flags["--listen"] = address;
      EXPECT_THAT(Refusal(ServerArguments(kBad, flags), {"SPARSEWIRE_INSECURE=0"}),
                  HasSubstr("is not loopback, so it needs --tls-cert"));
    }
    Flags guarded = files.WithTls(with_tokens);
    guarded["--http"] = address;
    EXPECT_THAT(Refusal(ServerArguments(kBad, guarded)), HasSubstr("needs --insecure-http"));
  }
}

}  // namespace
}  // namespace sparsewire
