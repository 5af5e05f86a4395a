#include "tests/bench/echo/serve.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <csignal>
#include <iostream>
#include <memory>
#include <thread>
#include <vector>

#include "proto/transport.h"

namespace sparsewire::echo {
namespace {

// Enough that a burst of calls never waits for a thread to ask for the next one.
constexpr int kWaitingCalls = 64;

struct Call {
  enum class Step { kAccept, kRead, kReply };

  Step step = Step::kAccept;  // The one that is under way.
  grpc::GenericServerContext context;
  grpc::GenericServerAsyncReaderWriter stream{&context};
  grpc::ByteBuffer message;
};

// The calls of one completion queue.
class Worker {
 public:
  Worker(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue)
      : service_(service), queue_(queue) {}

  // Returns when the server is shutting down and the last call has ended.
  void Run() {
    for (int i = 0; i < kWaitingCalls; ++i) Accept();
    void* tag = nullptr;
    bool ok = false;
    while (calls_ > 0 && queue_.Next(&tag, &ok)) {
      auto* call = static_cast<Call*>(tag);
      if (ok && Advance(*call)) continue;
      delete call;
      --calls_;
    }
  }

 private:
  void Accept() {
    auto* call = new Call;  // Run deletes it.
    ++calls_;
    service_.RequestCall(&call->context, &call->stream, &queue_, &queue_, call);
  }

  // Starts the call's next step, if it has one.
  bool Advance(Call& call) {
    if (call.step == Call::Step::kAccept) {
      Accept();
      call.step = Call::Step::kRead;
      call.stream.Read(&call.message, &call);
      return true;
    }
    if (call.step == Call::Step::kRead) {
      call.step = Call::Step::kReply;
      call.stream.WriteAndFinish(call.message, {}, grpc::Status::OK, &call);
      return true;
    }
    return false;
  }

  grpc::AsyncGenericService& service_;
  grpc::ServerCompletionQueue& queue_;
  int calls_ = 0;
};

// Threads inherit this, so it comes before the first of them.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace

absl::Status Serve(int threads) {
  const sigset_t stop_signals = BlockStopSignals();
  grpc::AsyncGenericService service;
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  for (const auto& [key, value] : kChannelSettings) builder.AddChannelArgument(key, value);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(-1);
  builder.RegisterAsyncGenericService(&service);
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues(threads);
  for (auto& queue : queues) queue = builder.AddCompletionQueue();
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::UnavailableError("cannot listen on 127.0.0.1");

  std::vector<std::jthread> workers;
  for (const auto& queue : queues) workers.emplace_back(&Worker::Run, Worker(service, *queue));
  std::cout << "127.0.0.1:" << port << std::endl;
  int signal = 0;
  sigwait(&stop_signals, &signal);
  server->Shutdown(std::chrono::system_clock::now());
  return absl::OkStatus();
}

}  // namespace sparsewire::echo
