// Who may do what, for every RPC and every name that the service's descriptor has.

#include <google/protobuf/text_format.h>

#include <filesystem>
#include <functional>
#include <set>

#include "absl/strings/str_replace.h"
#include "sparsewire/v1/service.pb.h"
#include "tests/e2e/certificates.h"
#include "tests/e2e/server.h"
#include "tests/serving/peer.h"
#include "tests/serving/tokens_file.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

namespace pb = google::protobuf;
using testing::ElementsAre;
using testing::HasSubstr;

// The principals that may use "ours.", in rising order of role.
const std::vector<std::string> kRanks = {"reader", "writer", "admin"};

struct Sample {
  std::string least;  // The first of kRanks that may send it, if it stores no result.
  std::string
      text;  // Valid. Those of an RPC have between them a name in every field that can hold one.
};

const std::string kEpilogue = R"( epilogue {beta: 1 c {name: 'ours.square'}
    scale_per_row {name: 'ours.vector'} scale_per_column {name: 'ours.vector'}
    bias_per_row {name: 'ours.vector'} bias_per_column {name: 'ours.vector'}} )";
const std::string kStep = " steps {matrix: 'ours.square'" + kEpilogue + "} ";
const std::string kStoreAs = " store_as {name: 'ours.result'} ";
const std::string kX = " x {name: 'ours.square'} ";
const std::string kSource = " source {name: 'ours.square'} ";
const std::string kConv = " filter {name: 'ours.square'} x_shape: [1, 1, 2, 2]" + kX + kStoreAs;

const std::multimap<std::string, Sample> kSamples = {
    {"Put", {"writer", "name: 'ours.result'" + SparseColumn(1)}},
    {"Get", {"reader", "name: 'ours.square'"}},
    {"Describe", {"reader", "name: 'ours.square'"}},
    {"List", {"reader", "prefix: 'ours.square'"}},
    {"Delete", {"admin", "name: 'ours.spare'"}},
    {"Promote", {"writer", "name: 'ours.square@VERSION'"}},
    {"Multiply", {"reader", "a {name: 'ours.square'}" + kX + kEpilogue + kStoreAs}},
    {"Elementwise", {"reader", kX + kEpilogue + kStoreAs}},
    {"Chain", {"reader", kStep + kStep + kX + kStoreAs}},
    {"Conv2d", {"reader", kConv + kEpilogue}},
    {"Conv2d", {"reader", kConv + "kind: CONV_KIND_WGRAD dy {name: 'ours.square'}"}},
    {"TopK",
     {"reader",
      "a {name: 'ours.square'} queries {name: 'ours.square'} k: 1 exclude {name: 'ours.square'} "
      "allow {name: 'ours.vector'}" +
          kStoreAs}},
    {"Solve",
     {"reader",
      "a {name: 'ours.square'} b {name: 'ours.vector'} x0 {name: 'ours.vector'} store_unconverged: "
      "true" +
          kStoreAs}},
    {"PageRank", {"reader", "a {name: 'ours.square'} seeds {name: 'ours.vector'}" + kStoreAs}},
    {"Convert", {"reader", kSource + kStoreAs}},
    {"Compress", {"reader", kSource + "compression {top_n: 1}" + kStoreAs}},
    {"Info", {"reader", ""}},
};

const std::set<std::string> kTextThatIsNoName = {"payloads", "page_token", "texts"};

bool CanHoldAName(const pb::FieldDescriptor& field) {
  if (const pb::Descriptor* type = field.message_type()) {
    for (int i = 0; i < type->field_count(); ++i) {
      if (CanHoldAName(*type->field(i))) return true;
    }
  }
  return field.cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING &&
         !kTextThatIsNoName.contains(field.name());
}

using NameVisitor =
    std::function<void(const std::string& path, pb::Message& owner, const pb::FieldDescriptor*)>;

