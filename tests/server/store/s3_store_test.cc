// What is particular to a bucket, on MinIO. store_test.cc has what every store must do.

#include "server/store/s3/s3_store.h"

#include <cstdlib>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "core/name.h"
#include "server/store/collector.h"
#include "server/store/s3/uploads.h"
#include "tests/server/store/list_names.h"
#include "tests/server/store/shared_bucket.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::StartsWith;

class S3Store : public InBucket {
 protected:
  void Create(const std::string& file, absl::string_view text = "") {
    ASSERT_OK(s3::WriteObject(*client_, settings_.prefix + file, absl::Cord(text)));
  }
};

TEST_F(S3Store, MayBeMadeBySeveralServersAtOnceInAFolderThatAConsoleMade) {
  Create("");
  std::vector<std::jthread> servers(8);
  for (std::jthread& server : servers) {
    server = std::jthread([&] { EXPECT_OK(OpenS3Store(settings_)); });
  }
  servers.clear();
  EXPECT_THAT(Objects(), ElementsAre(Pair("names/.keep", ""), Pair("sparsewire-format", "1\n")));
}

TEST_F(S3Store, LeavesUntouchedWhatItMayNotUse) {
  const auto expect_refused = [&](Reason reason, const char* text) {
    const auto before = Objects();
    EXPECT_THAT(OpenS3Store(settings_), Fails(reason, text));
    EXPECT_EQ(Objects(), before);
  };
  Create("data/one");
  expect_refused(reason::kNotAStore, "holds \"data\"");
  Create("sparsewire-format", "2\n");
  expect_refused(reason::kStoreTooNew, "format is 2");
  Create("sparsewire-format", "two");
  expect_refused(reason::kStoreDamaged, "\"two\"");
  Create("sparsewire-format", "1\n");
  expect_refused(reason::kStoreDamaged, "nothing in \"names\"");
  Create("names/.keep");
  EXPECT_OK(OpenS3Store(settings_));
}

TEST_F(S3Store, IsApartFromItsNeighboursUnderAnyPrefix) {
  SharedMinio().MakeBucket("prefixes");
  for (const std::string prefix : {"", "a", "a-b", "a b", "a+b", "a%20b", "k=v&w/é ü/<'~*?#@:>"}) {
    const auto store = Must(OpenS3Store(SharedMinio().SettingsFor("s3://prefixes/" + prefix)));
    EXPECT_TRUE(Must(store->SwapRecord("web", std::nullopt, prefix))) << prefix;
    ASSERT_OK(store->WriteData("key", absl::Cord(prefix)));
    EXPECT_EQ(Must(store->ReadRecord("web"))->text, prefix);
    EXPECT_THAT(Must(ListNames(*store, "w", "w")), ElementsAre("web"));
    EXPECT_THAT(Must(store->MeasureData()), ElementsAre(Pair("key", prefix.size())));
  }
}

TEST_F(S3Store, ListsOnlyItsOwnRecordsAndData) {
  const auto store = Must(OpenS3Store(settings_));
  for (const char* file : {"names/web.json", "names/web.json~", "names/._web.json",
                           "names/old/a.json", "data/old/key"}) {
    Create(file);
  }
  EXPECT_THAT(Must(ListNames(*store)), ElementsAre("web"));
  EXPECT_THAT(Must(ListNames(*store, "../")), IsEmpty());
  EXPECT_THAT(Must(store->ListData()), IsEmpty());
}

TEST_F(S3Store, ListsAndRemovesItsOwnAbandonedUploads) {
  const auto store = Must(OpenS3Store(settings_));
  const auto before = Must(s3::ListUploads(*client_)).size();
  for (const char* file : {"data/key", "elsewhere"}) {
    ASSERT_OK(client_->Demand(
        {.method = "POST", .key = settings_.prefix + file, .query = {{"uploads", ""}}}));
  }
  const std::vector<std::string> keys = Must(store->ListData());
  ASSERT_THAT(keys, ElementsAre(StartsWith("key/")));
  for (int time = 0; time < 2; ++time) EXPECT_OK(store->RemoveData(keys[0]));
  EXPECT_THAT(Must(store->ListData()), IsEmpty());
  EXPECT_EQ(Must(s3::ListUploads(*client_)).size(), before + 1);
}

