// The server runs on a completion queue of its own. gRPC 1.51's callback API adds a hop between
// threads to every call, and its idle threads sleep for 100 ms at a time.
#include "server/rpc/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <climits>
#include <deque>
#include <mutex>
#include <vector>

#include "absl/time/clock.h"
#include "core/error.h"
#include "core/parallel.h"
#include "proto/transport.h"
#include "server/rpc/grpc_call.h"
#include "server/rpc/health.h"
#include "server/rpc/listener.h"
#include "sparsewire/v1/service.pb.h"

namespace sparsewire {
namespace {

const google::protobuf::ServiceDescriptor& Descriptor() {
  return *v1::InfoRequest::descriptor()->file()->service(0);
}

absl::Status CheckRoutes(const std::map<std::string, RpcRoute>& routes) {
  for (int index = 0; index < Descriptor().method_count(); ++index) {
    if (const std::string& rpc = Descriptor().method(index)->name(); !routes.contains(rpc)) {
      return absl::InternalError(absl::StrCat("service.proto declares the RPC ", rpc,
                                              ", but server/rpc/routes.cc has no route for it"));
    }
  }
  return absl::OkStatus();
}

// gRPC reads the files again as they change, for the connections that come after.
std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const TlsFiles& tls) {
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  constexpr int kSecondsBetweenReads = 1;
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          tls.key, tls.certificate, tls.client_ca, kSecondsBetweenReads));
  options.watch_identity_key_cert_pairs();
  if (!tls.client_ca.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

// Reflection is a plug-in, which adds itself to every builder.
class WithoutPlugins : public grpc::ServerBuilderOption {
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* all) override {
    all->clear();
  }
};

void Configure(grpc::ServerBuilder& builder, const GrpcServer::Options& options) {
  if (!options.reflection) builder.SetOption(std::make_unique<WithoutPlugins>());
  for (const auto& [name, value] : kChannelSettings) builder.AddChannelArgument(name, value);
  for (const auto& [name, value] : kServerSettings) builder.AddChannelArgument(name, value);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                             static_cast<int>(options.max_streams));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                             static_cast<int>(std::min<int64_t>(
                                 absl::ToInt64Milliseconds(options.max_connection_age), INT_MAX)));
  // gRPC checks a message's size only once it holds all of it, and its refusal looks like overload,
  // so the door makes that check. This one keeps from reflection a request whose reply, which
  // repeats it twice, would pass 2 GiB and end the process.
  builder.SetMaxReceiveMessageSize(GrpcServer::kLargestMessage);
  constexpr int kHandshakeMs = 20'000;
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeMs);
  // Each stream of reflection takes a thread.
  constexpr int kMostThreads = 64;
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(options.buffer_bytes).SetMaxThreads(kMostThreads));
  // A few bytes could inflate to any size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
}

// Declares the methods as generated code would, but each as a stream of raw bytes both ways. A call
// then arrives before its message, and one that is refused is never read.
class RawService : public grpc::Service {
 public:
  void Add(std::string path, Method method) {
    paths_.push_back(std::move(path));
    AddMethod(new grpc::internal::RpcServiceMethod(
        paths_.back().c_str(), grpc::internal::RpcMethod::BIDI_STREAMING, nullptr));
    MarkMethodRaw(static_cast<int>(methods_.size()));
    methods_.push_back(std::move(method));
  }

  // Keeps one more request for each method open on `queue`, until the server shuts down.
  void AwaitCalls(grpc::ServerCompletionQueue* queue) {
    for (int index = 0; index < std::ssize(methods_); ++index) AwaitCall(index, queue);
  }

  void Patrol(absl::Time now) {
    std::unique_lock lock(mutex_);
    std::erase_if(calls_, [](const std::weak_ptr<GrpcCall>& call) { return call.expired(); });
    const std::vector<std::weak_ptr<GrpcCall>> calls = calls_;
    lock.unlock();
    for (const std::weak_ptr<GrpcCall>& each : calls) {
      if (const std::shared_ptr<GrpcCall> call = each.lock()) call->EndIfIdle(now);
    }
  }

