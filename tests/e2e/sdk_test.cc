// What the SDK sends, and what it makes of replies that the real server never gives.

#include <atomic>
#include <cmath>
#include <cstring>
#include <set>

#include "absl/synchronization/blocking_counter.h"
#include "client/cpp/best_nodes.h"
#include "client/cpp/views.h"
#include "tests/e2e/scripted_service.h"
#include "tests/support/scratch_directory.h"

namespace sparsewire {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Sdk, NamesAnAddressAtWhichNothingAnswers) {
  const ScratchDirectory directory;
  const std::string address = "unix:" + (directory.path() / "nobody").string();
  const absl::Status status = Client::Connect(address).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kUnavailable);
  EXPECT_THAT(std::string(status.message()), HasSubstr(address));
}

TEST_F(Sdk, ChecksTheLabelsOfAReplyBeforeTheyAreRead) {
  Labels past_the_end = Labels::OfTexts({"a", "b"});
  past_the_end.offsets = Elements::Own(std::vector<int64_t>{0, 1, 1 << 30});
  for (const Labels& labels :
       {past_the_end, Labels::OfTexts({"a", "\xff"}), Labels::OfIntegers({1, 2, 3})}) {
    Array array = DenseOf({{1}, {2}}).array();
    array.row_labels = labels;
    v1::GetResponse reply;
    Attach(array, *reply.mutable_array(), reply);
    service_.get_replies = {reply};
    EXPECT_THAT(Open().Get(), Fails(reason::kBadReply, "labels"));
    EXPECT_THAT(Open().GetLabels(), Fails(reason::kBadReply, "labels"));
  }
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

TEST_F(Sdk, LeavesUnsetWhatOnlyALaterServerKnows) {
  constexpr int kLater = 99;
  v1::DescribeResponse& later = service_.description;
  v1::VersionInfo& version = *later.mutable_version();
  version.add_shape(2);
  version.set_format(static_cast<v1::Format>(kLater));
  version.set_dtype(static_cast<v1::Dtype>(kLater));
  version.set_row_labels(static_cast<v1::LabelKind>(kLater));
  *later.mutable_name()->add_versions() = version;
  later.add_plans()->set_op(static_cast<v1::Op>(kLater));
  later.mutable_structure()->set_symmetry(static_cast<v1::Symmetry>(kLater));
  service_.access.set_role(static_cast<v1::Role>(kLater));

  const Description description = Must(Open().Describe());
  EXPECT_EQ(description.version.format, std::nullopt);
  EXPECT_EQ(description.version.dtype, std::nullopt);
  EXPECT_EQ(description.version.row_labels, std::nullopt);
  EXPECT_EQ(description.version.column_labels, LabelKind::kNone);
  EXPECT_EQ(description.plans.at(0).op, std::nullopt);
  EXPECT_EQ(description.structure.value().symmetry, std::nullopt);
  EXPECT_EQ(Must(Connect().List()).at(0).versions.at(0).rows, 2);
  EXPECT_EQ(Must(Connect().Info()).access.role, std::nullopt);
  EXPECT_THAT(Open().TopK(ByLabel({"a"})), Fails(reason::kBadReply, "a later client"));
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

TEST(CheckDestination, RefusesJustTheLayoutsInWhichTwoElementsShareAPlace) {
  std::vector<double> memory(64);
  for (int64_t code = 0; code < int64_t{5} * 5 * 8 * 8; ++code) {
    const Layout layout = {code % 5, code / 5 % 5, code / 25 % 8, code / 200};
    std::set<int64_t> places;
    for (int64_t i = 0; i < layout.rows; ++i) {
      for (int64_t j = 0; j < layout.columns; ++j) places.insert(layout.Offset(i, j));
    }
    EXPECT_EQ(CheckDestination("y", {memory.data(), layout}).ok(),
              std::ssize(places) == layout.size())
        << layout.rows << " x " << layout.columns << " by " << layout.row_stride << ", "
        << layout.column_stride;
  }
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

TEST(BestNodes, BreakTiesByIdAndRankNanLast) {
  const std::vector<double> all = {NAN, 1, -2, 3, 1, /* The second set: */ 0, NAN, -1, -0.5, 0};
  const BestNodes best = Must(BestNodes::Of({.shape = {2, 5}, .values = Elements::Borrow(all)}, 4));
  EXPECT_THAT(ToDoubles(best.ids.values), ElementsAre(3, 1, 4, 2, 0, 4, 3, 2));
  EXPECT_THAT(ToDoubles(best.scores.values), ElementsAre(3, 1, 1, -2, 0, 0, -0.5, -1));
}

}  // namespace
}  // namespace sparsewire