// Notes in `is_set` each field that could hold a name, and whether any message has set it.
void VisitNames(pb::Message& message, const std::string& path, std::map<std::string, bool>& is_set,
                const NameVisitor& visit) {
  const pb::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const pb::FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (!CanHoldAName(*field)) continue;
    const std::string inner = path + "." + field->name();
    const int count = field->is_repeated() ? reflection.FieldSize(message, field)
                                           : static_cast<int>(reflection.HasField(message, field));
    is_set[inner] |= count > 0;
    for (int item = 0; item < count; ++item) {
      if (field->message_type() == nullptr) {
        visit(inner, message, field);
      } else if (field->is_repeated()) {
        VisitNames(*reflection.MutableRepeatedMessage(&message, field, item),
                   absl::StrCat(inner, "[", item, "]"), is_set, visit);
      } else {
        VisitNames(*reflection.MutableMessage(&message, field), inner, is_set, visit);
      }
    }
  }
}

class Access : public testing::Test {
 protected:
  struct Request {
    std::string rpc;
    std::string least;
    std::unique_ptr<pb::Message> message;
  };

  Access() { Stock("ours."); }

  Peer As(const std::string& principal) const {
    return Peer(server_.address(), TokenOf(principal));
  }
  Client ClientOf(const std::string& principal) const {
    return server_.Connect({.token = TokenOf(principal)});
  }

  void Put(const std::string& name, const std::string& array = SparseColumn(1)) const {
    Must(root_.Ask("Put", "name: '" + name + "'" + array));
  }

  void Stock(const std::string& prefix) const {
    Put(prefix + "square", "array {shape: [2, 2] values {dtype: DTYPE_F64 list: [1, 2, 0, 3]}}");
    Put(prefix + "vector", "array {shape: 2 values {dtype: DTYPE_F64 list: [1, 2]}}");
    Put(prefix + "spare");
    Put(prefix + "result");
  }

  std::string VersionOf(const std::string& name) const {
    return Must(ClientOf("root").List(name)).at(0).current;
  }

  // With each name's generation and versions.
  std::string Everything() const { return Must(root_.Ask("List")); }

  // The samples of each RPC in the descriptor.
  std::vector<Request> Requests() const {
    const pb::ServiceDescriptor& service = *v1::InfoRequest::descriptor()->file()->service(0);
    const std::string version = VersionOf("ours.square");
    std::vector<Request> requests;
    for (int i = 0; i < service.method_count(); ++i) {
      const pb::MethodDescriptor& rpc = *service.method(i);
      if (!kSamples.contains(rpc.name())) throw std::logic_error("kSamples lacks " + rpc.name());
      for (auto [at, end] = kSamples.equal_range(rpc.name()); at != end; ++at) {
        const Sample& sample = at->second;
        std::unique_ptr<pb::Message> message(
            pb::MessageFactory::generated_factory()->GetPrototype(rpc.input_type())->New());
        EXPECT_TRUE(pb::TextFormat::ParseFromString(
            absl::StrReplaceAll(sample.text, {{"VERSION", version}}), message.get()));
        requests.push_back({rpc.name(), sample.least, std::move(message)});
      }
    }
    return requests;
  }

  static absl::StatusOr<std::string> Send(const Peer& peer, const Request& request) {
    return peer.AskInBytes(request.rpc, request.message->SerializeAsString());
  }

  // What the admin of "ours." is told when each name in turn is changed, by the path of its field.
  std::map<std::string, absl::Status> WithEachName(
      const std::function<std::string(const std::string&)>& change) const {
    const Peer admin = As("admin");
    const std::string before = Everything();
    std::map<std::string, absl::Status> answers;
    std::map<std::string, bool> is_set;
    for (const Request& request : Requests()) {
      VisitNames(
          *request.message, request.rpc, is_set, [&](auto& path, pb::Message& owner, auto* field) {
            const std::string own = owner.GetReflection()->GetString(owner, field);
            owner.GetReflection()->SetString(&owner, field, change(own.substr(0, own.find('@'))));
            const absl::Status status = Send(admin, request).status();
            answers[path] = WithRequestId(status, "any");
            owner.GetReflection()->SetString(&owner, field, own);
          });
    }
    for (const auto& [path, set] : is_set) {
      EXPECT_TRUE(set) << "set " << path << " in kSamples, or add it to kTextThatIsNoName";
    }
    EXPECT_EQ(Everything(), before);
    return answers;
  }

