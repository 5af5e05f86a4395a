#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "server/rpc/call.h"
#include "server/rpc/door.h"
#include "server/rpc/patience.h"
#include "server/rpc/pollers.h"
#include "server/telemetry/metrics.h"

namespace sparsewire {

// What the calls of one RPC share.
struct Method {
  std::string name;
  RpcRoute route;
  Metrics::CallCounter count;
  Door& door;
  Pollers& pollers;
  absl::Duration idle_timeout;
};

// A Call on gRPC's asynchronous API. Its pending steps keep it alive.
class GrpcCall : public Call, public std::enable_shared_from_this<GrpcCall> {
 public:
  using Stream = grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  // Asks gRPC for the next call of a method. It is given where to put the call, and the tag to
  // complete then.
  using Request = absl::FunctionRef<void(grpc::ServerContext*, Stream*, void*)>;

  // `arrived` runs when a call comes, and never if the server shuts down first.
  static void Await(Request request, const Method& method,
                    absl::AnyInvocable<void(const std::shared_ptr<GrpcCall>&)> arrived);

  explicit GrpcCall(const Method& method) : method_(method), patience_(method.idle_timeout) {}

  // Takes the call through the door, and its first message to its handler.
  void Start();

  // Ends the call if its peer has kept it waiting for too long. For any thread.
  void EndIfIdle(absl::Time now);

  absl::Time deadline() const override { return deadline_; }
  bool has_left() const override { return left_; }
  void Read(absl::AnyInvocable<void(std::optional<absl::Cord>)> then) override;
  void Write(absl::Cord message, absl::AnyInvocable<void(bool)> then) override;
  void Reply(absl::Cord message) override;
  void Finish(const absl::Status& status) override;

 private:
  enum class Awaiting : uint8_t { kNothing, kSend, kReceipt, kGivenUp };

  absl::Status Enter();
  absl::Status Handle(const std::optional<absl::Cord>& first);
  absl::string_view Header(const char* name) const;

  Completion* Then(Completion completion);
  void BeginWait(Awaiting what, int64_t bytes);
  bool EndWait(int64_t bytes);  // False if the server has given up meanwhile.

  // The message, and the completion that ends the wait for the peer to take it.
  std::pair<grpc::ByteBuffer, Completion*> Lend(absl::Cord message, Completion then);

  std::string RequestId() const;
  void Record(const absl::Status& status) const;

  const Method& method_;
  grpc::ServerContext context_;
  Stream stream_{&context_};
  grpc::ByteBuffer message_;
  uint64_t number_ = 0;
  absl::Time arrived_;
  absl::Time deadline_;
  std::string peer_;
  int64_t announced_bytes_ = 0;  // Of the first message, until that has come.
  std::atomic<bool> left_ = false;

  std::mutex mutex_;
  Awaiting awaiting_ = Awaiting::kNothing;
  Patience patience_;
};

}  // namespace sparsewire
