// A server that misbehaves on request, and the fixture of the SDK's tests against it.
#pragma once

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "absl/synchronization/notification.h"
#include "client/cpp/client.h"
#include "proto/array_codec.h"
#include "proto/transport.h"
#include "sparsewire/v1/service.grpc.pb.h"
#include "tests/support/matrices.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

// Puts `array` and its payloads in a reply, as a generated server would.
inline void Attach(const Array& array, v1::Array& field, auto& reply) {
  std::vector<Elements> payloads;
  field = EncodeArray(array, payloads);
  for (const Elements& payload : payloads) reply.add_payloads(payload.data(), payload.bytes());
}

inline std::string HeaderOf(const grpc::ServerContext& context, const char* key) {
  const auto found = context.client_metadata().find(key);
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

// Answers every Multiply with y = [1, 2], after `on_multiply` has had its say.
class ScriptedService : public v1::SparsewireService::Service {
 public:
  grpc::Status Info(grpc::ServerContext* context, const v1::InfoRequest*,
                    v1::InfoResponse* reply) override {
    reply->mutable_limits()->set_max_message_bytes(max_message_bytes);
    reply->mutable_limits()->set_max_admitted_bytes(kGiB);
    *reply->mutable_access() = access;
    authorization = HeaderOf(*context, kAuthorizationHeader);
    return authorization == revoked ? grpc::Status(grpc::UNAUTHENTICATED, "") : grpc::Status::OK;
  }

  grpc::Status Multiply(grpc::ServerContext* context, const v1::MultiplyRequest* request,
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
  grpc::Status Put(grpc::ServerContext* context, grpc::ServerReader<v1::PutRequest>* reader,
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

  grpc::Status Get(grpc::ServerContext* context, const v1::GetRequest*,
                   grpc::ServerWriter<v1::GetResponse>* writer) override {
    if (!refuses_gets_late && Refuses(*context)) return kBusy;
    for (const v1::GetResponse& reply : get_replies) writer->Write(reply);
    return refuses_gets_late && Refuses(*context) ? kBusy : grpc::Status::OK;
  }

  // Three pages of one name each.
  grpc::Status List(grpc::ServerContext*, const v1::ListRequest* request,
                    v1::ListResponse* reply) override {
    const std::string name = request->page_token() + "n";
    *reply->add_names() = description.name();
    reply->mutable_names(0)->set_name(name);
    if (name.size() < 3) reply->set_next_page_token(name);
    return grpc::Status::OK;
  }

  grpc::Status Describe(grpc::ServerContext*, const v1::DescribeRequest*,
                        v1::DescribeResponse* reply) override {
    if (!description.has_version()) return {grpc::UNIMPLEMENTED, ""};
    *reply = description;
    return grpc::Status::OK;
  }

  grpc::Status Delete(grpc::ServerContext*, const v1::DeleteRequest* request,
                      v1::DeleteResponse*) override {
    deleted.push_back(request->name());
    return grpc::Status::OK;
  }

  int64_t max_message_bytes = 4096;
  std::function<void(v1::MultiplyResponse&)> on_multiply = [](v1::MultiplyResponse&) {};
  std::vector<v1::GetResponse> get_replies;
  std::vector<v1::MultiplyRequest> requests;
  std::vector<std::string> deleted;
  std::set<std::string> peers;
  std::string uploaded;
  v1::Access access;
  v1::DescribeResponse description;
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

  bool Refuses(grpc::ServerContext& context) {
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

}  // namespace sparsewire
