#include <openssl/evp.h>

#include <fstream>
#include <stdexcept>

#include "server/access/gatekeeper.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kSecret = "s3cr3t-s3cr3t-s3cr3t";
const std::string kOther = "0ther-0ther-0ther-0ther";

TEST(Tokens, ReadsAFileAsPeopleSaveAndTypeIt) {
  const std::string second = kOther + " ops admin *";
  for (const std::string& text : {
           kSecret + " search write web. ads-\n" + second + "\n",
           "\xef\xbb\xbf" + kSecret + " search write web. ads-\r\n" + second,
           kSecret + " search write web. ads-\r" + second + "\r",
           "# teams\n\n  " + kSecret + "\tsearch  Write web.* ads- web.a  # ours\n" + second,
       }) {
    const Tokens tokens = Must(Tokens::Parse(text));
    const std::shared_ptr<const Grant> search = tokens.Find(kSecret);
    ASSERT_NE(search, nullptr) << text;
    EXPECT_EQ(search->principal, "search");
    EXPECT_EQ(search->role, Role::kWrite);
    EXPECT_THAT(search->prefixes, ElementsAre("ads-", "web."));
    EXPECT_THAT(tokens.Find(kOther)->prefixes, ElementsAre(""));
  }
}

TEST(Tokens, KnowsNothingButAWholeToken) {
  const Tokens tokens = Must(Tokens::Parse(kSecret + " a read *"));
  for (const std::string& near :
       {kSecret + "x", kSecret.substr(1), kSecret + '\0', std::string()}) {
    EXPECT_EQ(tokens.Find(near), nullptr);
  }
}

TEST(Tokens, NamesTheLineAndTheFieldAtFaultButQuotesNothing) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {kSecret + " search read", "line 2: it has 3 of the fields"},
           {kSecret + ",search,read,*", "line 2: it has 1 of the fields"},
           {"search " + kSecret + " read *", "the token, must be 16 to 1024"},
           {kSecret + " \"search\" read *", "the principal"},
           {kOther + "2 search " + kSecret + " *", "must be read, write or admin"},
           {kSecret + " search read web.,ads.", "prefix 1 is neither"},
           {kSecret + " search read ads. web#1", "prefix 2 is neither"},
           {kSecret + " search read web." + kOther + " ops admin *", "two lines joined"},
           {kOther + " search read *", "line 2: its token is also on line 1"},
           {std::string("a\0b\0", 4), "UTF-16"},
       }) {
    const absl::Status status = Tokens::Parse(kOther + " ops admin *\n" + line).status();
    EXPECT_THAT(status, Fails(reason::kInvalidFile, cause));
    EXPECT_THAT(status.ToString(), testing::AllOf(Not(HasSubstr(kSecret)), Not(HasSubstr(kOther))));
  }
}

TEST(Grant, NarrowsAListToTheNamesThatItCovers) {
  const Grant grant = {"search", Role::kRead, {"ads-", "web.a", "web.b"}};
  EXPECT_THAT(Must(grant.Narrow("")), ElementsAre("ads-", "web.a", "web.b"));
  EXPECT_THAT(Must(grant.Narrow("web")), ElementsAre("web.a", "web.b"));
  EXPECT_THAT(Must(grant.Narrow("ads-2")), ElementsAre("ads-2"));
  EXPECT_THAT(grant.Narrow("web.c"), Fails(reason::kNameNotAllowed, "the prefix \"web.c\""));
  EXPECT_OK(grant.CheckCovers("ads-"));
  EXPECT_THAT(grant.CheckCovers("ads"), Fails(reason::kNameNotAllowed, "start with \"ads-\" or"));
}

class Gatekeeping : public ::testing::Test {
 protected:
  void Save(const std::string& text) { std::ofstream(file_) << text; }

  std::string Who(const std::string& token) const {
    const auto grant = gatekeeper_->Identify({"Bearer " + token});
    return grant.ok() ? (*grant)->principal : ReasonOf(grant.status());
  }

  void SetUp() override {
    Save(kSecret + " first read *");
    gatekeeper_ = Must(Gatekeeper::Open(file_));
  }

  const ScratchDirectory directory_;
  const std::filesystem::path file_ = directory_.path() / "tokens";
  std::unique_ptr<Gatekeeper> gatekeeper_;
};

TEST_F(Gatekeeping, TakesOnlyABearerTokenAndNoCertificateInItsPlace) {
  EXPECT_EQ(Must(gatekeeper_->Identify({"bearer  " + kSecret}))->principal, "first");
  for (const std::string& header : {std::string(), kSecret, "Basic " + kSecret}) {
    EXPECT_THAT(gatekeeper_->Identify({header, "certified"}),
                Fails(reason::kInvalidCredentials, "needs a token"));
  }
}

TEST_F(Gatekeeping, TakesUpAChangeOnceItHasStoodStill) {
  Save(kOther + " half-written read w");
  gatekeeper_->Reload();
  Save(kOther + " second read web.");
  gatekeeper_->Reload();
  EXPECT_EQ(Who(kOther), "INVALID_CREDENTIALS");
  gatekeeper_->Reload();
  EXPECT_EQ(Who(kOther), "second");
  EXPECT_EQ(Who(kSecret), "INVALID_CREDENTIALS");
}

TEST_F(Gatekeeping, KeepsItsTokensWhileTheFileIsBadOrGoneAndDropsThemIfItIsEmpty) {
  const auto settle = [this] { gatekeeper_->Reload(), gatekeeper_->Reload(); };
  Save("nonsense");
  settle();
  EXPECT_EQ(Who(kSecret), "first");
  std::filesystem::remove(file_);
  settle();
  EXPECT_EQ(Who(kSecret), "first");
  EXPECT_FALSE(Gatekeeper::Open(file_).ok());
  Save("");
  settle();
  EXPECT_EQ(Who(kSecret), "INVALID_CREDENTIALS");
}

TEST(Gatekeeper, WithoutTokensNamesACallerByItsCertificate) {
  const std::unique_ptr<Gatekeeper> gatekeeper = Must(Gatekeeper::Open({}));
  EXPECT_EQ(Must(gatekeeper->Identify({}))->principal, "");
  EXPECT_EQ(Must(gatekeeper->Identify({.certified = "ranker"}))->principal, "ranker");
}

TEST(TokenDigest, IsNeverMadeUpWhenOpenSslFails) {
  const Tokens tokens = Must(Tokens::Parse("0123456789abcdef ann read *"));
  ASSERT_EQ(EVP_set_default_properties(nullptr, "provider=none"), 1);
  EXPECT_THROW(tokens.Find("another"), std::runtime_error);
  ASSERT_EQ(EVP_set_default_properties(nullptr, ""), 1);
}

}  // namespace
}  // namespace sparsewire
