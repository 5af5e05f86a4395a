// The server as seen through generated stubs, with none of the SDK or the codec between.

#include <google/protobuf/text_format.h>
#include <grpcpp/create_channel.h>

#include "client/cpp/transport.h"
#include "sparsewire/v1/service.grpc.pb.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Stub = v1::SparsewireService::Stub;

// [[1, 2], [0, 3]].
const std::string kListed = R"( array {format: FORMAT_COO shape: [2, 2]
    row_indices {list: [1, 0, 0]} column_indices {list: [1, 1, 0]}
    values {dtype: DTYPE_F64 list: [3, 2, 1]}})";

// One row of two entries, whose values take 8 bytes of payload 0.
const std::string kWithPayload = R"( array {format: FORMAT_CSR shape: [1, 2]
    offsets {list: [0, 2]} column_indices {list: [0, 1]} values {dtype: DTYPE_F32 payload: 0}})";

const std::string kX = "x {array {shape: 2 values {dtype: DTYPE_F64 list: [1, 10]}}}";

template <typename Message>
Message Parse(const std::string& text, const std::vector<std::string>& payloads = {}) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  if constexpr (requires { message.payloads(); }) {
    for (const std::string& payload : payloads) message.add_payloads(payload);
  }
  return message;
}

template <typename T>
std::string Bytes(const std::vector<T>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}

