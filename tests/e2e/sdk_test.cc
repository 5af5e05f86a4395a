// What the SDK sends, and what it makes of replies that the real server never gives.

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "absl/synchronization/blocking_counter.h"
#include "absl/synchronization/notification.h"
#include "client/cpp/backoff.h"
#include "client/cpp/client.h"
#include "client/cpp/endpoint.h"
#include "proto/array_codec.h"
#include "proto/transport.h"
#include "sparsewire/v1/service.grpc.pb.h"
#include "tests/support/matrices.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using grpc::ServerContext;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kLimit = 4096;

// Puts `array` and its payloads in a reply, as a generated server would.
void Attach(const Array& array, v1::Array& field, auto& reply) {
  std::vector<Elements> payloads;
  field = EncodeArray(array, payloads);
  for (const Elements& payload : payloads) reply.add_payloads(payload.data(), payload.bytes());
}

std::string HeaderOf(const ServerContext& context, const char* key) {
  const auto found = context.client_metadata().find(key);
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

// Answers every Multiply with y = [1, 2], after `on_multiply` has had its say.
class ScriptedService : public v1::SparsewireService::Service {
 public:
  grpc::Status Info(ServerContext* context, const v1::InfoRequest*,
                    v1::InfoResponse* reply) override {
    reply->mutable_limits()->set_max_message_bytes(max_message_bytes);
    reply->mutable_limits()->set_max_admitted_bytes(kGiB);
    *reply->mutable_access() = access;
    authorization = HeaderOf(*context, kAuthorizationHeader);
    return authorization == revoked ? grpc::Status(grpc::UNAUTHENTICATED, "") : grpc::Status::OK;
  }

  grpc::Status Multiply(ServerContext* context, const v1::MultiplyRequest* request,
                        v1::MultiplyResponse* reply) override {
    if (Refuses(*context)) return kBusy;
    if (request->x().array().shape_size() == 2 && request->x().array().shape(1) > most_columns) {
      context->AddTrailingMetadata(kReasonTrailer, reason::kTooLarge.name);
      return {grpc::INVALID_ARGUMENT, "too wide"};
    }
    Attach(DenseOf({{1}, {2}}).array(), *reply->mutable_y(), *reply);
    on_multiply(*reply);
    const std::scoped_lock lock(mutex_);
    requests.push_back(*request);
    peers.insert(context->peer());
    return grpc::Status::OK;
  }

  // Keeps nothing but `uploaded`, and only under the name "kept".
  grpc::Status Put(ServerContext* context, grpc::ServerReader<v1::PutRequest>* reader,
                   v1::PutResponse* reply) override {
    v1::PutRequest message;
    reader->Read(&message);
    if (Refuses(*context)) return kBusy;
    if (message.name() != "kept") {
      context->AddTrailingMetadata(kReasonTrailer, reason::kStoreFull.name);
      return {grpc::RESOURCE_EXHAUSTED, "no room for " + message.name()};
    }
    do {
      uploaded += message.payloads(0);
    } while (reader->Read(&message));
    reply->mutable_version()->set_version("0123456789ab");
    return grpc::Status::OK;
  }

  grpc::Status Get(ServerContext* context, const v1::GetRequest*,
                   grpc::ServerWriter<v1::GetResponse>* writer) override {
    if (!refuses_gets_late && Refuses(*context)) return kBusy;
    for (const v1::GetResponse& reply : get_replies) writer->Write(reply);
    return refuses_gets_late && Refuses(*context) ? kBusy : grpc::Status::OK;
  }

  // Three pages of one name each.
  grpc::Status List(ServerContext*, const v1::ListRequest* request,
                    v1::ListResponse* reply) override {
    const std::string name = request->page_token() + "n";
    reply->add_names()->set_name(name);
    if (name.size() < 3) reply->set_next_page_token(name);
    return grpc::Status::OK;
  }

  grpc::Status Delete(ServerContext*, const v1::DeleteRequest* request,
                      v1::DeleteResponse*) override {
    deleted.push_back(request->name());
    return grpc::Status::OK;
  }

  int64_t max_message_bytes = kLimit;
  std::function<void(v1::MultiplyResponse&)> on_multiply = [](v1::MultiplyResponse&) {};
  std::vector<v1::GetResponse> get_replies;
  std::vector<v1::MultiplyRequest> requests;
  std::vector<std::string> deleted;
  std::set<std::string> peers;
  std::string uploaded;
  v1::Access access;
  std::string authorization;  // Of the last Info.
  std::string revoked = "none";
  int64_t most_columns = INT64_MAX;

  // Of Multiply, Put and Get.
  int refusals = 0;  // How many of the next calls are refused as overload.
  std::optional<std::string> hint = "1";
  bool refuses_gets_late = false;
  std::vector<std::string> announced_bytes;  // Of each attempt.

 private:
  static inline const grpc::Status kBusy = {grpc::RESOURCE_EXHAUSTED, "busy"};

  bool Refuses(ServerContext& context) {
    const std::scoped_lock lock(mutex_);
    announced_bytes.push_back(HeaderOf(context, kRequestBytesHeader));
    if (refusals == 0) return false;
    --refusals;
    context.AddTrailingMetadata(kReasonTrailer, reason::kOverloaded.name);
    context.AddTrailingMetadata(kRequestIdHeader, absl::StrCat("call-", announced_bytes.size()));
    if (hint) context.AddTrailingMetadata(kRetryHintTrailer, *hint);
    return true;
  }

  std::mutex mutex_;
};

class Sdk : public testing::Test {
 protected:
  Sdk()
      : server_(grpc::ServerBuilder()
                    .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_)
                    .RegisterService(&service_)
                    .BuildAndStart()) {}

  std::string address() const { return absl::StrCat("127.0.0.1:", port_); }
  Client Connect(const ClientOptions& options = {}) {
    return Must(Client::Connect(address(), options));
  }
  Matrix Open(const ClientOptions& options = {}) { return Must(Connect(options).Open("a")); }

  // x as the server received it.
  Dense Sent(View x) {
    Must(Connect().Multiply({Open(), DenseView(x)}));
    const v1::MultiplyRequest& request = service_.requests.back();
    const std::string& bytes = request.payloads(0);
    const Buffer payload = Buffer::Allocate(std::ssize(bytes));
    bytes.copy(payload.As<char>().data(), bytes.size());
    return Must(Dense::From(Must(DecodeArray(request.x().array(), {{payload}}))));
  }

  size_t attempts() const { return service_.announced_bytes.size(); }

  void HoldReplies() {
    service_.on_multiply = [this](v1::MultiplyResponse&) { release_.WaitForNotification(); };
  }

  const std::vector<double> x_ = {3, 4};
  std::vector<double> y_ = {7, 7};
  absl::Notification release_;
  ScriptedService service_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

TEST_F(Sdk, NamesAnAddressAtWhichNothingAnswers) {
  const ScratchDirectory directory;
  const std::string address = "unix:" + (directory.path() / "nobody").string();
  const absl::Status status = Client::Connect(address).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kUnavailable);
  EXPECT_THAT(std::string(status.message()), HasSubstr(address));
}

