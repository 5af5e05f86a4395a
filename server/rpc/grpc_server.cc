// The server runs on completion queues of its own. gRPC 1.51's callback API adds a hop between
// threads to every call, and its idle threads sleep for 100 ms at a time.
#include "server/rpc/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <deque>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "core/error.h"
#include "core/parallel.h"
#include "proto/transport.h"
#include "server/rpc/grpc_call.h"
#include "server/rpc/unix_socket.h"
#include "sparsewire/v1/service.pb.h"

namespace sparsewire {
namespace {

const google::protobuf::ServiceDescriptor& Descriptor() {
  return *v1::InfoRequest::descriptor()->file()->service(0);
}

absl::Status CheckHandlers(const std::map<std::string, Handler>& handlers) {
  for (int index = 0; index < Descriptor().method_count(); ++index) {
    if (const std::string& rpc = Descriptor().method(index)->name(); !handlers.contains(rpc)) {
      return absl::InternalError(absl::StrCat("service.proto declares the RPC ", rpc,
                                              ", but server/rpc/routes.cc has no route for it"));
    }
  }
  return absl::OkStatus();
}

// Declares the methods as generated code would, but takes every message as raw bytes.
class RawService : public grpc::Service {
 public:
  RawService(const std::map<std::string, Handler>& handlers, Metrics& metrics) {
    for (int index = 0; index < Descriptor().method_count(); ++index) {
      const google::protobuf::MethodDescriptor& method = *Descriptor().method(index);
      const Method& added = methods_.emplace_back(
          Method{absl::StrCat("/", Descriptor().full_name(), "/", method.name()),
                 method.client_streaming(), handlers.at(method.name()),
                 metrics.CounterFor(method.name())});
      using Type = grpc::internal::RpcMethod;
      AddMethod(new grpc::internal::RpcServiceMethod(
          added.path.c_str(), added.streamed ? Type::BIDI_STREAMING : Type::SERVER_STREAMING,
          nullptr));
      MarkMethodRaw(index);
    }
  }

  // Takes calls on `queue` until it is shut down.
  static void Serve(grpc::ServerCompletionQueue* queue) {
    void* tag = nullptr;
    bool ok = false;
    while (queue->Next(&tag, &ok))
      (*std::unique_ptr<Completion>(static_cast<Completion*>(tag)))(ok);
  }

  // Keeps one request for each method open on `queue`, until the server shuts down.
  void AwaitCalls(grpc::ServerCompletionQueue* queue) {
    for (int index = 0; index < std::ssize(methods_); ++index) AwaitCall(index, queue);
  }

 private:
  struct Method {
    std::string path;
    bool streamed;  // Otherwise its one message arrives with the call.
    Handler handler;
    Metrics::CallCounter count;
  };

  void AwaitCall(int index, grpc::ServerCompletionQueue* queue) {
    const Method& method = methods_[index];
    const auto request = [&](grpc::ServerContext* context, grpc::ByteBuffer* message,
                             GrpcCall::Stream* stream, void* tag) {
      if (method.streamed) {
        RequestAsyncBidiStreaming(index, context, stream, queue, queue, tag);
      } else {
        RequestAsyncServerStreaming(index, context, message, stream, queue, queue, tag);
      }
    };
    GrpcCall::Await(request, method.count, [this, index, queue](const auto& call) {
      AwaitCall(index, queue);
      Dispatch(methods_[index], call);
    });
  }

  static void Dispatch(const Method& method, const std::shared_ptr<GrpcCall>& call) {
    if (!method.streamed) return method.handler(call, call->TakeMessage());
    call->Read([&method, call](const std::optional<absl::Cord>& first) {
      if (first) return method.handler(call, *first);
      call->Finish(Error(reason::kMalformedMessage, "the stream ended before its first message"));
    });
  }

  std::deque<Method> methods_;  // gRPC points at the paths, so they must not move.
};

class RunningServer : public GrpcServer {
 public:
  RunningServer(const Options& options, const std::map<std::string, Handler>& handlers,
                Metrics& metrics)
      : drain_time_(options.drain_time), service_(handlers, metrics) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    Configure(builder, options);
    builder.AddListeningPort(options.address, grpc::InsecureServerCredentials(), &port_);
    builder.RegisterService(&service_);
    // These threads copy every request, and leave the other cores to the lanes.
    queues_.resize(std::clamp(ThreadCount() / 2, 2, 16));
    for (auto& queue : queues_) queue = builder.AddCompletionQueue();

    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return;
    server_->GetHealthCheckService()->SetServingStatus(Descriptor().full_name(), true);
    for (const auto& queue : queues_) {
      service_.AwaitCalls(queue.get());
      threads_.emplace_back(&RawService::Serve, queue.get());
    }
  }

  ~RunningServer() override {
    if (server_ != nullptr) {
      server_->GetHealthCheckService()->Shutdown();
      server_->Shutdown(absl::ToChronoTime(absl::Now() + drain_time_));
    }
    for (const auto& queue : queues_) queue->Shutdown();
    threads_.clear();
    server_.reset();
  }

  bool listening() const { return server_ != nullptr; }
  int port() const override { return port_; }

 private:
  static void Configure(grpc::ServerBuilder& builder, const Options& options) {
    for (const auto& [name, value] : kChannelSettings) builder.AddChannelArgument(name, value);
    // Otherwise a second server would bind the same port, and take half of the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(static_cast<int>(options.max_message_bytes));
    // gRPC inflates a message before it checks the size.
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  }

  const absl::Duration drain_time_;
  RawService service_;
  int port_ = 0;
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues_;
  std::unique_ptr<grpc::Server> server_;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const Options& options, const std::map<std::string, Handler>& handlers, Metrics& metrics) {
  gpr_set_log_function(
      [](gpr_log_func_args* log) { spdlog::debug("gRPC: {}", Quoted(log->message)); });
  RETURN_IF_ERROR(CheckHandlers(handlers));
  RETURN_IF_ERROR(CheckUnixSocketIsFree(options.address));
  auto server = std::make_unique<RunningServer>(options, handlers, metrics);
  if (!server->listening()) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ", Quoted(options.address),
                                               ": it is in use, or not an address of this host"));
  }
  return server;
}

}  // namespace sparsewire
