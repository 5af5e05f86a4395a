// Where the SDK sends a token, and how it keeps within what the token allows.

#include <fstream>

#include "client/cpp/endpoint.h"
#include "tests/e2e/scripted_service.h"
#include "tests/support/scratch_directory.h"

namespace sparsewire {
namespace {

using testing::HasSubstr;

TEST_F(Sdk, PutsTemporaryNamesUnderTheFirstPrefixWithRoomAsAccessIsNow) {
  const Matrix a = Open();
  const std::vector<double> x(513);
  service_.access.set_principal("ann");
  service_.access.set_role(v1::ROLE_READ);
  EXPECT_THAT(a.Multiply(x, y_), Fails(reason::kRoleTooLow, "names, but \"ann\" may only read"));
  service_.access.set_role(v1::ROLE_WRITE);
  service_.access.add_prefixes(std::string(93, 'a'));
  EXPECT_THAT(a.Multiply(x, y_), Fails(reason::kNameNotAllowed, "leaves room"));
  EXPECT_EQ(attempts(), 0);
  service_.access.add_prefixes(std::string(92, 'b'));
  service_.access.add_prefixes("c");
  EXPECT_THAT(a.Multiply(x, y_), Fails(reason::kStoreFull, std::string(92, 'b') + "tmp-"));
}

TEST_F(Sdk, FollowsATokenFileAsItIsRotatedAndPassesOverAHalfWrittenOne) {
  const ScratchDirectory directory;
  const std::string file = directory.path() / "token";
  std::ofstream(file) << "\xEF\xBB\xBFold \r\n";
  const Client client = Connect({.token_file = file});
  EXPECT_EQ(service_.authorization, "Bearer old");
  service_.revoked = "Bearer old";
  std::ofstream(file) << "";
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(absl::IsUnauthenticated(client.Info().status()));
  std::ofstream(file) << "new\n";
  EXPECT_OK(client.Info());
  EXPECT_EQ(service_.authorization, "Bearer new");
}

TEST_F(Sdk, RefusesABadTokenWithoutQuotingItOrCalling) {
  const std::pair<ClientOptions, const char*> cases[] = {
      {{.token = " \n"}, "is empty"},
      {{.token = "hush hush"}, "a space or a second line"},
      {{.token = "hush\r\nx-hush: 1"}, "a space or a second line"},
      {{.token = {"hush\0hush", 9}}, "not printable ASCII"},
      {{.token = "hush\u200B"}, "not printable ASCII"},
      {{.token = "hush" + std::string(4093, 'x')}, "more than 4096"},
      {{.token_file = "hush"}, "cannot read the token file: No such file"},
      {{.token_file = "/"}, "cannot read the token file: Is a directory"},
      {{.token = "hush", .token_file = "hush"}, "not both"}};
  service_.authorization = "no call";
  for (const auto& [options, fault] : cases) {
    EXPECT_THAT(Client::Connect(address(), options).status().ToString(),
                testing::AllOf(HasSubstr(fault), testing::Not(HasSubstr("hush"))));
  }
  EXPECT_EQ(service_.authorization, "no call");
}

TEST_F(Sdk, SendsATokenInTheClearToWhatMayBeAnotherMachineOnlyOnRequest) {
  // This spelling reaches the test's server, but is not known to be loopback.
  const std::string elsewhere = "ipv4:" + address();
  setenv("no_grpc_proxy", "127.0.0.1", 1);
  EXPECT_THAT(Client::Connect(elsewhere, {.token = "t"}),
              Fails(reason::kInvalidField, "in the clear"));
  EXPECT_EQ(service_.authorization, "");
  EXPECT_OK(Client::Connect(elsewhere, {.token = "t", .cleartext_token = true}));
  EXPECT_EQ(service_.authorization, "Bearer t");
  unsetenv("no_grpc_proxy");
}

// An Endpoint has no way to open a socket, and Connect needs one before it can.
TEST(Endpoint, TakesOnlyLoopbackAndUnixSocketsForThisMachine) {
  for (const char* local : {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "LocalHost:1", "unix:s"}) {
    EXPECT_OK(Endpoint::Of(local, {.token = "t"})) << local;
  }
  for (const char* other : {"a.invalid:1", "127.a.invalid:1", "127.0.0.1.invalid:1", "128.0.0.1:1",
                            "localhost.invalid:1", "localhost:///a.invalid:1", "[::1].invalid:1",
                            "[::2]:1", "127.0.0.1:1@a.invalid:1", "unix.invalid:1"}) {
    EXPECT_THAT(Endpoint::Of(other, {.token = "t"}), Fails(reason::kInvalidField, "in the clear"));
    EXPECT_OK(Endpoint::Of(other, {.tls = ClientTls(), .token = "t"}));
    EXPECT_OK(Endpoint::Of(other, {}));
  }
}

}  // namespace
}  // namespace sparsewire
