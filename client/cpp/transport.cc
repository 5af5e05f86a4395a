#include "client/cpp/transport.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include <mutex>
#include <thread>
#include <utility>

#include "absl/strings/match.h"
#include "core/error.h"
#include "proto/transport.h"

// Everything here runs on completion queues. gRPC's callback API would be shorter, but its idle
// threads sleep for 100 ms at a time.

namespace sparsewire {
namespace {

// gRPC's own pauses grow to two minutes, which would hide a restarted server for as long.
constexpr int kFirstReconnectMs = 100;
constexpr int kLongestReconnectMs = 2'000;

thread_local bool on_reply_thread = false;

bool IsLocal(absl::string_view address) {
  return absl::StartsWith(address, "127.") || absl::StartsWith(address, "localhost:") ||
         absl::StartsWith(address, "[::1]") || absl::StartsWith(address, "unix:");
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  for (const auto& [key, value] : kChannelSettings) arguments.SetInt(key, value);
  arguments.SetMaxReceiveMessageSize(-1);
  // Channels with equal arguments would otherwise share one socket.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectMs);
  if (IsLocal(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

// What gRPC fills in as a call goes on.
struct CallState {
  explicit CallState(absl::Time deadline) { context.set_deadline(absl::ToChronoTime(deadline)); }

  absl::Status Status() const {
    if (status.ok()) return absl::OkStatus();
    absl::Status failure(static_cast<absl::StatusCode>(status.error_code()),
                         status.error_message());
    const auto& trailers = context.GetServerTrailingMetadata();
    const auto reason = trailers.find(kReasonTrailer);
    if (reason == trailers.end()) return failure;
    return WithReason(failure, {reason->second.data(), reason->second.size()});
  }

  absl::StatusOr<absl::Cord> Reply() const {
    RETURN_IF_ERROR(Status());
    if (!reply.Valid()) return Error(reason::kBadReply, "the server ended the call with no reply");
    return ToCord(reply);
  }

  grpc::ClientContext context;
  grpc::ByteBuffer reply;
  grpc::Status status;
};

class UnaryCall {
 public:
  explicit UnaryCall(absl::Time deadline) : state_(deadline) {}

  // `queue` yields `tag` once, when the call has ended.
  void Start(grpc::GenericStub& stub, const std::string& method, absl::Cord request,
             grpc::CompletionQueue& queue, void* tag) {
    reader_ =
        stub.PrepareUnaryCall(&state_.context, method, ToByteBuffer(std::move(request)), &queue);
    reader_->StartCall();
    reader_->Finish(&state_.reply, &state_.status, tag);
  }

  absl::StatusOr<absl::Cord> Reply() const { return state_.Reply(); }

 private:
  CallState state_;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader_;
};

// Does gRPC's work on this thread until the one operation in `queue` ends. True if it succeeded.
bool Await(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  return queue.Next(&tag, &ok) && ok;
}

// A blocking stream. Each step is false once the call has ended, and Finish says why.
class Stream {
 public:
  Stream(grpc::GenericStub& stub, const std::string& method, absl::Time deadline)
      : state_(deadline), stream_(stub.PrepareCall(&state_.context, method, &queue_)) {
    stream_->StartCall(this);
    Await(queue_);
  }

  bool Write(absl::Cord message) {
    stream_->Write(ToByteBuffer(std::move(message)), this);
    return Await(queue_);
  }

  bool EndWrites() {
    stream_->WritesDone(this);
    return Await(queue_);
  }

  std::optional<absl::Cord> Read() {
    stream_->Read(&state_.reply, this);
    return Await(queue_) ? std::optional(ToCord(state_.reply)) : std::nullopt;
  }

  void Cancel() { state_.context.TryCancel(); }

  const CallState& Finish() {
    stream_->Finish(&state_.status, this);
    Await(queue_);
    return state_;
  }

 private:
  grpc::CompletionQueue queue_;
  CallState state_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
};

// What the asynchronous calls of a connection share. Its queue is shut down by the last to let go,
// as each of them may yet send another request.
struct Line {
  explicit Line(const std::string& address) : stub(OpenChannel(address)) {}
  ~Line() {
    if (replies) replies->Shutdown();
  }

  grpc::GenericStub stub;
  std::shared_ptr<grpc::CompletionQueue> replies;
};

// The requests of one asynchronous call. The queue owns it while one is in flight.
struct Exchange {
  Exchange(std::shared_ptr<Line> line, std::string method, absl::Time deadline,
           Transport::Callback done)
      : line(std::move(line)),
        method(std::move(method)),
        deadline(deadline),
        done(std::move(done)) {}

  static void Send(std::unique_ptr<Exchange> owner, absl::Cord request) {
    // The reply may come, and end the exchange, before Start has returned.
    const std::shared_ptr<Line> line = owner->line;
    Exchange* exchange = owner.release();
    exchange->call.emplace(exchange->deadline)
        .Start(line->stub, exchange->method, std::move(request), *line->replies, exchange);
  }

  std::shared_ptr<Line> line;
  std::string method;
  absl::Time deadline;
  Transport::Callback done;
  std::optional<UnaryCall> call;
};

void DeliverReplies(grpc::CompletionQueue& queue) {
  on_reply_thread = true;
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) {
    std::unique_ptr<Exchange> exchange(static_cast<Exchange*>(tag));
    std::optional<absl::Cord> next = exchange->done(exchange->call->Reply());
    if (next) Exchange::Send(std::move(exchange), *std::move(next));
  }
}

}  // namespace

class Transport::Connection {
 public:
  explicit Connection(const std::string& address) : line_(std::make_shared<Line>(address)) {}

  ~Connection() {
    if (!thread_.joinable()) return;
    line_.reset();
    on_reply_thread ? thread_.detach() : thread_.join();
  }

  grpc::GenericStub& stub() { return line_->stub; }

  // For asynchronous calls. It has a queue and a thread from its first use on.
  std::shared_ptr<Line> line() {
    std::call_once(started_, [this] {
      line_->replies = std::make_shared<grpc::CompletionQueue>();
      thread_ = std::thread([queue = line_->replies] { DeliverReplies(*queue); });
    });
    return line_;
  }

 private:
  std::shared_ptr<Line> line_;
  std::once_flag started_;
  std::thread thread_;
};

Transport::Transport(const std::string& address, int connections) {
  for (int i = 0; i < connections; ++i) {
    connections_.push_back(std::make_unique<Connection>(address));
  }
}

Transport::~Transport() = default;

Transport::Connection& Transport::NextConnection() {
  return *connections_[turn_.fetch_add(1, std::memory_order_relaxed) % connections_.size()];
}

absl::StatusOr<absl::Cord> Transport::Call(const std::string& method, absl::Cord request,
                                           absl::Time deadline) {
  grpc::CompletionQueue queue;
  UnaryCall call(deadline);
  call.Start(NextConnection().stub(), method, std::move(request), queue, &call);
  Await(queue);
  return call.Reply();
}

void Transport::CallAsync(const std::string& method, absl::Cord request, absl::Time deadline,
                          Callback done) {
  Exchange::Send(
      std::make_unique<Exchange>(NextConnection().line(), method, deadline, std::move(done)),
      std::move(request));
}

absl::StatusOr<absl::Cord> Transport::Upload(const std::string& method,
                                             absl::FunctionRef<std::optional<absl::Cord>()> next,
                                             absl::Time deadline) {
  Stream stream(NextConnection().stub(), method, deadline);
  std::optional<absl::Cord> message = next();
  while (message && stream.Write(*std::move(message))) message = next();
  stream.EndWrites();
  stream.Read();
  return stream.Finish().Reply();
}

absl::Status Transport::Download(const std::string& method, absl::Cord request,
                                 absl::FunctionRef<absl::Status(const absl::Cord&)> take,
                                 absl::Time deadline) {
  Stream stream(NextConnection().stub(), method, deadline);
  if (stream.Write(std::move(request))) stream.EndWrites();
  while (const std::optional<absl::Cord> message = stream.Read()) {
    if (absl::Status refusal = take(*message); !refusal.ok()) {
      stream.Cancel();
      stream.Finish();
      return refusal;
    }
  }
  return stream.Finish().Status();
}

}  // namespace sparsewire