TEST_F(Sdk, RefusesBadOptionsAndNamesWithoutACall) {
  EXPECT_THAT(Client::Connect(""), Fails(reason::kInvalidField, "address is empty"));
  EXPECT_THAT(Client::Connect(address(), {.connections = 0}),
              Fails(reason::kInvalidField, "connections is 0"));
  const Client client = Connect();
  EXPECT_THAT(client.Put("../a", Coo(1, 1, {})), Fails(reason::kInvalidName, "../a"));
  EXPECT_THAT(client.Open("a@xyz"), Fails(reason::kInvalidName, "hexadecimal"));
  EXPECT_THAT(client.Open(std::string(20000, 'a')), Fails(reason::kInvalidName, "20000"));
  EXPECT_THAT(client.Delete("a@0123456789ab"), Fails(reason::kInvalidName, "a@"));
  EXPECT_THAT(client.Promote("a"), Fails(reason::kInvalidName, "name@version"));
  EXPECT_THAT(client.List("a/"), Fails(reason::kInvalidName, "prefix"));
}

TEST_F(Sdk, FollowsAListingToItsLastPage) {
  const auto named = [](const char* name) { return testing::Field(&NameInfo::name, name); };
  EXPECT_THAT(Must(Connect().List()), ElementsAre(named("n"), named("nn"), named("nnn")));
}

TEST_F(Sdk, OpensASocketForEachConnection) {
  const Matrix a = Open({.connections = 3});
  for (int i = 0; i < 6; ++i) ASSERT_OK(a.Multiply(x_, y_));
  EXPECT_EQ(service_.peers.size(), 3);
}

