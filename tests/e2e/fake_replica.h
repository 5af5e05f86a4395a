// A server that fails as a test tells it to, and notes the calls that it gets.
#pragma once

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/transport.h"
#include "sparsewire/v1/service.grpc.pb.h"
#include "tests/support/matrices.h"

namespace sparsewire {

// Every array that it gives is [1, 2], and every version is kVersion.
class FakeReplica : public v1::SparsewireService::Service {
 public:
  static constexpr const char* kVersion = "0123456789ab";

  explicit FakeReplica(const std::string& host = "127.0.0.1", int port = 0)
      : server_(grpc::ServerBuilder()
                    .AddListeningPort(absl::StrCat(host, ":", port),
                                      grpc::InsecureServerCredentials(), &port_)
                    .RegisterService(this)
                    .BuildAndStart()),
        address_(absl::StrCat(host, ":", port_)) {}

  ~FakeReplica() override {
    Freeze(false);
    server_->Shutdown();
  }

  const std::string& address() const { return address_; }
  int port() const { return port_; }
  int infos() const { return infos_; }

  // The outcomes of the next calls but Info. A Get fails after its first message.
  void FailNext(const absl::Status& failure, int times = 1) {
    const std::scoped_lock lock(mutex_);
    script_.insert(script_.end(), times, failure);
  }

  // The outcome of every call from now on.
  void FailAll(absl::Status failure) {
    const std::scoped_lock lock(mutex_);
    standing_ = std::move(failure);
  }

  // Holds every call but those that it refuses as NOT_SERVING.
  void Freeze(bool frozen) {
    const std::scoped_lock lock(mutex_);
    frozen_ = frozen;
    thawed_.notify_all();
  }

  // "METHOD HEADER" for each call but Info since this was last asked, with any routing header.
  std::vector<std::string> TakeCalls() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(calls_, {});
  }

 private:
  using Context = grpc::ServerContext;

  grpc::Status Outcome(std::string call, Context& context) {
    std::unique_lock lock(mutex_);
    absl::Status outcome = standing_;
    if (call != "Info") {
      const auto [first, last] = context.client_metadata().equal_range(kMatrixHeader);
      if (first != last) call.append(" ").append(first->second.data(), first->second.size());
      calls_.push_back(call);
      if (!script_.empty()) {
        outcome = script_.front();
        script_.pop_front();
      }
    }
    thawed_.wait(lock, [&] { return !frozen_ || ReasonOf(outcome) == reason::kNotServing.name; });
    if (!ReasonOf(outcome).empty()) context.AddTrailingMetadata(kReasonTrailer, ReasonOf(outcome));
    if (const auto hint = RetryHintOf(outcome)) {
      context.AddTrailingMetadata(kRetryHintTrailer, absl::StrCat(ToInt64Milliseconds(*hint)));
    }
    return ToGrpcStatus(outcome);
  }

  static void Attach(v1::Array& field, auto& reply) {
    std::vector<Elements> payloads;
    field = EncodeArray(DenseOf({{1}, {2}}).array(), payloads);
    reply.add_payloads(payloads[0].data(), payloads[0].bytes());
  }

  grpc::Status Compute(const char* method, Context& context, auto& reply) {
    Attach(*reply.mutable_y(), reply);
    reply.mutable_stored()->mutable_version()->set_version(kVersion);
    return Outcome(method, context);
  }

  grpc::Status Info(Context* context, const v1::InfoRequest* /*request*/,
                    v1::InfoResponse* reply) override {
    reply->mutable_limits()->set_max_message_bytes(kMiB);
    reply->mutable_limits()->set_max_admitted_bytes(kGiB);
    ++infos_;
    return Outcome("Info", *context);
  }

  grpc::Status Multiply(Context* context, const v1::MultiplyRequest* /*request*/,
                        v1::MultiplyResponse* reply) override {
    return Compute("Multiply", *context, *reply);
  }

  grpc::Status Chain(Context* context, const v1::ChainRequest* /*request*/,
                     v1::ChainResponse* reply) override {
    return Compute("Chain", *context, *reply);
  }

  grpc::Status Elementwise(Context* context, const v1::ElementwiseRequest* /*request*/,
                           v1::ElementwiseResponse* reply) override {
    return Compute("Elementwise", *context, *reply);
  }

