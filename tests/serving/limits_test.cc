// Input past each limit, and callers that take more than their share of room or time.

#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <optional>

#include "tests/serving/observations.h"
#include "tests/serving/peer.h"
#include "tests/serving/tokens_file.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::HasSubstr;

// AddressSanitizer keeps freed memory, and a shadow of all of it.
#ifdef __SANITIZE_ADDRESS__
constexpr int64_t kMostGrowth = 512 * kMiB;
#else
constexpr int64_t kMostGrowth = 128 * kMiB;
#endif

// Of f64: more than a Peer's window holds.
constexpr int64_t kLong = 16 * kKiB;

constexpr int kFlood = 256;

const std::string kAdmittedCalls = "sparsewire_admitted_calls";

Headers Announcing(int64_t bytes) { return {{"sparsewire-request-bytes", absl::StrCat(bytes)}}; }

std::string Zeros(int64_t length) { return std::string(8 * length, '\0'); }

std::string Times(int64_t count, const std::string& text) {
  std::string all;
  for (int64_t i = 0; i < count; ++i) all += text;
  return all;
}

// The first message of a Put of a vector, without its elements.
std::string UploadOf(int64_t length) {
  return absl::StrCat("name: 'long' payload_sizes: ", 8 * length, VectorInPayload(length));
}

// A refusal that must not invite the caller to try again.
MATCHER_P2(NeverFits, reason, text, "") {
  return ExplainMatchResult(Fails(reason, text), arg, result_listener) &&
         !RetryHintOf(arg.status());
}

// After each test, the server has stayed small, holds nothing, and still serves.
class Limit : public testing::Test {
 protected:
  void Start(Flags flags = {}) {
    flags["--tokens"] = tokens_.path();
    server_.emplace(std::move(flags));
    peer_.emplace(server_->address(), TokenOf("greedy"));
    // Under a short --idle-timeout, a busy machine can make any call late.
    ASSERT_TRUE(Eventually([&] { return peer_->Ask("Put", "name: 'a'" + SparseColumn(1)).ok(); }));
    ASSERT_TRUE(ComesToRest(*server_));
    peak_at_start_ = PeakResidentBytes();
  }

  void TearDown() override {
    EXPECT_LT(PeakResidentBytes() - peak_at_start_, kMostGrowth);
    EXPECT_TRUE(ComesToRest(*server_));
    EXPECT_TRUE(Eventually([&] {
      return testing::Value(peer_->Ask("Multiply", TimesThree("a")).value_or(""), HasSubstr(kSix));
    }));
  }

  absl::StatusOr<std::string> PutVector(int64_t length) const {
    return peer_->Start("Put", UploadOf(length), Zeros(length)).Finish();
  }

  // Opens twice as many calls as `admitted`, which send nothing, and waits for the server to
  // decide.
  std::vector<OpenCall> Hoard(int admitted, const Headers& headers) const {
    std::vector<OpenCall> calls;
    for (int i = 0; i < 2 * admitted; ++i) calls.push_back(peer_->Open("Chain", headers));
    EXPECT_TRUE(Reaches(*server_, kAdmittedCalls, admitted));
    EXPECT_TRUE(Reaches(
        *server_, R"(sparsewire_calls_total{rpc="Chain",status="RESOURCE_EXHAUSTED"})", admitted));
    return calls;
  }

  void ExpectOnlyTheGreedyIsRefused(const Headers& headers, const std::string& text) const {
    const absl::Status refusal = peer_->Ask("Multiply", TimesThree("a"), headers).status();
    EXPECT_THAT(refusal, Fails(reason::kOverloaded, text));
    EXPECT_GT(RetryHintOf(refusal), absl::ZeroDuration());
    EXPECT_THAT(Peer(server_->address(), TokenOf("greedy")).Ask("Info", "", headers),
                Fails(reason::kOverloaded, text))
        << "on another connection";
    const Peer light(server_->address(), TokenOf("light"));
    EXPECT_THAT(Must(light.Ask("Multiply", TimesThree("a"), headers)), HasSubstr(kSix));
  }

