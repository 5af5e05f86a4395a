// The faults that MinIO will not produce, and the requests that each call makes.

#include <atomic>
#include <semaphore>

#include "absl/time/clock.h"
#include "core/sizes.h"
#include "server/store/quota.h"
#include "server/store/s3/s3_store.h"
#include "tests/server/store/list_names.h"
#include "tests/server/store/proxy.h"
#include "tests/server/store/shared_bucket.h"

namespace sparsewire {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

constexpr int kAlways = -1;
constexpr const char* kCompletion = "POST *uploadId=";
constexpr int64_t kTwoParts = 16 * kMiB + 1;

Proxy::Handler Reply(int status, const std::string& body, const std::string& headers = "") {
  return [=](Proxy::Call&) { return HttpReply(status, body, headers); };
}

Proxy::Handler Refuse(int status, absl::string_view code, absl::string_view message = "") {
  return Reply(status, absl::StrCat("<Error><Code>", code, "</Code><Message>", message,
                                    "</Message></Error>"));
}

// The request takes effect, but only `share` of the reply arrives.
Proxy::Handler Cut(double share) {
  return [share](Proxy::Call& call) {
    call.hang_up = true;
    const std::string reply = call.Forward();
    return reply.substr(0, static_cast<size_t>(share * reply.size()));
  };
}

auto Says(const char* text) { return Fails(reason::kStoreFailure, text); }

class S3Faults : public InBucket {
 protected:
  void SetUp() override {
    InBucket::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    proxy_.emplace(SharedMinio().port());
    proxied_ = settings_;
    proxied_.bucket_url = proxy_->endpoint() + "/shared";
    direct_ = Must(OpenS3Store(settings_));
    store_ = Must(OpenS3Store(proxied_));
    ASSERT_TRUE(Must(direct_->SwapRecord("web", std::nullopt, "one")));
  }

  Store::TaggedText Web() { return *Must(direct_->ReadRecord("web")); }

  absl::Status WriteTwoParts() {
    return store_->WriteData("key", absl::Cord(std::string(kTwoParts, 'x')));
  }

  std::optional<Proxy> proxy_;
  s3::Settings proxied_;
  std::unique_ptr<Store> direct_;
  std::unique_ptr<Store> store_;
};

TEST_F(S3Faults, PassUnnoticedIfTheyAreBrief) {
  for (const Proxy::Handler& fault :
       {Refuse(500, "InternalError"), Refuse(503, "SlowDown"), Reply(502, "<html>"), Reply(429, ""),
        Refuse(400, "RequestTimeout"), Refuse(409, "ConditionalRequestConflict"), Cut(0)}) {
    const Store::TaggedText before = Web();
    proxy_->On("PUT", 2, fault);
    EXPECT_TRUE(Must(store_->SwapRecord("web", before.tag, before.text + "+")));
    EXPECT_EQ(Web().text, before.text + "+");
    EXPECT_EQ(proxy_->Count("PUT"), 3);
  }
}

TEST_F(S3Faults, ThatLastFailAfterSixAttemptsAndThenLetOnlyProbesThrough) {
  proxy_->On("", kAlways, Refuse(503, "SlowDown", "Reduce your request rate."));
  EXPECT_THAT(store_->WriteData("key", {}), Says("503 \"SlowDown: Reduce your request rate.\""));
  EXPECT_THAT(store_->WriteData("key", {}), Says("SlowDown"));
  EXPECT_EQ(proxy_->Count("PUT"), 6);
  proxy_->Heal();
  while (!store_->WriteData("key", {}).ok()) {
  }
  EXPECT_EQ(proxy_->Count("PUT"), 1);
}

TEST_F(S3Faults, AreNotRepeatedIfTheyAreRefusals) {
  proxy_->On("", 1, Refuse(403, "AccessDenied"));
  EXPECT_THAT(store_->RemoveData("key"), Says("AccessDenied"));
  proxy_->On("", 1, Refuse(507, "XMinioStorageFull"));
  EXPECT_THAT(store_->WriteData("key", {}), Fails(reason::kStoreFull, "XMinioStorageFull"));
  for (const Proxy::Handler& gone : {Refuse(404, "NoSuchBucket"), Reply(404, "")}) {
    proxy_->On("", kAlways, gone);
    EXPECT_THAT(store_->ReadRecord("web"), Says("404"));
    EXPECT_THAT(store_->ReadData("key"), Says("404"));
    EXPECT_EQ(proxy_->Count(""), 2);
  }
}

TEST_F(S3Faults, NeverMakeASwapThatHappenedLookLikeALostRace) {
  proxy_->On("PUT", 1, Cut(0));
  EXPECT_TRUE(Must(store_->SwapRecord("new", std::nullopt, "made")));
  for (const Proxy::Handler& loss : {Cut(0), Reply(504, "")}) {
    const std::string text = Web().text + "+";
    proxy_->On("PUT", 1, [&](Proxy::Call& call) {
      call.Forward();
      EXPECT_TRUE(Must(direct_->SwapRecord("web", Web().tag, text + " and more")));
      return loss(call);
    });
    EXPECT_THAT(store_->SwapRecord("web", Web().tag, text), Says("may or may not have happened"));
  }
}

TEST_F(S3Faults, LeaveARaceLostIfTheSwapWasTurnedAway) {
  for (const Proxy::Handler& refusal :
       {Refuse(409, "ConditionalRequestConflict"), Refuse(503, "SlowDown")}) {
    proxy_->On("PUT", 1, [&](Proxy::Call& call) {
      EXPECT_TRUE(Must(direct_->SwapRecord("web", Web().tag, Web().text + "+")));
      return refusal(call);
    });
    EXPECT_FALSE(Must(store_->SwapRecord("web", Web().tag, "late")));
  }
}

TEST_F(S3Faults, NeverPassOffPartOfAReplyAsTheWhole) {
  ASSERT_OK(direct_->WriteData("key", absl::Cord(std::string(kMiB, 'x'))));
  proxy_->On("", 1, Cut(0.5));
  const Buffer bytes = Must(store_->ReadData("key"));
  EXPECT_EQ(std::ranges::count(bytes.As<char>(), 'x'), kMiB);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(bytes.data()) % 64, 0);
  for (const char* listing : {"", "<html></html>", "<ListBucketResult><Contents>"}) {
    proxy_->On("", 1, Reply(200, listing));
    EXPECT_THAT(Must(ListNames(*store_)), ElementsAre("web"));
  }
  proxy_->On("", 1,
             Reply(200, "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"));
  EXPECT_THAT(ListNames(*store_), Says("cut a listing short"));
}