TEST_F(S3Store, LosesToTheCollectorOnlyTheAbandonedUploadsThatAServerCouldHaveBegun) {
  const auto store = Must(OpenS3Store(settings_));
  const std::string version_key = std::string(kVersionDigits, 'a') + "-0123.safetensors";
  for (const std::string& key : {version_key, std::string("theirs")}) {
    ASSERT_OK(client_->Demand(
        {.method = "POST", .key = settings_.prefix + "data/" + key, .query = {{"uploads", ""}}}));
  }
  absl::Time now = absl::UnixEpoch();
  Collector collector(*store, absl::Minutes(10), [&] { return now += absl::Hours(1); });
  for (int pass = 0; pass < 2; ++pass) ASSERT_OK(collector.Run([](const Record&) {}));
  const std::vector<std::string> keys = Must(store->ListData());
  ASSERT_THAT(keys, ElementsAre(StartsWith("theirs/")));
  EXPECT_OK(store->RemoveData(keys[0]));
}

TEST_F(S3Store, ReachesLoopbackPastAProxy) {
  const std::string before(absl::NullSafeStringView(std::getenv("http_proxy")));
  const absl::Cleanup restore = [&] { setenv("http_proxy", before.c_str(), 1); };
  setenv("http_proxy", absl::StrCat("http://127.0.0.1:", FreePort()).c_str(), 1);
  EXPECT_OK(OpenS3Store(settings_));
}

TEST(S3Start, SaysWhichSettingIsWrong) {
  REQUIRE_PROGRAM("minio");
  const Minio minio({"MINIO_SITE_REGION=us-east-1"});
  minio.MakeBucket("there");
  const auto refusal = [&](std::string s3::Settings::*setting, const std::string& value) {
    s3::Settings settings = minio.SettingsFor("s3://there");
    settings.*setting = value;
    return OpenS3Store(settings).status();
  };
  const auto says = [](const char* text) { return Fails(reason::kStoreFailure, text); };
  using s3::Settings;
  EXPECT_THAT(refusal(&Settings::bucket_url, minio.endpoint() + "/gone"), says("make the bucket"));
  EXPECT_THAT(refusal(&Settings::access_key, "other"), says("check AWS_ACCESS_KEY_ID"));
  EXPECT_THAT(refusal(&Settings::secret_key, "other"), says("check AWS_SECRET_ACCESS_KEY"));
  EXPECT_THAT(refusal(&Settings::session_token, "other"), says("check AWS_SESSION_TOKEN"));
  EXPECT_THAT(refusal(&Settings::region, "eu-west-1"), says("set --s3-region to \"us-east-1\""));
}

TEST(S3Outage, FailsWithItsCauseAndEndsWhenTheServiceIsBack) {
  REQUIRE_PROGRAM("minio");
  Minio minio;
  minio.MakeBucket("there");
  s3::Settings settings = minio.SettingsFor("s3://there");
  const auto store = Must(OpenS3Store(settings));
  ASSERT_TRUE(Must(store->SwapRecord("web", std::nullopt, "one")));

  minio.Stop();
  EXPECT_THAT(store->ReadRecord("web"), Fails(reason::kStoreFailure, "connect"));
  EXPECT_THAT(store->WriteData("key", {}), Fails(reason::kStoreFailure, "connect"));
  minio.Restart();
  while (!store->ReadRecord("web").ok()) {
  }
  EXPECT_EQ(Must(store->ReadRecord("web"))->text, "one");

  minio.Pause();
  settings.patience = absl::Milliseconds(1);
  EXPECT_THAT(OpenS3Store(settings), Fails(reason::kStoreFailure, "no answer for 1ms"));
  minio.Resume();
  EXPECT_OK(store->WriteData("key", {}));
}

TEST(S3OverTls, TrustsOnlyTheAuthoritiesThatItIsGiven) {
  REQUIRE_PROGRAM("openssl");
  const ScratchDirectory files;
  const std::string cert = files.path() / "cert";
  const std::string key = files.path() / "key";
  const std::string openssl = FindOnPath("openssl");
  ASSERT_EQ(
      Process(openssl, {"req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert})
          .Wait()
          .exit_code,
      0);
  const std::string address = absl::StrCat("127.0.0.1:", FreePort());
  Process server(openssl,
                 {"s_server", "-www", "-no_dhe", "-accept", address, "-cert", cert, "-key", key});
  ASSERT_THAT(server.ReadLine(), StartsWith("ACCEPT"));
  const auto send = [&](const char* bundle) {
    s3::Settings settings =
        Must(s3::Settings::From({"s3://b", "https://" + address, "r"}, [&](absl::string_view name) {
          return name == "AWS_CA_BUNDLE" ? bundle : "key";
        }));
    settings.patience = absl::Minutes(1);
    return s3::Transport(settings).Send({});
  };
  EXPECT_THAT(send(nullptr).failure, ::testing::HasSubstr("certificate"));
  EXPECT_EQ(send(cert.c_str()).status, 200);
}

}  // namespace
}  // namespace sparsewire
