#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include <atomic>
#include <memory>

#include "server/rpc/call.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// What each tag of the server's completion queues points at. Whoever takes it runs and deletes it.
using Completion = absl::AnyInvocable<void(bool ok)>;

// A Call on gRPC's asynchronous API. Its pending steps keep it alive.
class GrpcCall : public Call, public std::enable_shared_from_this<GrpcCall> {
 public:
  using Stream = grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  // Asks gRPC for the next call of a method. It is given where to put the call and its message, and
  // the tag to complete then.
  using Request = absl::FunctionRef<void(grpc::ServerContext*, grpc::ByteBuffer*, Stream*, void*)>;

  // `arrived` runs when a call comes, and never if the server shuts down first.
  static void Await(Request request, const Metrics::CallCounter& count,
                    absl::AnyInvocable<void(const std::shared_ptr<GrpcCall>&)> arrived);

  explicit GrpcCall(const Metrics::CallCounter& count) : count_(count) {}

  // The message that came with the call, or with the last Read.
  absl::Cord TakeMessage();

  absl::Time deadline() const override { return absl::FromChrono(context_.deadline()); }
  bool has_left() const override { return left_; }
  void Read(absl::AnyInvocable<void(std::optional<absl::Cord>)> then) override;
  void Write(absl::Cord message, absl::AnyInvocable<void(bool)> then) override;
  void Reply(absl::Cord message) override;
  void Finish(const absl::Status& status) override;

 private:
  Completion* Then(Completion completion);

  const Metrics::CallCounter& count_;
  grpc::ServerContext context_;
  Stream stream_{&context_};
  grpc::ByteBuffer message_;
  std::atomic<bool> left_ = false;
};

}  // namespace sparsewire
