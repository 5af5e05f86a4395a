#include "tests/bench/echo/serve.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <cstdlib>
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

  void Run() {
    for (int i = 0; i < kWaitingCalls; ++i) Accept();
    void* tag = nullptr;
    bool ok = false;
    while (queue_.Next(&tag, &ok)) {
      auto* call = static_cast<Call*>(tag);
      if (!ok || !Advance(*call)) delete call;
    }
  }

 private:
  void Accept() {
    auto* call = new Call;  // Run deletes it.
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
};

}  // namespace

absl::Status ServeRaw(int threads) {
  const StopSignals signals;
  grpc::AsyncGenericService service;
  grpc::ServerBuilder builder;
  builder.RegisterAsyncGenericService(&service);
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues(threads);
  for (auto& queue : queues) queue = builder.AddCompletionQueue();
  std::vector<std::jthread> workers;
  return ServeUntilStopped(builder, /*tuned=*/true, signals, [&] {
    for (const auto& queue : queues) workers.emplace_back(&Worker::Run, Worker(service, *queue));
  });
}

absl::Status ServeUntilStopped(grpc::ServerBuilder& builder, bool tuned, const StopSignals& signals,
                               absl::FunctionRef<void()> started) {
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  builder.SetMaxReceiveMessageSize(-1);
  if (tuned) {
    for (const auto& [key, value] : kChannelSettings) builder.AddChannelArgument(key, value);
    for (const auto& [key, value] : kServerSettings) builder.AddChannelArgument(key, value);
  }
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::UnavailableError("cannot listen on 127.0.0.1");
  started();
  std::cout << "127.0.0.1:" << port << std::endl;
  signals.Await(absl::InfiniteDuration());
  std::quick_exit(EXIT_SUCCESS);
}

}  // namespace sparsewire::echo