  const TokensFile tokens_{{"root admin *", "reader read ours.", "writer write ours.",
                            "admin admin ours.", "scattered read b. d. f. h."}};
  const Server server_{Flags{{"--tokens", tokens_.path()}}};
  const Peer root_ = As("root");
};

std::string Theirs(const std::string& ours) {
  return absl::StrReplaceAll(ours, {{"ours.", "theirs."}});
}

bool TakesAPin(const std::string& path) {
  return path != "Put.name" && path != "Delete.name" && !path.ends_with(".store_as.name");
}

TEST_F(Access, EveryRpcRefusesACallerWithNoTokenOrAnUnknownOne) {
  const std::string before = Everything();
  const std::string known = TokenOf("root");
  for (const std::string& token : {std::string(), TokenOf("stranger"), known + "x",
                                   known.substr(0, known.size() - 1), std::string("root")}) {
    const Peer peer(server_.address(), token);
    for (const Request& request : Requests()) {
      EXPECT_THAT(Send(peer, request), Fails(reason::kInvalidCredentials, "token"))
          << request.rpc << " with " << token;
    }
  }
  EXPECT_EQ(Everything(), before);
}

TEST_F(Access, EveryRpcServesItsLeastRoleAndRefusesThoseBelow) {
  const auto check = [this](const Request& request, const std::string& least) {
    SCOPED_TRACE(request.rpc + " needs " + least);
    const std::string before = Everything();
    for (auto below = kRanks.begin(); *below != least; ++below) {
      EXPECT_THAT(Send(As(*below), request), Fails(reason::kRoleTooLow, *below));
    }
    EXPECT_EQ(Everything(), before);
    EXPECT_OK(Send(As(least), request));
  };
  for (const Request& request : Requests()) {
    pb::Message& message = *request.message;
    if (const pb::FieldDescriptor* store = message.GetDescriptor()->FindFieldByName("store_as")) {
      check(request, "writer");
      message.GetReflection()->ClearField(&message, store);
    }
    check(request, request.least);
  }
}

TEST_F(Access, EveryNameInEveryRequestIsCheckedAlikeWhetherOrNotItExists) {
  const std::string pin = "@" + VersionOf("ours.square");
  const auto pinned = [&](const std::string& ours) { return Theirs(ours) + pin; };
  const auto absent = WithEachName(Theirs);
  const auto absent_pins = WithEachName(pinned);
  ASSERT_TRUE(absent.contains("Chain.steps[1].epilogue.bias_per_column.name"));
  for (const auto& [path, status] : absent) {
    EXPECT_THAT(status, Fails(reason::kNameNotAllowed, "theirs.")) << path;
    EXPECT_THAT(absent_pins.at(path),
                Fails(TakesAPin(path) ? reason::kNameNotAllowed : reason::kInvalidName, "theirs."))
        << path;
  }
  Stock("theirs.");
  EXPECT_EQ(WithEachName(Theirs), absent);
  EXPECT_EQ(WithEachName(pinned), absent_pins);
}

TEST_F(Access, NoPinOnAnAllowedNameReachesTheVersionOfAnother) {
  Put("theirs.square", "array {shape: [2, 2] values {dtype: DTYPE_F64 list: [9, 8, 7, 6]}}");
  const std::string pin = "@" + VersionOf("theirs.square");
  for (const auto& [path, status] : WithEachName([&](auto& ours) { return ours + pin; })) {
    if (path == "List.prefix") continue;  // It is just a prefix that no name has.
    EXPECT_THAT(status,
                Fails(TakesAPin(path) ? reason::kVersionNotFound : reason::kInvalidName, "ours."))
        << path;
  }
}

