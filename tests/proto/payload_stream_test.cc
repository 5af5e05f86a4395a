#include "proto/payload_stream.h"

#include <vector>

#include "proto/wire.h"
#include "sparsewire/v1/catalog.pb.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using Sizes = std::vector<int64_t>;
using testing::ElementsAre;

std::vector<absl::Cord> Shares(std::initializer_list<const char*> texts) {
  return {texts.begin(), texts.end()};
}

TEST(PayloadStream, JoinsWhatWasCutAtEveryMessageSize) {
  const std::vector<Elements> payloads = {Numbers(DType::kF64, {1, 2, 3, 4, 5}),
                                          Numbers(DType::kI64, {}),
                                          Numbers(DType::kI32, {6, 7, 8, 9, 10, 11, 12})};
  for (int64_t message_bytes = 1; message_bytes <= 70; ++message_bytes) {
    PayloadCutter cutter(payloads, message_bytes);
    ASSERT_THAT(cutter.sizes(), ElementsAre(40, 0, 28));
    PayloadJoiner joiner(cutter.sizes());
    while (!cutter.done()) {
      ASSERT_FALSE(joiner.CheckWhole().ok());
      v1::PutRequest header;
      const auto shares = Must(ParseMessage(SerializeMessage(header, cutter.Next()), header));
      // A message may run over to the end of an element.
      ASSERT_LT(shares.at(0).size() + shares.at(2).size(), message_bytes + 8);
      ASSERT_OK(joiner.Append(shares));
    }
    ASSERT_OK(joiner.CheckWhole());
    for (size_t i = 0; i < payloads.size(); ++i) {
      ASSERT_EQ(ToDoubles({payloads[i].dtype(), joiner.payloads()[i]}), ToDoubles(payloads[i]));
    }
  }
}

TEST(PayloadCutter, CopiesNothingAndKeepsWhatIsOwnedOwned) {
  const std::vector<float> numbers = {1, 2, 3, 4};
  for (const Elements& payload : {Elements::Borrow(numbers), Elements::Own(numbers)}) {
    PayloadCutter cutter({payload}, 8);
    EXPECT_EQ(cutter.Next().at(0).data(), payload.data());
    const Elements second = cutter.Next().at(0);
    EXPECT_EQ(second.data(), payload.data() + 8);
    EXPECT_EQ(second.borrowed(), payload.borrowed());
    EXPECT_TRUE(cutter.done());
  }
}

TEST(PayloadJoiner, TakesSharesThatEndInsideAnElementOrLeaveOutLaterPayloads) {
  PayloadJoiner joiner(Sizes{4, 2});
  ASSERT_OK(joiner.Append(Shares({"abc"})));
  ASSERT_OK(joiner.Append(Shares({})));
  ASSERT_OK(joiner.Append(Shares({"d", "ef"})));
  ASSERT_OK(joiner.CheckWhole());
  EXPECT_THAT(joiner.payloads()[0].As<char>(), ElementsAre('a', 'b', 'c', 'd'));
  EXPECT_THAT(joiner.payloads()[1].As<char>(), ElementsAre('e', 'f'));
}

TEST(PayloadJoiner, RefusesMoreOrLessThanWasStated) {
  PayloadJoiner joiner(Sizes{4});
  ASSERT_OK(joiner.Append(Shares({"abc"})));
  EXPECT_THAT(joiner.CheckWhole(), Fails(reason::kWrongLength, "after 3 bytes of payloads[0]"));
  EXPECT_THAT(joiner.Append(Shares({"de"})), Fails(reason::kWrongLength, "has reached 5 bytes"));
  EXPECT_THAT(joiner.Append(Shares({"d", ""})), Fails(reason::kWrongLength, "has 2 elements"));
}

TEST(PayloadJoiner, AddsStatedSizesWithoutOverflow) {
  EXPECT_EQ(Must(PayloadJoiner::TotalOf(Sizes{3, 0, 4})), 7);
  EXPECT_EQ(Must(PayloadJoiner::TotalOf(Sizes{kSaturated, kSaturated, 2})), kSaturated);
  EXPECT_THAT(PayloadJoiner::TotalOf(Sizes{8, -8}),
              Fails(reason::kInvalidField, "payload_sizes[1] is -8"));
  EXPECT_THAT(PayloadJoiner::TotalOf(Sizes(kMostPayloads + 1)),
              Fails(reason::kTooLarge, "65 elements"));
}

TEST(PayloadJoiner, TakesTheFirstSharesForWholeUnlessSizesAreStated) {
  const std::vector<absl::Cord> shares = {absl::Cord("abc"), absl::Cord()};
  EXPECT_THAT(PayloadJoiner::SizesOf({}, shares), ElementsAre(3, 0));
  EXPECT_THAT(PayloadJoiner::SizesOf(Sizes{8, 4}, shares), ElementsAre(8, 4));
}

}  // namespace
}  // namespace sparsewire