TEST_F(Sdk, SendsNeitherTheGapsNorTheRepeatsOfAView) {
  const std::pair<Layout, int64_t> elements_sent[] = {
      {{5, 1, 1000, 1}, 5}, {{5, 3, 4, 1}, 15},    {{5, 3, 1, 1000}, 15}, {{5, 300, 1000, 0}, 5},
      {{500, 3, 0, 7}, 3},  {{900, 900, 0, 0}, 1}, {{50, 50, 1, 1}, 99},  {{0, 3, 1000, 1}, 0}};
  for (const auto& [layout, count] : elements_sent) {
    const Dense x = RandomDense(layout, DType::kF32, 1);
    const Dense sent = Sent(x.view());
    EXPECT_EQ(sent.array().values.size(), count);
    EXPECT_TRUE(ToRows(sent.view()) == ToRows(x.view()));
  }
}

TEST_F(Sdk, DoesNotSendCWhenBetaIsZero) {
  ASSERT_OK(Open().Multiply(x_, y_, {.c = x_}));
  EXPECT_EQ(service_.requests.at(0).payloads_size(), 1);
}

TEST_F(Sdk, RefusesAnAsynchronousCallThatWouldHaveToGoByName) {
  absl::Status status;
  Open().MultiplyAsync(std::vector<double>(513), y_, {},
                       [&](auto info) { status = info.status(); });
  EXPECT_THAT(status, Fails(reason::kTooLarge, "x takes 4104 bytes"));
  EXPECT_THAT(status, Fails(reason::kTooLarge, "the blocking Multiply"));
  EXPECT_TRUE(service_.requests.empty());
  EXPECT_OK(Open().Multiply(std::vector<double>(500), y_));
}

TEST_F(Sdk, DeletesATemporaryNameWhosePutFailed) {
  EXPECT_THAT(Open().Multiply(std::vector<double>(513), y_), Fails(reason::kStoreFull, "tmp-"));
  const auto temporary = testing::MatchesRegex("tmp-[0-9a-f]{32}");
  EXPECT_THAT(service_.deleted, ElementsAre(temporary, temporary)) << "of y and of x";
}

TEST_F(Sdk, SendsEveryTileToTheVersionOfTheFirstAndAddsUpTheirTimes) {
  service_.on_multiply = [](v1::MultiplyResponse& reply) {
    reply.mutable_info()->set_version("0123456789ab");
    reply.mutable_info()->set_compute_seconds(2);
  };
  const Dense x = RandomDense(Layout::RowMajor(300, 3), DType::kF64, 1);
  std::vector<double> y(6);
  EXPECT_EQ(Must(Open().Multiply(x.view(), {y.data(), Layout::RowMajor(2, 3)})).compute_time,
            absl::Seconds(6));
  EXPECT_THAT(y, ElementsAre(1, 1, 1, 2, 2, 2));
  std::vector<std::string> names;
  for (const v1::MultiplyRequest& request : service_.requests) names.push_back(request.a().name());
  EXPECT_THAT(names, ElementsAre("a", "a@0123456789ab", "a@0123456789ab"));
}

TEST_F(Sdk, LeavesYAloneWhenALaterTileFails) {
  service_.on_multiply = [&](v1::MultiplyResponse& reply) {
    if (service_.requests.size() == 2) reply.clear_y();
  };
  const Dense x = RandomDense(Layout::RowMajor(300, 3), DType::kF64, 1);
  std::vector<double> y(6, 7);
  EXPECT_THAT(Open().Multiply(x.view(), {y.data(), Layout::RowMajor(2, 3)}),
              Fails(reason::kBadReply, "columns 2 to 2"));
  EXPECT_THAT(y, Each(7));
}

TEST_F(Sdk, RefusesAViewThatItCannotFollow) {
  const Matrix a = Open();
  EXPECT_THAT(a.Multiply({x_.data(), {2, 1, -1, 1}}, y_),
              Fails(reason::kInvalidShape, "x.strides[0] is -1"));
  EXPECT_THAT(a.Multiply({nullptr, DType::kF64, {2, 1, 1, 1}}, y_),
              Fails(reason::kInvalidField, "data is null"));
  EXPECT_THAT(a.Multiply(x_, {y_.data(), {2, 1, 0, 1}}), Fails(reason::kInvalidShape, "overlap"));
}