TEST_F(S3Faults, IncludeABodyThatIsDamagedOnItsWay) {
  proxy_->On("PUT", 1, [](Proxy::Call& call) {
    call.body[0] ^= 1;
    return call.Forward();
  });
  EXPECT_THAT(store_->WriteData("key", absl::Cord("bytes")), Says("SHA256Mismatch"));
}

TEST_F(S3Faults, AbortAnUploadInPartsThatFails) {
  proxy_->On("PUT *partNumber=2", 1, Refuse(403, "AccessDenied"));
  EXPECT_THAT(WriteTwoParts(), Says("AccessDenied"));
  EXPECT_THAT(Must(direct_->ListData()), IsEmpty());
  proxy_->On(kCompletion, kAlways, Refuse(200, "InternalError"));
  EXPECT_THAT(WriteTwoParts(), Says("200 \"InternalError"));
  EXPECT_THAT(Must(direct_->ListData()), IsEmpty());
}

TEST_F(S3Faults, LetAnUploadSucceedWhoseLastReplyIsLost) {
  proxy_->On(kCompletion, 1, Cut(0));
  EXPECT_OK(WriteTwoParts());
  EXPECT_EQ(proxy_->Count("PUT *partNumber="), 2);
  EXPECT_THAT(Must(direct_->MeasureData()), ElementsAre(Pair("key", kTwoParts)));
}

TEST_F(S3Faults, AtStartNameTheirRemedy) {
  const std::string elsewhere = absl::StrCat("Location: ", settings_.bucket_url, "\r\n");
  for (const auto& [fault, text] : std::vector<std::pair<Proxy::Handler, const char*>>{
           {Refuse(403, "RequestTimeTooSkewed"), "set this machine's clock"},
           {Reply(301, "", "x-amz-bucket-region: eu-west-1\r\n"), "--s3-region to \"eu-west-1\""},
           {Reply(307, "", elsewhere), "no redirect is followed"},
           {Reply(404, "<html>"), "check that --s3-endpoint serves S3"}}) {
    proxy_->On("", 1, fault);
    EXPECT_THAT(OpenS3Store(proxied_), Says(text));
  }
}

TEST_F(S3Faults, RepeatNoSecretThatTheServiceRepeats) {
  proxied_.session_token = "hush";
  proxy_->On("*SignedHeaders=*x-amz-security-token*x-amz-security-token: hush", 1,
             Refuse(400, "InvalidToken", "not hush\nagain"));
  EXPECT_THAT(OpenS3Store(proxied_), AllOf(Says("not ...\\nagain"), Not(Says("hush"))));
}