TEST_F(Access, ListShowsJustTheCoveredNamesWhateverThePage) {
  for (const char* name : {"a.1", "b", "b.1", "b.2", "b.3", "c.1", "e.1", "f.1", "f.2", "g.1"}) {
    Put(name);
  }
  const Peer peer = As("scattered");
  const auto list = [&](const std::string& prefix, int size, std::string token = "") {
    std::vector<std::string> names;
    do {
      v1::ListResponse page;
      const std::string request =
          absl::StrCat("prefix: '", prefix, "' page_size: ", size, " page_token: '", token, "'");
      EXPECT_TRUE(pb::TextFormat::ParseFromString(Must(peer.Ask("List", request)), &page));
      EXPECT_LE(page.names_size(), size);
      for (const v1::NameInfo& each : page.names()) names.push_back(each.name());
      token = page.next_page_token();
      EXPECT_TRUE(token.empty() || token == names.back()) << token;
    } while (!token.empty());
    return names;
  };
  for (const int size : {1, 2, 3, 100}) {
    EXPECT_THAT(list("", size), ElementsAre("b.1", "b.2", "b.3", "f.1", "f.2")) << size;
    EXPECT_THAT(list("b", size), ElementsAre("b.1", "b.2", "b.3")) << size;
    EXPECT_THAT(list("f.2", size), ElementsAre("f.2")) << size;
    EXPECT_THAT(list("", size, "c"), ElementsAre("f.1", "f.2")) << "from a forged token";
  }
}

TEST_F(Access, AWriterDeletesOnlyItsOwnTemporaries) {
  const std::string temporary = "ours.tmp-" + std::string(32, 'f');
  const auto remove = [this](const char* principal, const std::string& name) {
    Put(name);
    return As(principal).Ask("Delete", "name: '" + name + "'");
  };
  EXPECT_OK(remove("writer", temporary));
  EXPECT_THAT(remove("reader", temporary), Fails(reason::kRoleTooLow, ""));
  EXPECT_THAT(remove("writer", temporary + "f"), Fails(reason::kRoleTooLow, "admin"));
  EXPECT_THAT(remove("writer", Theirs(temporary)), Fails(reason::kNameNotAllowed, ""));
}

TEST_F(Access, FollowsTheTokensFileWithoutARestart) {
  const Peer writer = As("writer");
  const Peer reader = As("reader");
  const Peer newcomer = As("newcomer");
  ASSERT_OK(reader.Ask("Info"));
  tokens_.Write({"writer read other.", "newcomer admin *"});
  ASSERT_TRUE(Eventually([&] { return newcomer.Ask("Info").ok(); }));
  EXPECT_THAT(reader.Ask("Info"), Fails(reason::kInvalidCredentials, ""));
  EXPECT_THAT(Must(writer.Ask("Info")),
              HasSubstr(R"(principal: "writer" role: ROLE_READ prefixes: "other." })"));
  EXPECT_THAT(writer.Ask("Get", "name: 'ours.square'"), Fails(reason::kNameNotAllowed, ""));
}

TEST(Tls, FollowsARotatedCertificateAndKeepsOldConnections) {
  const Certificates old;
  const Certificates fresh;
  const Server server(old.WithTls());
  const Client connected = server.Connect({.tls = old.Tls()});
  ASSERT_OK(connected.Info());
  EXPECT_FALSE(Peer(server.address()).Ask("Info").ok()) << "in clear text";

  std::filesystem::rename(fresh.key("server"), old.key("server"));
  std::filesystem::rename(fresh.cert("server"), old.cert("server"));
  const auto is_signed_by = [&](const Certificates& trusted) {
    return Client::Connect(server.address(), {.tls = trusted.Tls()}).ok();
  };
  EXPECT_TRUE(Eventually([&] { return is_signed_by(fresh); }));
  EXPECT_FALSE(is_signed_by(old));
  EXPECT_OK(connected.Info());
}

}  // namespace
}  // namespace sparsewire
