// Users' text: names, and the errors that repeat it.
#include "core/dtype.h"
#include "core/error.h"
#include "core/name.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

TEST(Name, HoldsOnlyLettersDigitsUnderscoresDotsAndDashes) {
  const std::string allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";
  for (int byte = 0; byte < 256; ++byte) {
    const auto character = static_cast<char>(byte);
    EXPECT_EQ(CheckName(std::string{'a', character}).ok(),
              allowed.find(character) != std::string::npos)
        << byte;
  }
}

TEST(Name, DoesNotStartWithADot) {
  for (const char* name : {".", "..", ".web"}) {
    EXPECT_THAT(CheckName(name), Fails(reason::kInvalidName, "not start with a dot"));
  }
}

TEST(Name, HasOneTo128Characters) {
  EXPECT_OK(CheckName("a"));
  EXPECT_OK(CheckName(std::string(128, 'a')));
  EXPECT_THAT(CheckName(""), Fails(reason::kInvalidName, "has 0 characters"));
  EXPECT_THAT(CheckName(std::string(129, 'a')), Fails(reason::kInvalidName, "has 129 characters"));
}

TEST(Reference, FollowsABareName) {
  const Reference reference = Must(Reference::Parse("web"));
  EXPECT_FALSE(reference.pinned());
  EXPECT_EQ(reference.ToString(), "web");
}

TEST(Reference, PinsAShortOrFullVersionInLowerCase) {
  EXPECT_EQ(Must(Reference::Parse("web@0123456789AB")).ToString(), "web@0123456789ab");
  const Reference full = Must(Reference::Parse("web@" + std::string(64, 'f')));
  EXPECT_EQ(full.name, "web");
  EXPECT_EQ(full.version, std::string(64, 'f'));
}

TEST(Reference, SaysWhichHalfIsWrong) {
  EXPECT_THAT(Reference::Parse("@0123456789ab"), Fails(reason::kInvalidName, "name \"\""));
  const std::vector<std::string> versions = {"", std::string(11, 'a'), std::string(65, 'a'),
                                             "0123456789ag", "0123456789ab@0"};
  for (const std::string& version : versions) {
    EXPECT_THAT(Reference::Parse("web@" + version),
                Fails(reason::kInvalidName, "version \"" + version + "\" must be 12 to 64"));
  }
}

TEST(DType, IsFoundByItsNameAndNoOther) {
  for (const DType dtype : kDTypes) EXPECT_EQ(DTypeNamed(NameOf(dtype)), dtype);
  EXPECT_EQ(DTypeNamed("float"), std::nullopt);
}

TEST(Quoted, EscapesWhatCouldEndTheQuoteTheLineOrTheString) {
  EXPECT_EQ(Quoted("web"), R"("web")");
  EXPECT_EQ(Quoted(std::string("\"\\\r\n\x1b[\0", 7)), R"("\"\\\r\n\x1b[\x00")");
}

TEST(Quoted, KeepsUtf8Readable) { EXPECT_EQ(Quoted("données 行列"), "\"données 行列\""); }

TEST(Quoted, EscapesBytesThatAreNotUtf8) {
  EXPECT_EQ(Quoted("caf\xe9"), R"("caf\xe9")");
  EXPECT_EQ(Quoted("\x93NUMPY"), R"("\x93NUMPY")");
  EXPECT_EQ(Quoted("\xc0\xaf"), R"("\xc0\xaf")");
  EXPECT_EQ(Quoted("\xed\xa0\x80"), R"("\xed\xa0\x80")");
}

TEST(Quoted, CutsLongTextAndShowsThatItDid) {
  const std::string longest(200, 'x');
  EXPECT_EQ(Quoted(longest), "\"" + longest + "\"");
  EXPECT_EQ(Quoted(longest + "y"), "\"" + longest + "\"...");
}

TEST(Quoted, NeverCutsInsideACharacter) {
  for (const size_t length : {197, 198, 199}) {
    const std::string start(length, 'x');
    EXPECT_EQ(Quoted(start + "\U0001F600"), "\"" + start + "\"...");
  }
}

TEST(Prefixed, KeepsTheCodeAndTheReason) {
  const absl::Status status = Prefixed("x.", Error(reason::kTooLarge, "shape[", 0, "] is huge"));
  EXPECT_THAT(status, Fails(reason::kTooLarge, ""));
  EXPECT_EQ(status.message(), "x.shape[0] is huge");
}

TEST(Prefixed, InventsNeitherAFailureNorAReason) {
  EXPECT_OK(Prefixed("x.", absl::OkStatus()));
  EXPECT_EQ(Prefixed("x: ", absl::UnavailableError("down")), absl::UnavailableError("x: down"));
}

}  // namespace
}  // namespace sparsewire
