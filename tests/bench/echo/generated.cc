#include "tests/bench/echo/generated.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "echo.grpc.pb.h"
#include "proto/transport.h"
#include "tests/bench/echo/serve.h"

namespace sparsewire::echo {
namespace {

class Service : public Generated::Service {
  grpc::Status Echo(grpc::ServerContext* /*context*/, const Bytes* request, Bytes* reply) override {
    // The request is gRPC's own, and is not used again. To swap spares the baseline a copy.
    reply->Swap(const_cast<Bytes*>(request));
    return grpc::Status::OK;
  }
};

}  // namespace

absl::Status ServeGenerated(bool tuned) {
  const StopSignals signals;
  Service service;
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  return ServeUntilStopped(builder, tuned, signals, [] {});
}

LoopResult LoadGenerated(const LoadOptions& options, bool tuned) {
  grpc::ChannelArguments arguments;
  if (tuned) {
    for (const auto& [key, value] : kChannelSettings) arguments.SetInt(key, value);
  }
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  Generated::Stub stub(
      grpc::CreateCustomChannel(options.address, grpc::InsecureChannelCredentials(), arguments));
  Bytes request;
  request.set_data(Noise(options.bytes, 0));
  Bytes reply;
  const auto call = [&] {
    reply.Clear();
    grpc::ClientContext context;
    const grpc::Status status = stub.Echo(&context, request, &reply);
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  };

  LoopResult result = {.first_failure = call()};  // It opens the connection.
  const absl::Duration began = SteadyTime();
  while (result.first_failure.ok() && result.elapsed < options.duration) {
    const absl::Duration sent = SteadyTime();
    result.first_failure = call();
    result.latencies.Add(SteadyTime() - sent);
    if (reply.data() != request.data()) {
      result.first_failure.Update(absl::DataLossError("a reply differs from its request"));
    }
    result.elapsed = SteadyTime() - began;
  }
  return result;
}

}  // namespace sparsewire::echo