 private:
  void AwaitCall(int index, grpc::ServerCompletionQueue* queue) {
    const auto request = [&](grpc::ServerContext* context, GrpcCall::Stream* stream, void* tag) {
      RequestAsyncBidiStreaming(index, context, stream, queue, queue, tag);
    };
    GrpcCall::Await(request, methods_[index], [this, index, queue](const auto& call) {
      call->Start();
      AwaitCall(index, queue);
      const std::lock_guard lock(mutex_);
      calls_.push_back(call);
    });
  }

  // Calls and gRPC point at these, so they must not move.
  std::deque<Method> methods_;
  std::deque<std::string> paths_;

  std::mutex mutex_;
  std::vector<std::weak_ptr<GrpcCall>> calls_;
};

class RunningServer : public GrpcServer {
 public:
  RunningServer(const Options& options, const std::map<std::string, RpcRoute>& routes, Door& door,
                Metrics& metrics, grpc::ServerBuilder& builder, std::unique_ptr<Listener> listener)
      : listener_(std::move(listener)),
        queue_(builder.AddCompletionQueue()),
        pollers_(*queue_, PollerCount(), options.busy_wait) {
    for (const auto& [path, route] : health_.Routes()) {
      service_.Add(path,
                   {path, route, [](absl::StatusCode) {}, door, pollers_, options.idle_timeout});
    }
    // Reflection lists only the service of the last method.
    for (const auto& [rpc, route] : routes) {
      service_.Add(absl::StrCat("/", Descriptor().full_name(), "/", rpc),
                   {rpc, route, metrics.CounterFor(rpc), door, pollers_, options.idle_timeout});
    }
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        CredentialsOf(options.tls));
    builder.RegisterService(&service_);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return;
    for (int i = 0; i < PollerCount(); ++i) service_.AwaitCalls(queue_.get());
    listener_->Start([this](int descriptor) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
      connection.fd = descriptor;
      acceptor_->HandleNewConnection(&connection);
    });
  }

  ~RunningServer() override {
    StopListening();
    if (server_ != nullptr) server_->Shutdown(absl::ToChronoTime(absl::Now()));
    queue_->Shutdown();
  }

  bool started() const { return server_ != nullptr; }
  int port() const override { return listener_->port(); }
  void StopListening() final { listener_->Stop(); }
  void SetServing(bool serving) override { health_.SetServing(serving); }

  void Patrol(absl::Time now) override {
    service_.Patrol(now);
    health_.Patrol();
    pollers_.Patrol();
  }

 private:
  // They copy most requests, and leave the other cores to the lanes.
  static int PollerCount() { return std::clamp(ThreadCount() / 2, 2, 16); }

  Health health_{Descriptor().full_name()};
  RawService service_;
  const std::unique_ptr<Listener> listener_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;
  Pollers pollers_;
};

// Its traces are left out, since they show headers and so tokens.
void LogForGrpc(gpr_log_func_args* entry) {
  if (entry->severity == GPR_LOG_SEVERITY_ERROR) spdlog::debug("gRPC: {}", Quoted(entry->message));
}

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const Options& options, const std::map<std::string, RpcRoute>& routes, Door& door,
    Metrics& metrics) {
  gpr_set_log_function(LogForGrpc);
  // Any caller could make it write about a message that does not parse.
  google::protobuf::SetLogHandler(nullptr);
  RETURN_IF_ERROR(CheckRoutes(routes));
  ASSIGN_OR_RETURN(auto listener, Listener::Open(options.address, options.max_connections));
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder, options);
  auto server =
      std::make_unique<RunningServer>(options, routes, door, metrics, builder, std::move(listener));
  if (!server->started())
    return absl::InternalError("gRPC did not start; --log-level debug says why");
  return server;
}

}  // namespace sparsewire