TEST_F(Sdk, LeavesAYOfTheWrongShapeOrDTypeAlone) {
  std::vector<double> longer(3, 7);
  std::vector<float> narrower(2, 7);
  EXPECT_THAT(Open().Multiply(x_, longer),
              Fails(reason::kShapeMismatch, "y is 3 x 1, but the result is 2 x 1"));
  EXPECT_THAT(Open().Multiply(x_, narrower),
              Fails(reason::kDTypeMismatch, "y is f32, but the result is f64"));
  EXPECT_THAT(longer, Each(7));
  EXPECT_THAT(narrower, Each(7));
}

TEST_F(Sdk, LeavesYAloneWhenAReplyContradictsItself) {
  using Reply = v1::MultiplyResponse;
  for (void (*damage)(Reply&) : std::initializer_list<void (*)(Reply&)>{
           [](Reply& reply) { reply.mutable_payloads(0)->resize(8); },
           [](Reply& reply) { reply.mutable_payloads(0)->resize(8000); },
           [](Reply& reply) { reply.clear_payloads(); },
           [](Reply& reply) { reply.clear_y(); },
           [](Reply& reply) { reply.mutable_y()->set_shape(0, INT64_MAX); },
           [](Reply& reply) {
             *reply.mutable_y() = EncodeArrayAsLists(DenseOf({{1}, {2}}).array());
           },
       }) {
    service_.on_multiply = damage;
    EXPECT_THAT(Open().Multiply(x_, y_), Fails(reason::kBadReply, "reply is not valid"));
    EXPECT_THAT(y_, Each(7));
  }
}

TEST_F(Sdk, ChecksEverySizeAndIndexOfAMatrixThatItGets) {
  using Reply = v1::GetResponse;
  Reply good;
  Attach(Sparse({{0, 5}}).array(), *good.mutable_array(), good);
  service_.get_replies = {good};
  EXPECT_THAT(ToDoubles(Must(Open().Get()).values), ElementsAre(5));

  for (const std::vector<int64_t>& sizes : std::vector<std::vector<int64_t>>{
           {8, 8, 8}, {4, 8, 4}, {8, 8}, {8, -8, 4}, {8, int64_t{1} << 60, 4}}) {
    service_.get_replies = {good};
    service_.get_replies[0].mutable_payload_sizes()->Add(sizes.begin(), sizes.end());
    EXPECT_THAT(Open().Get(), Fails(reason::kBadReply, "payload_sizes"));
  }
  good.mutable_array()->set_shape(1, 1);
  service_.get_replies = {good};
  EXPECT_THAT(Open().Get(), Fails(reason::kBadReply, "column_indices[0] is 1"));
  service_.get_replies = {};
  EXPECT_THAT(Open().Get(), Fails(reason::kBadReply, "no message"));
}

TEST_F(Sdk, StopsSendingAPutThatTheServerHasRefused) {
  service_.max_message_bytes = 4 * kMiB;
  // Far more than flow control lets through unread.
  const Elements values(DType::kF64, Buffer::Allocate(kGiB));
  int64_t sent = 0;
  EXPECT_THAT(Connect().Put("big", {.shape = {values.size()}, .values = values},
                            {.progress = [&](int64_t done, int64_t) { sent = done; }}),
              Fails(reason::kStoreFull, "no room for big"));
  EXPECT_LT(sent, kGiB / 2);
}

TEST_F(Sdk, EndsACallAtItsDeadline) {
  const Matrix a = Open();
  HoldReplies();
  EXPECT_EQ(a.Multiply(x_, y_, {.timeout = absl::Milliseconds(1)}).status().code(),
            absl::StatusCode::kDeadlineExceeded);
  release_.Notify();
  EXPECT_OK(a.Multiply(x_, y_, {.timeout = absl::InfiniteDuration()}));
}

TEST_F(Sdk, HasReadXByTheTimeAnAsynchronousCallReturns) {
  std::vector<double> x(400, 0);
  {
    const Matrix a = Open();
    a.MultiplyAsync(x, y_, {}, [](auto info) { EXPECT_OK(info); });
    std::fill(x.begin(), x.end(), 1);
  }
  EXPECT_THAT(service_.requests.at(0).payloads(0), Each('\0'));
}