  grpc::Status Conv2d(Context* context, const v1::Conv2dRequest* /*request*/,
                      v1::Conv2dResponse* reply) override {
    for (const int64_t extent : {1, 1, 1, 1}) reply->add_filter_shape(extent);
    for (const int64_t extent : {1, 2, 1, 1}) reply->add_y_shape(extent);
    return Compute("Conv2d", *context, *reply);
  }

  grpc::Status Iterate(const char* method, Context& context, v1::Array& result, auto& reply) {
    Attach(result, reply);
    reply.add_convergence()->set_stop(v1::STOP_CONVERGED);
    reply.mutable_stored()->mutable_version()->set_version(kVersion);
    return Outcome(method, context);
  }

  grpc::Status Solve(Context* context, const v1::SolveRequest* /*request*/,
                     v1::SolveResponse* reply) override {
    return Iterate("Solve", *context, *reply->mutable_x(), *reply);
  }

  // It gives two rows of scores, but without seeds it tells how only one of them ended.
  grpc::Status PageRank(Context* context, const v1::PageRankRequest* request,
                        v1::PageRankResponse* reply) override {
    if (request->has_seeds()) reply->add_convergence()->set_stop(v1::STOP_CONVERGED);
    return Iterate("PageRank", *context, *reply->mutable_scores(), *reply);
  }

  // It gives two rows of hits, however many queries there are.
  grpc::Status TopK(Context* context, const v1::TopKRequest* /*request*/,
                    v1::TopKResponse* reply) override {
    std::vector<Elements> payloads;
    *reply->mutable_hits() = EncodeArray(Sparse({{1}, {2}}).array(), payloads);
    for (const Elements& payload : payloads) reply->add_payloads(payload.data(), payload.bytes());
    reply->mutable_stored()->mutable_version()->set_version(kVersion);
    return Outcome("TopK", *context);
  }

  grpc::Status Convert(Context* context, const v1::ConvertRequest* /*request*/,
                       v1::ConvertResponse* reply) override {
    reply->mutable_stored()->mutable_version()->set_version(kVersion);
    return Outcome("Convert", *context);
  }

  grpc::Status Compress(Context* context, const v1::CompressRequest* /*request*/,
                        v1::CompressResponse* reply) override {
    reply->mutable_stored()->mutable_version()->set_version(kVersion);
    return Outcome("Compress", *context);
  }

  grpc::Status Put(Context* context, grpc::ServerReader<v1::PutRequest>* /*reader*/,
                   v1::PutResponse* reply) override {
    reply->mutable_version()->set_version(kVersion);
    return Outcome("Put", *context);
  }

  // It is noted with what it asks for.
  grpc::Status Get(Context* context, const v1::GetRequest* request,
                   grpc::ServerWriter<v1::GetResponse>* writer) override {
    v1::GetResponse reply;
    reply.set_version(kVersion);
    Attach(*reply.mutable_array(), reply);
    writer->Write(reply);
    return Outcome(absl::StrCat("Get(", request->name(), ")"), *context);
  }

  grpc::Status Describe(Context* context, const v1::DescribeRequest* /*request*/,
                        v1::DescribeResponse* /*reply*/) override {
    return Outcome("Describe", *context);
  }

  grpc::Status List(Context* context, const v1::ListRequest* /*request*/,
                    v1::ListResponse* /*reply*/) override {
    return Outcome("List", *context);
  }

  grpc::Status Promote(Context* context, const v1::PromoteRequest* /*request*/,
                       v1::PromoteResponse* /*reply*/) override {
    return Outcome("Promote", *context);
  }

  grpc::Status Delete(Context* context, const v1::DeleteRequest* /*request*/,
                      v1::DeleteResponse* /*reply*/) override {
    return Outcome("Delete", *context);
  }

  std::mutex mutex_;
  std::condition_variable thawed_;
  bool frozen_ = false;
  absl::Status standing_;
  std::deque<absl::Status> script_;
  std::vector<std::string> calls_;

  std::atomic<int> infos_ = 0;
  int port_ = 0;
  const std::unique_ptr<grpc::Server> server_;
  const std::string address_;
};

}  // namespace sparsewire