TEST_F(S3Faults, IncludeAServiceThatIgnoresConditions) {
  for (const char* header : {"If-Match", "If-None-Match"}) {
    for (const Proxy::Handler& service : {Reply(200, ""), Refuse(501, "NotImplemented")}) {
      proxy_->On(absl::StrCat("PUT *", header), kAlways, service);
      EXPECT_THAT(OpenS3Store(proxied_), AllOf(Says("does not honour"), Says(header)));
    }
  }
}

TEST_F(S3Faults, IncludeAServiceThatRefusesAConditionThatHolds) {
  proxy_->On("PUT", kAlways, Refuse(412, "PreconditionFailed"));
  EXPECT_THAT(store_->SwapRecord("web", Web().tag, "two"), Says("refused an If-Match that holds"));
}

TEST_F(S3Faults, IncludeTheLossOfEveryNameAfterWhichNoDataIsOfferedForCollection) {
  const std::string placeholder = settings_.prefix + "names/.keep";
  ASSERT_OK(store_->WriteData("key", absl::Cord("bytes")));
  ASSERT_OK(client_->Demand({.method = "DELETE", .key = placeholder}));
  EXPECT_THAT(store_->ListData(), Fails(reason::kStoreDamaged, "restore the folder"));
  ASSERT_OK(client_->Demand({.method = "PUT", .key = placeholder}));
  EXPECT_THAT(Must(store_->ListData()), ElementsAre("key"));
}

TEST_F(S3Faults, DoNotIncludeASlowCompletionOfAnUpload) {
  proxied_.patience = absl::Seconds(2);
  store_ = Must(OpenS3Store(proxied_));
  proxy_->On(kCompletion, kAlways, [&](Proxy::Call& call) {
    absl::SleepFor(2 * proxied_.patience);
    return call.Forward();
  });
  EXPECT_OK(WriteTwoParts());
  EXPECT_EQ(proxy_->Count(kCompletion), 1);
}

TEST_F(S3Faults, LetKeysThatMayOnlyReadServe) {
  proxy_->On("PUT", kAlways, Refuse(403, "AccessDenied"));
  const std::unique_ptr<Store> store = Must(OpenS3Store(proxied_));
  proxy_->On("GET *uploads=", kAlways, Refuse(403, "AccessDenied"));
  EXPECT_OK(store->MeasureData());
  EXPECT_EQ(Must(store->ReadRecord("web"))->text, "one");
}

using S3Requests = S3Faults;

TEST_F(S3Requests, ShareOneConnection) {
  for (const char* name : {"web", "none", "web"}) ASSERT_OK(store_->ReadRecord(name));
  ASSERT_OK(store_->WriteData("key", absl::Cord("bytes")));
  const int connections = proxy_->connections();
  ASSERT_OK(store_->WriteData("key", absl::Cord("bytes")));
  ASSERT_OK(store_->MeasureData());
  ASSERT_OK(store_->ReadData("key"));
  EXPECT_EQ(proxy_->connections(), connections);
}

TEST_F(S3Requests, ForAScanFetchOnlyTheRecordsThatChanged) {
  for (const char* name : {"a", "b"}) ASSERT_OK(direct_->SwapRecord(name, std::nullopt, name));
  const std::unique_ptr<Store> limited = Must(WithQuota(std::move(store_), {}));
  ASSERT_OK(direct_->SwapRecord("web", Web().tag, "two"));
  proxy_->Heal();
  std::vector<std::string> texts;
  ASSERT_OK(limited->ScanRecords("", "", [&](absl::string_view, const Store::FoundRecord& found) {
    texts.push_back(Must(found)->text);
    return true;
  }));
  EXPECT_THAT(texts, ElementsAre("a", "b", "two"));
  EXPECT_EQ(proxy_->Count("GET *.json"), 1);
}

TEST(Breaker, SendsOneProbeAtATimeAndOpensWhenThatIsAnswered) {
  std::atomic<int> probes = 0;
  std::binary_semaphore answer(0);
  s3::Breaker breaker([&] {
    ++probes;
    answer.acquire();
    return absl::OkStatus();
  });
  breaker.NoteFailure(Error(reason::kStoreFailure, "frozen"), s3::Breaker::Clock::now());
  for (int call = 0; call < 9; ++call) EXPECT_THAT(breaker.Admit(), Says("frozen"));
  answer.release();
  while (!breaker.Admit().ok()) {
  }
  EXPECT_EQ(probes, 1);
}

TEST(Breaker, TakesNoFailureForAnOutageWhileOthersAreAnswered) {
  s3::Breaker breaker([] { return Error(reason::kStoreFailure, "probed"); });
  const auto began = s3::Breaker::Clock::now();
  breaker.NoteAnswer();
  breaker.NoteFailure(Error(reason::kStoreFailure, "one bad connection"), began);
  EXPECT_OK(breaker.Admit());
}

}  // namespace
}  // namespace sparsewire