TEST_F(Sdk, KeepsAnXThatIsLentAliveInsteadOfCopyingIt) {
  HoldReplies();
  auto x = std::make_shared<std::vector<double>>(400, 0);
  const std::weak_ptr<void> watched = x;
  const Matrix a = Open();
  a.MultiplyAsync(*x, y_, {.owner_of_x = x}, [](auto info) { EXPECT_OK(info); });
  x.reset();
  EXPECT_FALSE(watched.expired());
  release_.Notify();
}

TEST_F(Sdk, RunsEveryCallbackBeforeTheLastHandleIsGone) {
  HoldReplies();
  std::vector<std::vector<double>> answers(20, {7, 7});
  std::atomic<int> calls = 0;
  {
    const Matrix a = Open({.connections = 3});
    for (std::vector<double>& y : answers) a.MultiplyAsync(x_, y, {}, [&](auto) { ++calls; });
    release_.Notify();
  }
  EXPECT_EQ(calls, 20);
  EXPECT_THAT(answers, Each(ElementsAre(1, 2)));
}

TEST_F(Sdk, FinishesTheOtherCallsWhenACallbackDropsTheLastHandle) {
  HoldReplies();
  std::vector<std::vector<double>> answers(20, {7, 7});
  absl::BlockingCounter pending(20);
  std::optional<Matrix> a = Open({.connections = 3});
  std::atomic<bool> dropped = false;
  for (std::vector<double>& y : answers) {
    a->MultiplyAsync(x_, y, {}, [&](auto) {
      if (!dropped.exchange(true)) a.reset();
      pending.DecrementCount();
    });
  }
  release_.Notify();
  pending.Wait();
  EXPECT_THAT(answers, Each(ElementsAre(1, 2)));
}

TEST_F(Sdk, LetsACallbackStartTheNextCall) {
  absl::Notification finished;
  std::function<void(int)> call;
  const Matrix a = Open({.connections = 2});
  call = [&](int left) {
    if (left == 0) return finished.Notify();
    a.MultiplyAsync(x_, y_, {}, [&, left](auto) { call(left - 1); });
  };
  call(50);
  finished.WaitForNotification();
  EXPECT_EQ(service_.requests.size(), 50);
}

TEST_F(Sdk, HalvesAPartThatTheServerFindsTooLargeAndKeepsToThatSize) {
  service_.most_columns = 1;
  const Dense x = DenseOf({{1, 2, 3, 4}, {5, 6, 7, 8}});
  std::vector<double> y(8);
  ASSERT_OK(Open().Multiply(x.view(), {y.data(), Layout::RowMajor(2, 4)}));
  EXPECT_THAT(y, ElementsAre(1, 1, 1, 1, 2, 2, 2, 2));
  EXPECT_EQ(attempts(), 6) << "of 4 columns, of 2, and four of 1";
  std::vector<double> sent;
  for (const v1::MultiplyRequest& request : service_.requests) {
    std::memcpy(&sent.emplace_back(), request.payloads(0).data(), sizeof(double));
  }
  EXPECT_THAT(sent, ElementsAre(1, 2, 3, 4));
}

TEST(Backoff, PausesForTheHintThenTwiceAsLongUpToASecondWithJitter) {
  const absl::Status busy = WithRetryHint(Error(reason::kOverloaded), absl::Milliseconds(300));
  const absl::Time now = absl::UnixEpoch();
  Backoff backoff(absl::InfiniteFuture());
  std::set<absl::Duration> pauses;
  for (const int least : {300, 600, 1000, 1000, 1000, 1000}) {
    const absl::Duration pause = backoff.NextAttempt(busy, now).value() - now;
    EXPECT_GE(pause, absl::Milliseconds(least));
    EXPECT_LE(pause, absl::Milliseconds(least) * 1.5);
    pauses.insert(pause);
  }
  EXPECT_GT(pauses.size(), 3);
  EXPECT_GE(backoff.NextAttempt(WithRetryHint(busy, absl::Hours(1)), now), now + absl::Hours(1));
  EXPECT_GT(Backoff(absl::InfiniteFuture()).NextAttempt(WithRetryHint(busy, {}), now), now);
  EXPECT_EQ(Backoff(now + absl::Milliseconds(300)).NextAttempt(busy, now), std::nullopt);
}