  // Opens more silent connections than the server can have, which keeps new callers out until they
  // have gone.
  void Flood(absl::FunctionRef<void()> meanwhile) const {
    const std::string& address = server_->address();
    const sockaddr_in to = {.sin_family = AF_INET,
                            .sin_port = htons(std::stoi(address.substr(address.rfind(':') + 1))),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const auto serves_a_newcomer = [&] {
      return Peer(address, TokenOf("light")).Start("Info", "", "", absl::Seconds(1)).Finish().ok();
    };
    std::vector<int> connections(kFlood);
    for (int& each : connections) {
      each = socket(AF_INET, SOCK_STREAM, 0);
      EXPECT_EQ(connect(each, reinterpret_cast<const sockaddr*>(&to), sizeof(to)), 0);
    }
    EXPECT_FALSE(serves_a_newcomer());
    meanwhile();
    for (const int each : connections) close(each);
    EXPECT_TRUE(Eventually(serves_a_newcomer));
  }

  const TokensFile tokens_{{"greedy admin *", "light read *"}};
  std::optional<Server> server_;
  std::optional<Peer> peer_;
  int64_t peak_at_start_ = 0;
};

TEST_F(Limit, OnAMessageHoldsBeforeAnAnnouncedOneIsSent) {
  Start({{"--max-message-bytes", "1MiB"}});
  EXPECT_THAT(peer_->Open("Multiply", Announcing(kMiB + 1)).Finish(),
              NeverFits(reason::kTooLarge, "max_message_bytes is 1048576"));
  EXPECT_OK(peer_->Ask("Multiply", TimesThree("a"), Announcing(kMiB)));
  EXPECT_THAT(peer_->Ask("Info", "", Announcing(-1)), Fails(reason::kInvalidField, "not a size"));
}

TEST_F(Limit, OnAMessageHoldsIfItIsNotAnnouncedOrUnderstatedOrNotTheFirst) {
  Start({{"--max-message-bytes", "1MiB"}});
  const auto too_large = NeverFits(reason::kTooLarge, "max_message_bytes is 1048576");
  for (const Headers& headers : {Headers(), Announcing(1)}) {
    OpenCall call = peer_->Open("Multiply", headers);
    call.Send(TimesThree("a"), std::string(kMiB, '\0'));
    EXPECT_THAT(call.Finish(), too_large);
  }
  OpenCall upload = peer_->Open("Put");
  upload.Send(UploadOf(kMiB));
  upload.Send("", std::string(kMiB, '\0'));
  EXPECT_THAT(upload.Finish(), too_large);
}

TEST_F(Limit, OnAMessageHoldsForAReply) {
  Start({{"--max-message-bytes", "1MiB"}});
  const std::string request =
      absl::StrCat("a {", SparseColumn(kMaxExtent), "} x {", VectorInPayload(1), "}");
  EXPECT_THAT(peer_->Start("Multiply", request, Zeros(1)).Finish(),
              NeverFits(reason::kTooLarge, "a reply holds at most"));
}

TEST_F(Limit, OnExtentsAndItemsHolds) {
  Start();
  EXPECT_THAT(peer_->Ask("Put", "name: 'b'" + SparseColumn(kMaxExtent + 1)),
              NeverFits(reason::kTooLarge, absl::StrCat("between 0 and ", kMaxExtent)));
  const std::string batch = absl::StrCat("x {array {shape: 1 batch: ", kMaxItems + 1,
                                         " batch_stride: 0 values {dtype: DTYPE_F64 list: 1}}}");
  EXPECT_THAT(peer_->Ask("Elementwise", batch),
              NeverFits(reason::kTooLarge, absl::StrCat(kMaxItems, " items")));
}

TEST_F(Limit, OnAdmittedBytesHoldsForWhatASmallRequestImplies) {
  Start({{"--max-admitted-bytes", "64MiB"}, {"--cache-bytes", "1TiB"}});
  const auto too_large = NeverFits(reason::kTooLarge, "max_admitted_bytes is 67108864");
  const std::string tall = SparseColumn(100'000'000);
  EXPECT_THAT(peer_->Open("Multiply", Announcing(64 * kMiB)).Finish(), too_large);
  EXPECT_THAT(peer_->Ask("Put", UploadOf(kGiB)), too_large);
  EXPECT_THAT(peer_->Ask("Put", "name: 'b'" + tall), too_large);
  EXPECT_THAT(peer_->Ask("Convert", "store_as {name: 'b'} conversion {format: FORMAT_DENSE}" +
                                        ("source {" + tall + "}")),
              too_large);
  const std::string one = "{array {shape: 1 values {dtype: DTYPE_F64 list: 1}}} ";
  EXPECT_THAT(
      peer_->Ask("Conv2d", "store_as {name: 'b'} x_shape: [1, 1, 1, 1] filter " + one + "x " + one +
                               "geometry {padding {height: 5000 width: 5000}}"),
      too_large);
}

TEST_F(Limit, OnTheCacheHoldsBeforeAnUploadIsSent) {
  Start({{"--cache-bytes", "1MiB"}, {"--max-admitted-bytes", "1TiB"}});
  EXPECT_THAT(peer_->Ask("Put", UploadOf(32 * kMiB)),
              NeverFits(reason::kTooLarge, "cache holds 1048576"));
}

TEST_F(Limit, OnTheWorkspaceHolds) {
  Start({{"--workspace-bytes", "1MiB"}});
  const std::string request =
      absl::StrCat("a {", SparseColumn(kMiB), "} x {", VectorInPayload(1), "}");
  EXPECT_THAT(peer_->Start("Multiply", request, Zeros(1)).Finish(),
              NeverFits(reason::kTooLarge, "of workspace, but the server has 1048576"));
}

TEST_F(Limit, OnNamesHoldsUntilOneIsDeleted) {
  Start({{"--max-names", "2"}});
  ASSERT_OK(peer_->Ask("Put", "name: 'b'" + SparseColumn(1)));
  const std::string stored = TimesThree("a") + "store_as {name: 'c'}";
  EXPECT_THAT(PutVector(1), NeverFits(reason::kStoreFull, "may have 2"));
  EXPECT_THAT(peer_->Ask("Multiply", stored), NeverFits(reason::kStoreFull, "may have 2"));
  EXPECT_OK(peer_->Ask("Put", "name: 'b'" + SparseColumn(2)));
  ASSERT_OK(peer_->Ask("Delete", "name: 'b'"));
  EXPECT_OK(peer_->Ask("Multiply", stored));
}

TEST_F(Limit, OnStoredBytesHolds) {
  Start({{"--max-stored-bytes", "200KiB"}});
  EXPECT_THAT(PutVector(2 * kLong), NeverFits(reason::kTooLarge, "may keep 204800"));
  EXPECT_OK(PutVector(kLong));
  EXPECT_THAT(PutVector(kLong + 1), NeverFits(reason::kStoreFull, "at most 204800"));
}

TEST_F(Limit, OnStepsHolds) {
  Start();
  const auto chain = [this](int steps) {
    return peer_->Ask("Chain", "x {array {shape: 1 values {dtype: DTYPE_F64 list: 1}}}" +
                                   Times(steps, "steps {matrix: 'a'}"));
  };
  EXPECT_OK(chain(256));
  EXPECT_THAT(chain(257), NeverFits(reason::kInvalidField, "from 1 to 256"));
}

TEST_F(Limit, OnTheHeaderAndOnPayloadsHolds) {
  Start();
  EXPECT_THAT(peer_->Ask("Get", "name: '" + std::string(16 * kMiB, 'a') + "'"),
              NeverFits(reason::kTooLarge, "more than 16777216 bytes"));
  EXPECT_OK(peer_->Ask("Multiply", TimesThree("a") + Times(64, " payloads: ''")));
  EXPECT_THAT(peer_->Ask("Multiply", TimesThree("a") + Times(65, " payloads: ''")),
              NeverFits(reason::kTooLarge, "more than 64"));
  EXPECT_THAT(peer_->Ask("Put", "name: 'b'" + SparseColumn(1) + Times(65, " payload_sizes: 0")),
              NeverFits(reason::kTooLarge, "at most 64"));
}

TEST_F(Limit, OnAdmittedBytesHoldsForAHeaderThatInflatesWhenParsed) {
  Start({{"--max-admitted-bytes", "64MiB"}});
  constexpr int64_t kFields = 4 * kMiB;
  const std::string empty_steps = Times(kFields, {"\x0a\x00", 2});
  EXPECT_THAT(peer_->AskInBytes("Chain", empty_steps), NeverFits(reason::kTooLarge, ""));
  const std::string x_of_unknown_fields = "\x1a\x80\x80\x80\x04" + Times(kFields, {"\x1a\x00", 2});
  EXPECT_THAT(peer_->AskInBytes("Multiply", x_of_unknown_fields), NeverFits(reason::kTooLarge, ""));
}

TEST_F(Limit, OnConnectionsSparesThoseThatAreOpenAndLeavesTheStoreItsFiles) {
  Start({{"--max-connections", "16"}});
  Flood([this] { EXPECT_OK(PutVector(1)); });
}

TEST_F(Limit, OnDescriptorsDoesNotEndTheListening) {
  Start();
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "UBSan's check of a virtual call needs a free descriptor";
#endif
  constexpr rlimit kDescriptors = {kFlood, kFlood};
  ASSERT_EQ(prlimit(ServerProcessId(), RLIMIT_NOFILE, &kDescriptors, nullptr), 0);
  Flood([this] { EXPECT_OK(peer_->Ask("Info")); });
}

TEST_F(Limit, NoMessageOfAStrangerIsAwaitedOrRead) {
  Start();
  const Peer stranger(server_->address());
  EXPECT_EQ(Must(stranger.Open("/grpc.health.v1.Health/Check").Finish()), "\x08\x01");
  EXPECT_EQ(stranger.Open("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
                .Finish()
                .status()
                .code(),
            absl::StatusCode::kUnimplemented);
  EXPECT_EQ(peer_->AskInBytes("/grpc.health.v1.Health/Check", "\x0a\x01?").status().code(),
            absl::StatusCode::kNotFound);
}

TEST_F(Limit, OnStreamsKeepsFurtherCallsOfOneConnectionFromTheServer) {
  Start({{"--max-streams", "2"}});
  std::vector<OpenCall> calls;
  for (int i = 0; i < 2; ++i) calls.push_back(peer_->Open("Put"));
  ASSERT_TRUE(Reaches(*server_, kAdmittedCalls, 2));
  EXPECT_EQ(peer_->Start("Info", "", "", absl::Milliseconds(200)).Finish().status().code(),
            absl::StatusCode::kDeadlineExceeded);
  EXPECT_OK(Peer(server_->address(), TokenOf("greedy")).Ask("Info"));
  calls.pop_back();
  EXPECT_OK(peer_->Ask("Info"));
}

TEST_F(Limit, OnCallsRefusesAGreedyPrincipalWithAHintAndServesALightOne) {
  Start({{"--max-calls", "16"}});
  const std::vector<OpenCall> calls = Hoard(14, {});
  ExpectOnlyTheGreedyIsRefused({}, "14 calls");
}

TEST_F(Limit, OnBytesRefusesAGreedyPrincipalWithAHintAndServesALightOne) {
  Start({{"--max-admitted-bytes", "16MiB"}});
  const std::vector<OpenCall> calls = Hoard(13, Announcing(kMiB));
  ExpectOnlyTheGreedyIsRefused(Announcing(kMiB), "bytes");
}

using SlowPeer = Limit;

TEST_F(SlowPeer, IsEndedIfItNeverSendsOrStopsSending) {
  Start({{"--idle-timeout", "300ms"}});
  std::vector<OpenCall> calls;
  for (const char* rpc : {"Multiply", "Get", "Put", "Put"}) calls.push_back(peer_->Open(rpc));
  calls.back().Send(UploadOf(kLong), Zeros(1));
  for (OpenCall& call : calls) EXPECT_THAT(call.Finish(), Fails(reason::kIdle, "300ms"));
}

TEST_F(SlowPeer, CannotBuyTimeByAnnouncingALargeMessage) {
  Start({{"--idle-timeout", "300ms"}});
  EXPECT_THAT(peer_->Open("Multiply", Announcing(200 * kMiB)).Finish(), Fails(reason::kIdle, ""));
}

TEST_F(SlowPeer, IsChargedForADownloadInLists) {
  Start();
  ASSERT_OK(PutVector(kLong));
  const OpenCall download = peer_->Start("Get", "name: 'long' reply_as_lists: true");
  ASSERT_TRUE(Reaches(*server_, R"(sparsewire_calls_total{rpc="Get",status="OK"})", 1));
  EXPECT_GT(server_->Metric("sparsewire_admitted_bytes"), 8 * kLong);
}

TEST_F(SlowPeer, IsEndedIfItOnlyTrickles) {
  Start({{"--idle-timeout", "300ms"}});
  OpenCall upload = peer_->Open("Put");
  upload.Send(UploadOf(kMiB));
  // Each message is on time, but a scrape between them keeps the rate far too low.
  const std::string ended = R"(sparsewire_calls_total{rpc="Put",status="DEADLINE_EXCEEDED"})";
  const double before = server_->Metric(ended).value_or(0);
  EXPECT_TRUE(Eventually([&] { return !upload.Send("", "x") || server_->Metric(ended) > before; }));
  EXPECT_THAT(upload.Finish(), Fails(reason::kIdle, "bytes a second"));
}

TEST_F(SlowPeer, IsEndedIfItNeverTakesItsReplyOrItsDownload) {
  Start({{"--idle-timeout", "300ms"}});
  ASSERT_TRUE(Eventually([&] { return PutVector(kLong).ok(); }));
  const Peer frozen(server_->address(), TokenOf("greedy"));
  OpenCall product = frozen.Start("Elementwise", "x {name: 'long'}", "", absl::Hours(1));
  OpenCall download = frozen.Start("Get", "name: 'long'", "", absl::Hours(1));
  ASSERT_TRUE(Eventually([&] {
    const std::string page = server_->Fetch("/metrics").body;
    return testing::Value(page,
                          testing::AllOf(HasSubstr(R"("Get")"), HasSubstr(R"("Elementwise")")));
  }));
  EXPECT_TRUE(ComesToRest(*server_));
  EXPECT_FALSE(product.Finish().ok());
  EXPECT_FALSE(download.Finish().ok());
}

TEST_F(SlowPeer, HoldsNoLaneButIsChargedForItsRepliesUntilItTakesThem) {
  constexpr int kMoreThanTheLanes = 8;
  Start();
  ASSERT_OK(PutVector(kLong));
  std::vector<OpenCall> replies;
  std::vector<OpenCall> uploads;
  for (int i = 0; i < kMoreThanTheLanes; ++i) {
    replies.push_back(peer_->Start("Elementwise", "x {name: 'long'}"));
    uploads.push_back(peer_->Open("Put"));
    uploads.back().Send(UploadOf(1));
  }
  ASSERT_TRUE(Reaches(*server_, R"(sparsewire_calls_total{rpc="Elementwise",status="OK"})",
                      kMoreThanTheLanes));
  const Peer light(server_->address(), TokenOf("light"));
  EXPECT_THAT(Must(light.Ask("Multiply", TimesThree("a"))), HasSubstr(kSix));
  EXPECT_TRUE(Reaches(*server_, kAdmittedCalls, 2 * kMoreThanTheLanes));
  uploads.clear();
  EXPECT_TRUE(Reaches(*server_, kAdmittedCalls, kMoreThanTheLanes));
  EXPECT_GT(server_->Metric("sparsewire_admitted_bytes"), kMoreThanTheLanes * 8 * kLong);
  for (OpenCall& reply : replies) EXPECT_OK(reply.Finish());
  EXPECT_TRUE(ComesToRest(*server_));
}

}  // namespace
}  // namespace sparsewire
