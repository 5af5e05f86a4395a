// What the log holds, and what it must never hold.

#include <csignal>
#include <nlohmann/json.hpp>

#include "absl/strings/str_split.h"
#include "tests/e2e/server.h"
#include "tests/serving/peer.h"
#include "tests/serving/tokens_file.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::HasSubstr;
using testing::Not;

std::vector<std::string> LinesAtExit(Server& server) {
  return absl::StrSplit(server.Stop(SIGTERM).err, '\n', absl::SkipEmpty());
}

class LogInEachFormat : public testing::TestWithParam<std::string> {
 protected:
  const TokensFile tokens_{{"alice write ours."}};
  const Flags flags_ = {
      {"--tokens", tokens_.path()}, {"--log-level", "debug"}, {"--log-format", GetParam()}};
};

INSTANTIATE_TEST_SUITE_P(, LogInEachFormat, testing::Values("text", "json"),
                         [](const auto& each) { return each.param; });

TEST_P(LogInEachFormat, ShowsNoTokenRightOrWrongAndNorDoMetricsOrErrors) {
  Server server(flags_, {.environment = {"GRPC_TRACE=all", "GRPC_VERBOSITY=debug"}});
  const std::string right = TokenOf("alice");
  std::string shown;
  for (const std::string& authorization :
       {"Bearer " + right, "Bearer " + TokenOf("stranger"), right, "Basic " + right,
        "Bearer " + right + " " + right, "Bearer " + right + std::string(20'000, 'x')}) {
    const Peer peer(server.address());
    for (const auto& [rpc, text] :
         std::map<std::string, std::string>{{"Info", ""},
                                            {"Put", "name: 'ours.a'" + SparseColumn(1)},
                                            {"Delete", "name: 'ours.a'"},
                                            {"Multiply", TimesThree("theirs.a")}}) {
      const absl::StatusOr<std::string> reply =
          peer.Ask(rpc, text, {{"authorization", authorization}});
      shown += reply.ok() ? *reply : reply.status().ToString();
    }
  }
  tokens_.Write({"alice write ours.", "bob read *"});
  ASSERT_TRUE(Eventually([&] { return Peer(server.address(), TokenOf("bob")).Ask("Info").ok(); }));
  shown += server.Fetch("/metrics").body;
  const Outcome outcome = server.Stop(SIGTERM);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("alice"), HasSubstr("INVALID_CREDENTIALS")));
  EXPECT_THAT(shown + outcome.out + outcome.err, Not(HasSubstr(kSecret)));
}

TEST_P(LogInEachFormat, KeepsHostileTextOnItsOwnLine) {
  Server server(flags_);
  const Peer peer(server.address(), TokenOf("alice"));
  for (const char* name :
       {R"(ours.\nFORGED)", R"(ours.\rFORGED\033[2J\000)", R"(ours.\"}{%s%n{})"}) {
    const std::string quoted = absl::StrCat("'", name, "'");
    EXPECT_THAT(peer.Ask("Put", "name: " + quoted), Fails(reason::kInvalidName, ""));
    EXPECT_THAT(peer.Ask("Get", "name: " + quoted), Fails(reason::kInvalidName, ""));
    EXPECT_FALSE(peer.Ask("List", "page_token: " + quoted).ok());
  }
  const std::string not_utf8 = "\x0a\x02\xff\xfe";
  EXPECT_THAT(peer.AskInBytes("Get", not_utf8), Fails(reason::kMalformedMessage, ""));
  EXPECT_FALSE(peer.AskInBytes("/grpc.health.v1.Health/Check", not_utf8).ok());
  EXPECT_OK(peer.Ask("Info", "", {{"x-request-id", R"(" principal="FORGED)"}}));

  const std::vector<std::string> lines = LinesAtExit(server);
  EXPECT_GT(lines.size(), 11);
  for (const std::string& line : lines) {
    EXPECT_THAT(line, testing::MatchesRegex(R"((\{"time":")?[0-9-]{10}T[^[:cntrl:]]*)"));
    EXPECT_THAT(line, Not(HasSubstr(R"(="FORGED)")));
    EXPECT_EQ(nlohmann::json::accept(line), GetParam() == "json") << line;
  }
}

TEST(Log, FilesEachCallUnderTheIdThatItsCallerWasGiven) {
  const TokensFile tokens({"alice write ours."});
  Server server(Flags{{"--tokens", tokens.path()}, {"--log-format", "json"}});
  const Peer peer(server.address(), TokenOf("alice"));
  const auto refused_as = [&](const Headers& headers) {
    return RequestIdOf(peer.Ask("Get", "name: 'theirs.a'", headers).status());
  };
  ASSERT_OK(peer.Ask("Put", "name: 'ours.a'" + SparseColumn(1), {{"x-request-id", "my.Put_1"}}));
  std::vector<std::string> ids = {refused_as({{"x-request-id", "my-get"}})};
  EXPECT_EQ(ids[0], "my-get");
  for (const std::string& unfit : {std::string(), std::string("a b"), std::string(65, 'a')}) {
    ids.push_back(refused_as({{"x-request-id", unfit}}));
    EXPECT_THAT(ids.back(), testing::MatchesRegex("[0-9a-f]{16}"));
  }

  std::map<std::string, std::string> calls;
  for (const std::string& line : LinesAtExit(server)) {
    const nlohmann::json entry = nlohmann::json::parse(line);
    const auto field = [&](const char* key) { return entry.value(key, "-"); };
    if (!entry.contains("request_id")) continue;
    calls[field("request_id")] =
        absl::StrCat(field("level"), " ", field("principal"), " ", field("rpc"), " ", field("name"),
                     " ", field("reason"));
  }
  EXPECT_EQ(calls.size(), 1 + ids.size());
  EXPECT_EQ(calls["my.Put_1"], "info alice Put ours.a -");
  for (const std::string& id : ids) EXPECT_EQ(calls[id], "warning alice Get - NAME_NOT_ALLOWED");
}

}  // namespace
}  // namespace sparsewire