TEST_F(Sdk, MakesARefusedCallAgain) {
  service_.refusals = 3;
  const Client client = Connect({.connections = 2});
  ASSERT_OK(Must(client.Open("a")).Multiply(x_, y_));
  EXPECT_EQ(client.refusals(), 3);
  EXPECT_THAT(y_, ElementsAre(1, 2));
  EXPECT_EQ(attempts(), 4);
}

TEST_F(Sdk, StartsARefusedUploadOver) {
  service_.refusals = 2;
  const Dense x = RandomDense(Layout::RowMajor(5000, 1), DType::kF64, 1);
  ASSERT_OK(Connect().Put("kept", x.array()));
  const Elements& values = x.array().values;
  EXPECT_TRUE(service_.uploaded ==
              std::string(reinterpret_cast<const char*>(values.data()), values.bytes()));
  EXPECT_EQ(attempts(), 3);
}

TEST_F(Sdk, StartsARefusedDownloadOver) {
  v1::GetResponse& reply = service_.get_replies.emplace_back();
  Attach(Sparse({{0, 5}}).array(), *reply.mutable_array(), reply);
  service_.refusals = 2;
  EXPECT_THAT(ToDoubles(Must(Open().Get()).values), ElementsAre(5));
  service_.refusals = 1;
  service_.refuses_gets_late = true;
  EXPECT_THAT(ToDoubles(Must(Open().Get()).values), ElementsAre(5));
  EXPECT_EQ(attempts(), 5);
}

TEST_F(Sdk, RetriesAsynchronousCallsEvenAfterTheLastHandleIsGone) {
  service_.refusals = 30;
  std::vector<std::vector<double>> answers(20, {7, 7});
  {
    const Matrix a = Open({.connections = 2});
    for (auto& y : answers) a.MultiplyAsync(x_, y, {}, [](auto info) { EXPECT_OK(info); });
  }
  EXPECT_THAT(answers, Each(ElementsAre(1, 2)));
  EXPECT_EQ(attempts(), 50);
}

TEST_F(Sdk, ReturnsTheRefusalWithItsHintAndIdIfThePauseWouldPassTheDeadline) {
  service_.refusals = 2;
  service_.hint = "3600000";
  absl::Status asynchronous;
  Open().MultiplyAsync(x_, y_, {}, [&](auto info) { asynchronous = info.status(); });
  const absl::Status blocking = Open().Multiply(x_, y_).status();
  for (const absl::Status& status : {asynchronous, blocking}) {
    EXPECT_THAT(status, Fails(reason::kOverloaded, "busy"));
    EXPECT_EQ(RetryHintOf(status), absl::Hours(1));
  }
  EXPECT_EQ(RequestIdOf(asynchronous), "call-1");
  EXPECT_EQ(RequestIdOf(blocking), "call-2");
}

TEST_F(Sdk, RetriesNothingWithoutAHintOrWhenToldNotTo) {
  service_.refusals = 100;
  const Client told = Connect({.retry_overload = false});
  EXPECT_EQ(RetryHintOf(Must(told.Open("a")).Multiply(x_, y_).status()), absl::Milliseconds(1));
  EXPECT_THAT(Must(told.Open("a")).Get(), Fails(reason::kOverloaded, "busy"));
  EXPECT_THAT(told.Put("kept", Coo(1, 1, {})), Fails(reason::kOverloaded, "busy"));
  for (const auto& hint : std::vector<std::optional<std::string>>{std::nullopt, "-1"}) {
    service_.hint = hint;
    const absl::Status status = Open().Multiply(x_, y_).status();
    EXPECT_THAT(status, Fails(reason::kOverloaded, "busy"));
    EXPECT_EQ(RetryHintOf(status), std::nullopt);
  }
  EXPECT_EQ(attempts(), 5);
}

TEST_F(Sdk, AnnouncesTheSizeOfALargeFirstMessage) {
  service_.max_message_bytes = 4 * kMiB;
  const std::vector<double> large(kLargestUnannouncedMessage / sizeof(double));
  ASSERT_OK(Open().Multiply(x_, y_));
  ASSERT_OK(Open().Multiply(large, y_));
  ASSERT_OK(Connect().Put("kept", DenseView(large)));
  EXPECT_THAT(service_.announced_bytes,
              ElementsAre("", absl::StrCat(service_.requests.at(1).ByteSizeLong()),
                          testing::MatchesRegex("655[0-9][0-9]")));
}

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