absl::Status WithTrailer(const grpc::Status& status, const grpc::ClientContext& context) {
  absl::Status result(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  for (const auto& [key, value] : context.GetServerTrailingMetadata()) {
    if (key == "sparsewire-reason") result = WithReason(result, {value.data(), value.size()});
  }
  return result;
}

class Stubs : public ServerTest {
 protected:
  Stubs() {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = v1::SparsewireService::NewStub(grpc::CreateCustomChannel(
        server().address(), grpc::InsecureChannelCredentials(), arguments));
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const std::string& text,
                                const std::vector<std::string>& payloads = {}) {
    grpc::ClientContext context;
    Response response;
    RETURN_IF_ERROR(WithTrailer(
        (*stub_.*method)(&context, Parse<Request>(text, payloads), &response), context));
    return response;
  }

  absl::Status Put(const std::vector<v1::PutRequest>& messages) {
    grpc::ClientContext context;
    v1::PutResponse response;
    const auto writer = stub_->Put(&context, &response);
    for (const v1::PutRequest& message : messages) writer->Write(message);
    writer->WritesDone();
    return WithTrailer(writer->Finish(), context);
  }

  static v1::PutRequest Part(const std::string& text,
                             const std::vector<std::string>& payloads = {}) {
    return Parse<v1::PutRequest>(text, payloads);
  }

  absl::StatusOr<std::vector<v1::GetResponse>> Get(const std::string& text) {
    grpc::ClientContext context;
    const auto reader = stub_->Get(&context, Parse<v1::GetRequest>(text));
    std::vector<v1::GetResponse> replies;
    for (v1::GetResponse reply; reader->Read(&reply);) replies.push_back(reply);
    RETURN_IF_ERROR(WithTrailer(reader->Finish(), context));
    return replies;
  }

  // Follows every bad call.
  void TearDown() override {
    const auto reply = Must(Call(&Stub::Multiply, "reply_as_lists: true a {" + kListed + "}" + kX));
    EXPECT_THAT(reply.y().values().list(), ElementsAre(21, 30));
    ServerTest::TearDown();
  }

  std::unique_ptr<Stub> stub_;
};

TEST_F(Stubs, CanDoTheWholeJobInPlainLists) {
  ASSERT_OK(Put({Part("name: 'a'" + kListed)}));
  const v1::MultiplyResponse product = Must(Call(&Stub::Multiply, kX + R"(
      a {name: 'a'} op: OP_TRANSPOSE reply_as_lists: true
      epilogue {beta: 2 c {array {shape: 2 values {dtype: DTYPE_F64 list: [100, 200]}}}})"));
  EXPECT_THAT(product.y().shape(), ElementsAre(2));
  EXPECT_THAT(product.y().values().list(), ElementsAre(201, 432));
  EXPECT_THAT(product.payloads(), IsEmpty());

  const std::vector<v1::GetResponse> got = Must(Get("name: 'a' reply_as_lists: true"));
  ASSERT_EQ(got.size(), 1);
  EXPECT_EQ(got[0].version(), product.info().version());
  EXPECT_THAT(got[0].array().offsets().list(), ElementsAre(0, 2, 3));
  EXPECT_THAT(got[0].array().column_indices().list(), ElementsAre(0, 1, 1));
  EXPECT_THAT(got[0].array().values().list(), ElementsAre(1, 2, 3));
}

TEST_F(Stubs, CanSendAndReceivePayloads) {
  const std::string values = Bytes<float>({2, 3});
  ASSERT_OK(Put({Part("name: 'whole'" + kWithPayload, {values})}));
  ASSERT_OK(Put({Part("name: 'cut' payload_sizes: 8" + kWithPayload),
                 Part("", {values.substr(0, 3)}), Part(""), Part("", {values.substr(3)})}));
  for (const std::string name : {"whole", "cut"}) {
    // The columns of x are [1, 10] and [100, 1000], with a gap after each.
    const v1::MultiplyResponse reply =
        Must(Call(&Stub::Multiply,
                  "a {name: '" + name +
                      "'} x {array {shape: [2, 2] strides: [1, 3] "
                      "values {dtype: DTYPE_F32 payload: 1}}}",
                  {"odd", Bytes<float>({1, 10, -1, 100, 1000, -1})}));
    EXPECT_THAT(reply.y().shape(), ElementsAre(1, 2));
    EXPECT_EQ(reply.payloads().at(reply.y().values().payload()), Bytes<float>({32, 3200}));
    const v1::GetResponse got = Must(Get("name: '" + name + "'")).at(0);
    EXPECT_EQ(got.payloads().at(got.array().values().payload()), values);
  }
}

TEST_F(Stubs, TakeAnAlphaOfZeroAsZero) {
  const auto reply = Must(
      Call(&Stub::Multiply, "reply_as_lists: true epilogue {alpha: 0} a {" + kListed + "}" + kX));
  EXPECT_THAT(reply.y().values().list(), ElementsAre(0, 0));
}

TEST_F(Stubs, CanConvertAndMultiplyComplexNumbersInPlainLists) {
  const auto converted = Must(Call(&Stub::Convert, "source {" + kListed + R"(} reply_as_lists: true
      conversion {format: FORMAT_CSC dtype: DTYPE_C64})"));
  EXPECT_THAT(converted.array().offsets().list(), ElementsAre(0, 1, 3));
  EXPECT_THAT(converted.array().values().list(), ElementsAre(1, 0, 2, 0, 3, 0));
  const auto product = Must(Call(&Stub::Multiply, R"(
      a {array {shape: [1, 1] values {dtype: DTYPE_C64 list: [1, 2]}}} op: OP_ADJOINT
      x {array {shape: 1 values {dtype: DTYPE_C64 list: [3, 0]}}}
      epilogue {alpha: 0 alpha_imag: 1} reply_as_lists: true)"));
  EXPECT_THAT(product.y().values().list(), ElementsAre(6, 3));
}

TEST_F(Stubs, CanConvolveInPlainLists) {
  const auto reply = Must(Call(&Stub::Conv2d, "filter {" + kListed + R"(} reply_as_lists: true
      x {array {shape: [2, 1] values {dtype: DTYPE_F64 list: [1, 10]}}} x_shape: [1, 1, 2, 1]
      geometry {filter_size {height: 1 width: 2}})"));
  EXPECT_THAT(reply.y().values().list(), ElementsAre(21, 30));
  EXPECT_THAT(reply.filter_shape(), ElementsAre(2, 1, 2, 1));
  EXPECT_THAT(reply.y_shape(), ElementsAre(1, 1, 1, 2));
}

TEST_F(Stubs, CanSolveAndRankInPlainLists) {
  const auto solved = Must(Call(&Stub::Solve, "a {" + kListed + R"(} reply_as_lists: true
      b {array {shape: 2 values {dtype: DTYPE_F64 list: [21, 30]}}}
      settings {method: SOLVE_METHOD_BICGSTAB})"));
  EXPECT_THAT(solved.x().values().list(),
              ElementsAre(testing::DoubleNear(1, 1e-6), testing::DoubleNear(10, 1e-6)));
  EXPECT_EQ(solved.convergence().at(0).stop(), v1::STOP_CONVERGED);
  const auto ranked =
      Must(Call(&Stub::PageRank, "a {" + kListed + "} reply_as_lists: true settings {k: 5}"));
  EXPECT_THAT(ranked.ids().values().list(), ElementsAre(1, 0));
}

TEST_F(Stubs, CanSearchInPlainLists) {
  const auto reply = Must(
      Call(&Stub::TopK, "a {" + kListed + "} queries {" + kListed + "} k: 2 reply_as_lists: true"));
  EXPECT_THAT(reply.hits().offsets().list(), ElementsAre(0, 2, 3));
  EXPECT_THAT(reply.hits().column_indices().list(), ElementsAre(1, 0, 1));
  EXPECT_THAT(reply.hits().values().list(), ElementsAre(8, 1, 9));
}

TEST_F(Stubs, AreRefusedUpFrontAReplyThatNoMessageCouldHold) {
  const auto one_entry = [](const std::string& shape) {
    return "array {format: FORMAT_COO shape: " + shape +
           " row_indices {list: 0} column_indices {list: 0} values {dtype: DTYPE_F64 list: 1}}";
  };
  // A broadcast costs one number to send, however much work it asks for.
  const auto times_ones = [&](const std::string& a, const std::string& x) {
    return Call(&Stub::Multiply, "a {" + one_entry(a) + "} x {array {" + x +
                                     " strides: [0, 0] values {dtype: DTYPE_F64 list: 1}}}");
  };
  const auto too_large = Fails(reason::kTooLarge, "reply");
  EXPECT_THAT(times_ones("[16384, 1]", "shape: [1, 16384]"), too_large);
  EXPECT_THAT(times_ones("[2147483647, 1]", "shape: [1, 2147483647]"), too_large);
  EXPECT_THAT(times_ones("[128, 1]", "shape: [1, 128] batch: 16384 batch_stride: 0"), too_large);
  EXPECT_THAT(Call(&Stub::Convert, "conversion {format: FORMAT_DENSE} source {" +
                                       one_entry("[16384, 16384]") + "}"),
              too_large);
}

TEST_F(Stubs, NeverGetAChainsReplyThatIsPastTheStatedLimit) {
  constexpr int kLimit = 65'536;
  constexpr int kSteps = 256;
  const Server small(Flags{{"--max-message-bytes", absl::StrCat(kLimit)}});
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetMaxReceiveMessageSize(kLimit);
  const auto stub = v1::SparsewireService::NewStub(
      grpc::CreateCustomChannel(small.address(), grpc::InsecureChannelCredentials(), arguments));
  const Client client = small.Connect();
  const std::vector<double> one = {1};
  const Matrix a = Must(client.Put("a", {.shape = {1, 1}, .values = Elements::Borrow(one)}));
  std::string steps;
  for (int i = 0; i < kSteps; ++i) steps += "steps {matrix: 'a'}";

  constexpr int64_t kWidest = 5100;
  for (const int64_t width : {kWidest, kWidest + 1, int64_t{8000}}) {
    const auto request = Parse<v1::ChainRequest>(
        absl::StrCat(steps, "x {array {shape: [1, ", width,
                     "] strides: [0, 0] values {dtype: DTYPE_F64 list: 1}}}"));
    grpc::ClientContext context;
    v1::ChainResponse response;
    const absl::Status status = WithTrailer(stub->Chain(&context, request, &response), context);
    EXPECT_EQ(status.ok(), width == kWidest) << status;
    EXPECT_EQ(ReasonOf(status), width == kWidest ? "" : "TOO_LARGE") << status;

    const ProductChain chain = {
        .steps = std::vector(kSteps, ProductChain::Step{a}),
        .x = Array{.shape = {1, width}, .strides = {0, 0}, .values = Elements::Borrow(one)}};
    EXPECT_THAT(Must(client.Chain(chain)).array.shape, ElementsAre(1, width));
  }
}

TEST_F(Stubs, CanPageThroughAListing) {
  for (const std::string name : {"b", "a3", "a1", "a2"}) {
    ASSERT_OK(Put({Part("name: '" + name + "'" + kListed)}));
  }
  const auto named = [](const char* name) { return testing::Property(&v1::NameInfo::name, name); };
  const v1::ListResponse first = Must(Call(&Stub::List, "prefix: 'a' page_size: 2"));
  EXPECT_THAT(first.names(), ElementsAre(named("a1"), named("a2")));
  const v1::ListResponse second = Must(
      Call(&Stub::List, "prefix: 'a' page_size: 2 page_token: '" + first.next_page_token() + "'"));
  EXPECT_THAT(second.names(), ElementsAre(named("a3")));
  EXPECT_EQ(second.next_page_token(), "");
  EXPECT_THAT(Call(&Stub::List, "page_size: -1"), Fails(reason::kInvalidField, "page_size"));
}

TEST_F(Stubs, StoreNothingFromAnUploadOfTheWrongLength) {
  const v1::PutRequest first = Part("name: 'a' payload_sizes: 8" + kWithPayload, {"1234"});
  EXPECT_THAT(Put({first}), Fails(reason::kWrongLength, "ended after 4 bytes"));
  EXPECT_THAT(Put({first, Part("", {"56789"})}), Fails(reason::kWrongLength, "9 bytes"));
  EXPECT_THAT(Put({Part("name: 'a'" + kWithPayload, {"1234567"})}),
              Fails(reason::kWrongLength, "7 bytes"));
  EXPECT_EQ(Put({}).code(), absl::StatusCode::kInvalidArgument);
  EXPECT_THAT(Must(client_.List()), IsEmpty());
}

TEST_F(Stubs, LeaveNothingBehindWhenTheyAbandonAnUpload) {
  const auto admitted = [] { return server().Metric("sparsewire_admitted_bytes"); };
  ASSERT_TRUE(Eventually([&] { return admitted() == 0; }));
  grpc::ClientContext context;
  v1::PutResponse response;
  const auto writer = stub_->Put(&context, &response);
  // All the bytes are there, but the stream is never ended.
  writer->Write(Part("name: 'a' payload_sizes: 8" + kWithPayload, {"12345678"}));
  ASSERT_TRUE(Eventually([&] { return admitted() > 0; }));
  context.TryCancel();
  EXPECT_EQ(writer->Finish().error_code(), grpc::CANCELLED);
  EXPECT_TRUE(Eventually([&] { return admitted() == 0; }));
  EXPECT_THAT(Must(client_.List()), IsEmpty());
}

TEST_F(Stubs, AreToldOfUnknownEnumsAndMissingFields) {
  const std::string a = "a {" + kListed + "}";
  EXPECT_THAT(Call(&Stub::Multiply, a + kX + "op: 99"), Fails(reason::kInvalidField, "op is 99"));
  EXPECT_THAT(Call(&Stub::Multiply, a + "x {array {shape: 2 values {dtype: 99}}}"),
              Fails(reason::kInvalidField, "x.array.values.dtype is 99"));
  EXPECT_THAT(Put({Part("name: 'a' array {format: 99}")}),
              Fails(reason::kInvalidField, "array.format is 99"));
  EXPECT_THAT(
      Call(&Stub::Multiply, a + "x {array {shape: 2 values {dtype: DTYPE_F64 payload: 0}}}"),
      Fails(reason::kInvalidField, "x.array.values.payload is 0"));
  EXPECT_THAT(Call(&Stub::Multiply, kX), Fails(reason::kInvalidField, "a has neither"));
  EXPECT_THAT(Call(&Stub::Multiply, a), Fails(reason::kInvalidField, "x"));
}

TEST_F(Stubs, AreToldOfAFieldOfALaterReleaseAtAnyDepth) {
  const auto with_field = [](google::protobuf::Message& message) {
    message.GetReflection()->MutableUnknownFields(&message)->AddVarint(99, 1);
  };
  v1::PutRequest put = Part("name: 'a'" + kListed);
  with_field(*put.mutable_array()->mutable_values());
  EXPECT_THAT(Put({put}), Fails(reason::kInvalidField, "field 99 of Elements is set"));
  auto chain = Parse<v1::ChainRequest>("steps {matrix: 'a'} steps {matrix: 'a'}" + kX);
  with_field(*chain.mutable_steps(1));
  grpc::ClientContext context;
  v1::ChainResponse response;
  EXPECT_THAT(WithTrailer(stub_->Chain(&context, chain, &response), context),
              Fails(reason::kInvalidField, "field 99 of ChainStep is set"));
}

TEST_F(Stubs, AreToldOfSizesThatOverflow) {
  const auto with_x = [&](const std::string& outline) {
    return Call(
        &Stub::Multiply,
        "a {" + kListed + "} x {array {values {dtype: DTYPE_F64 list: 1} " + outline + "}}");
  };
  EXPECT_THAT(with_x("shape: [4294967296, 4294967296]"),
              Fails(reason::kTooLarge, "x.array.shape[0]"));
  EXPECT_THAT(with_x("shape: [2, 3] strides: [9223372036854775807, 9223372036854775807]"),
              Fails(reason::kWrongLength, "x.array.values has 1"));
  EXPECT_THAT(with_x("shape: 2 strides: -1"),
              Fails(reason::kInvalidShape, "x.array.strides[0] is -1"));
  EXPECT_THAT(Put({Part("name: 'a' payload_sizes: [9223372036854775807, 9223372036854775807, 2]" +
                        kWithPayload)}),
              Fails(reason::kTooLarge, "bytes"));
  EXPECT_THAT(Put({Part("name: 'a' payload_sizes: -8" + kWithPayload)}),
              Fails(reason::kInvalidField, "payload_sizes[0] is -8"));
}

TEST_F(Stubs, GetOurOwnShortErrorForABadNameOnEveryCall) {
  for (const std::string& name : {std::string(20'000, 'n'), std::string("../a"), std::string()}) {
    const std::string field = "name: '" + name + "'";
    for (const absl::Status& status :
         {Put({Part(field + kListed)}), Get(field).status(), Call(&Stub::Describe, field).status(),
          Call(&Stub::Delete, field).status(), Call(&Stub::Promote, field).status(),
          Call(&Stub::Multiply, "a {" + field + "}" + kX).status(),
          Call(&Stub::Multiply, "a {" + kListed + "} x {" + field + "}").status(),
          Call(&Stub::Multiply, "a {" + kListed + "} store_as {" + field + "}" + kX).status(),
          Call(&Stub::Conv2d, "x_shape: [1, 2, 1, 1] filter {" + field + "}" + kX).status(),
          Call(&Stub::Solve, "a {" + kListed + "} b {" + field + "}").status(),
          Call(&Stub::PageRank, "a {" + field + "}").status(),
          Call(&Stub::TopK, "k: 1 a {" + kListed + "} queries {" + field + "}").status(),
          Call(&Stub::Convert, "source {" + field + "}").status(),
          Call(&Stub::Convert, "source {" + kListed + "} store_as {" + field + "}").status()}) {
      EXPECT_THAT(status, Fails(reason::kInvalidName, "name"));
      EXPECT_LT(status.message().size(), 500);
    }
  }
}

// These calls are short enough to write as bytes, which spares generating their stubs.
class RawBytes : public ServerTest {
 protected:
  absl::StatusOr<absl::Cord> Call(const std::string& method, const std::string& request) {
    return transport_.Call(method, absl::Cord(request), absl::InfiniteFuture());
  }

  Transport transport_{Must(Endpoint::Of(server().address(), {})), {}};
};

TEST_F(RawBytes, FindTheStandardHealthServiceServing) {
  EXPECT_EQ(Must(Call("/grpc.health.v1.Health/Check", "")), "\x08\x01");
}

TEST_F(RawBytes, FindTheServiceAndItsMethodsByReflection) {
  const auto ask = [&](const std::string& request) {
    std::optional<absl::Cord> unsent(request);
    return std::string(Must(transport_.Upload(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
        [&](bool /*first*/) { return std::exchange(unsent, std::nullopt); },
        absl::InfiniteFuture())));
  };
  const std::string service = "sparsewire.v1.SparsewireService";
  const std::string list_services = "\x3a\x01*";
  const std::string file_containing_symbol = "\x22\x1f" + service;
  EXPECT_THAT(ask(list_services), HasSubstr(service));
  EXPECT_THAT(ask(file_containing_symbol), HasSubstr(".sparsewire.v1.MultiplyRequest"));
}

TEST_F(RawBytes, AreRefusedIfTheyAreNotProtobufOrCallNoKnownMethod) {
  const std::string service = "/sparsewire.v1.SparsewireService/";
  for (const char* method : {"Put", "Get", "Describe", "List", "Delete", "Promote", "Multiply",
                             "Conv2d", "Solve", "PageRank", "TopK", "Convert", "Compress"}) {
    EXPECT_THAT(Call(service + method, "\x0a\x7f"), Fails(reason::kMalformedMessage, "cut short"))
        << method;
  }
  EXPECT_EQ(Call(service + "Divide", "").status().code(), absl::StatusCode::kUnimplemented);
  EXPECT_OK(Call(service + "Info", ""));
}

}  // namespace
}  // namespace sparsewire
