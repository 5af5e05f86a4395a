// From flags and variables to a URL. No test here makes a request.

#include <map>

#include "server/store/open_store.h"
#include "server/store/s3/settings.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Variables = std::map<std::string, std::string>;

absl::StatusOr<s3::Settings> Resolve(const StoreLocation& location, Variables variables = {}) {
  variables.insert({{"AWS_ACCESS_KEY_ID", "id"}, {"AWS_SECRET_ACCESS_KEY", "hush"}});
  return s3::Settings::From(location, [&](const char* name) {
    return variables.contains(name) ? variables[name].c_str() : nullptr;
  });
}

std::string Url(const StoreLocation& location, const Variables& variables = {}) {
  return Must(Resolve(location, variables)).bucket_url;
}

TEST(S3Settings, PutTheBucketInTheHostOnAwsWhereItsNameAllows) {
  EXPECT_EQ(Url({"s3://my-data/x"}), "https://my-data.s3.us-east-1.amazonaws.com");
  EXPECT_EQ(Url({"s3://b", "", "cn-north-1"}), "https://b.s3.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(Url({"s3://a.b", "", "eu-west-1"}), "https://s3.eu-west-1.amazonaws.com/a.b");
  EXPECT_EQ(Url({"s3://Old"}), "https://s3.us-east-1.amazonaws.com/Old");
}

TEST(S3Settings, PreferTheFlagAndThenTheNarrowerVariable) {
  Variables variables = {{"AWS_ENDPOINT_URL_S3", "http://s3.test"},
                         {"AWS_ENDPOINT_URL", "https://all.test:9000/"},
                         {"AWS_REGION", "one"},
                         {"AWS_DEFAULT_REGION", "two"}};
  EXPECT_EQ(Url({"s3://b", "http://flag.test/s3//"}, variables), "http://flag.test/s3/b");
  EXPECT_EQ(Must(Resolve({"s3://b", "", "flag"}, variables)).region, "flag");
  EXPECT_EQ(Url({"s3://b"}, variables), "http://s3.test/b");
  EXPECT_EQ(Must(Resolve({"s3://b"}, variables)).region, "one");
  variables["AWS_ENDPOINT_URL_S3"] = variables["AWS_REGION"] = "";
  EXPECT_EQ(Url({"s3://b"}, variables), "https://all.test:9000/b");
  EXPECT_EQ(Must(Resolve({"s3://b"}, variables)).region, "two");
}

TEST(S3Settings, TakeAPrefixWithAnySlashes) {
  for (const char* path : {"s3://b/x/y", "s3://b/x/y/", "s3://b//x//y//"}) {
    EXPECT_EQ(Must(Resolve({path})).prefix, "x/y/");
  }
  for (const char* path : {"s3://b", "s3://b/"}) EXPECT_EQ(Must(Resolve({path})).prefix, "");
}

TEST(S3Settings, KnowALoopbackEndpoint) {
  for (const char* endpoint : {"http://127.0.0.2:9", "https://localhost", "http://[::1]:9/"}) {
    EXPECT_TRUE(Must(Resolve({"s3://b", endpoint})).loopback) << endpoint;
  }
  EXPECT_FALSE(Must(Resolve({"s3://b", "http://127.0.0.1.test"})).loopback);
}

TEST(S3Settings, TakeKeysThatEndInALineBreak) {
  const s3::Settings settings =
      Must(Resolve({"s3://b"}, {{"AWS_SECRET_ACCESS_KEY", "a\n"}, {"AWS_SESSION_TOKEN", "b\r\n"}}));
  EXPECT_EQ(settings.secret_key, "a");
  EXPECT_EQ(settings.session_token, "b");
}

TEST(S3Settings, NameWhatIsWrongAndRepeatNoSecret) {
  struct Case {
    StoreLocation location;
    Variables variables;
    const char* text;
  };
  for (const Case& bad : std::vector<Case>{
           {{"s3://"}, {}, "\"\" is not a bucket"},
           {{"s3://host:9000/b"}, {}, "a host belongs in --s3-endpoint"},
           {{"s3://id:hush/more@b/x"}, {}, "--store: the URL holds a user or a password"},
           {{"https://id:hush@host/b"}, {}, "starts \"https://\""},
           {{"s3://b/x/../y"}, {}, "cannot have \"..\""},
           {{"s3://b/x\n"}, {}, "cannot have \"x\\n\""},
           {{"s3://b", "minio:9000"}, {}, "--s3-endpoint: \"minio:9000\" is not http://"},
           {{"s3://b", "file:///tmp"}, {}, "is not http://"},
           {{"s3://b", "http://host:99999"}, {}, "is not http://"},
           {{"s3://b", "http://host/?key=hush"}, {}, "has a query"},
           {{"s3://b"}, {{"AWS_ENDPOINT_URL", "http://id:hush@host"}}, "AWS_ENDPOINT_URL: the URL"},
           {{"s3://b"}, {{"AWS_REGION", "x.test/"}}, "AWS_REGION: \"x.test/\" is not a region"},
           {{"s3://b"}, {{"AWS_ACCESS_KEY_ID", ""}}, "AWS_ACCESS_KEY_ID is not set"},
           {{"s3://b"}, {{"AWS_SECRET_ACCESS_KEY", " "}}, "AWS_SECRET_ACCESS_KEY is not set"},
           {{"s3://b"}, {{"AWS_SESSION_TOKEN", "hush\nhush"}}, "AWS_SESSION_TOKEN holds a line"}}) {
    const absl::Status status = Resolve(bad.location, bad.variables).status();
    EXPECT_THAT(status, Fails(reason::kInvalidField, bad.text));
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hush")));
  }
}

TEST(OpenStore, TakesNoUrlForADirectory) {
  for (const char* path : {"gs://b/x", "S3://b/x", "s3:/b/x", "s3a://b", " s3://b", "file:///x"}) {
    EXPECT_THAT(OpenStore({path, "http://127.0.0.1:1"}),
                Fails(reason::kInvalidField, "must be a directory or s3://BUCKET/PREFIX"));
  }
}

}  // namespace
}  // namespace sparsewire
