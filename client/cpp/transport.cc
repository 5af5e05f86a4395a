#include "client/cpp/transport.h"

#include <grpcpp/alarm.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include <mutex>
#include <thread>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "client/cpp/backoff.h"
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
  CallState(const grpc::ByteBuffer& first_message, absl::Time deadline) {
    context.set_deadline(absl::ToChronoTime(deadline));
    if (const size_t bytes = first_message.Length(); bytes > kLargestUnannouncedMessage) {
      context.AddMetadata(kRequestBytesHeader, absl::StrCat(bytes));
    }
  }

  absl::string_view Trailer(const char* key) const {
    const auto& trailers = context.GetServerTrailingMetadata();
    const auto found = trailers.find(key);
    if (found == trailers.end()) return {};
    return {found->second.data(), found->second.size()};
  }

  absl::Status Status() const {
    if (status.ok()) return absl::OkStatus();
    absl::Status failure(static_cast<absl::StatusCode>(status.error_code()),
                         status.error_message());
    failure = WithRequestId(WithReason(std::move(failure), Trailer(kReasonTrailer)),
                            Trailer(kRequestIdHeader));
    // In gRPC's protocol, a hint that is negative or no number forbids a retry.
    int64_t pause = 0;
    if (!absl::SimpleAtoi(Trailer(kRetryHintTrailer), &pause) || pause < 0) return failure;
    return WithRetryHint(std::move(failure), absl::Milliseconds(pause));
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
  UnaryCall(const grpc::ByteBuffer& request, absl::Time deadline)
      : request_(request), state_(request, deadline) {}

  // `queue` yields `tag` once, when the call has ended.
  void Start(grpc::GenericStub& stub, const std::string& method, grpc::CompletionQueue& queue,
             void* tag) {
    reader_ = stub.PrepareUnaryCall(&state_.context, method, request_, &queue);
    reader_->StartCall();
    reader_->Finish(&state_.reply, &state_.status, tag);
  }

  absl::StatusOr<absl::Cord> Reply() const { return state_.Reply(); }

 private:
  const grpc::ByteBuffer& request_;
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
  // Does not yet write `first_message`.
  Stream(grpc::GenericStub& stub, const std::string& method, const grpc::ByteBuffer& first_message,
         absl::Time deadline)
      : state_(first_message, deadline),
        stream_(stub.PrepareCall(&state_.context, method, &queue_)) {
    stream_->StartCall(this);
    Await(queue_);
  }

  bool Write(const grpc::ByteBuffer& message) {
    stream_->Write(message, this);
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

// The requests of one asynchronous call. The queue owns it while one is in flight or paused.
class Exchange {
 public:
  Exchange(std::shared_ptr<Line> line, std::string method, absl::Time deadline,
           absl::Time last_retry, Transport::Callback done)
      : line_(std::move(line)),
        method_(std::move(method)),
        deadline_(deadline),
        last_retry_(last_retry),
        done_(std::move(done)) {}

  void Send(absl::Cord request) {
    request_ = ToByteBuffer(std::move(request));
    backoff_ = Backoff(last_retry_);
    Attempt();
  }

  // Takes the next step once the queue has yielded this. False if there is none.
  bool Resume() {
    if (!call_) {
      Attempt();
      return true;
    }
    absl::StatusOr<absl::Cord> reply = call_->Reply();
    call_.reset();
    if (const auto next =
            reply.ok() ? std::nullopt : backoff_.NextAttempt(reply.status(), absl::Now())) {
      pause_.emplace().Set(line_->replies.get(), absl::ToChronoTime(*next), this);
      return true;
    }
    std::optional<absl::Cord> request = done_(std::move(reply));
    if (request) Send(*std::move(request));
    return request.has_value();
  }

 private:
  void Attempt() {
    // The reply may come, and end the exchange, before Start has returned.
    const std::shared_ptr<Line> line = line_;
    call_.emplace(request_, deadline_).Start(line->stub, method_, *line->replies, this);
  }

  const std::shared_ptr<Line> line_;
  const std::string method_;
  const absl::Time deadline_;
  const absl::Time last_retry_;
  Transport::Callback done_;
  grpc::ByteBuffer request_;
  Backoff backoff_{last_retry_};
  std::optional<UnaryCall> call_;  // Unset during a pause.
  std::optional<grpc::Alarm> pause_;
};

void DeliverReplies(grpc::CompletionQueue& queue) {
  on_reply_thread = true;
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) {
    auto* exchange = static_cast<Exchange*>(tag);
    if (!exchange->Resume()) delete exchange;
  }
}

// Sleeps until the next attempt is due. False if there is to be none.
bool AwaitRetry(Backoff& backoff, const absl::Status& outcome) {
  if (outcome.ok()) return false;
  const absl::Time now = absl::Now();
  const std::optional<absl::Time> next = backoff.NextAttempt(outcome, now);
  if (next) absl::SleepFor(*next - now);
  return next.has_value();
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

Transport::Transport(const std::string& address, const ClientOptions& options)
    : retry_overload_(options.retry_overload) {
  for (int i = 0; i < options.connections; ++i) {
    connections_.push_back(std::make_unique<Connection>(address));
  }
}

Transport::~Transport() = default;

Transport::Connection& Transport::NextConnection() {
  return *connections_[turn_.fetch_add(1, std::memory_order_relaxed) % connections_.size()];
}

absl::Time Transport::LastRetry(absl::Time deadline) const {
  return retry_overload_ ? deadline : absl::InfinitePast();
}

absl::StatusOr<absl::Cord> Transport::Call(const std::string& method, absl::Cord request,
                                           absl::Time deadline) {
  const grpc::ByteBuffer message = ToByteBuffer(std::move(request));
  grpc::CompletionQueue queue;
  for (Backoff backoff(LastRetry(deadline));;) {
    UnaryCall call(message, deadline);
    call.Start(NextConnection().stub(), method, queue, &call);
    Await(queue);
    absl::StatusOr<absl::Cord> reply = call.Reply();
    if (!AwaitRetry(backoff, reply.status())) return reply;
  }
}

void Transport::CallAsync(const std::string& method, absl::Cord request, absl::Time deadline,
                          Callback done) {
  auto* exchange =
      new Exchange(NextConnection().line(), method, deadline, LastRetry(deadline), std::move(done));
  exchange->Send(std::move(request));
}

absl::StatusOr<absl::Cord> Transport::Upload(
    const std::string& method, absl::FunctionRef<std::optional<absl::Cord>(bool first)> next,
    absl::Time deadline) {
  for (Backoff backoff(LastRetry(deadline));;) {
    grpc::ByteBuffer message = ToByteBuffer(next(true).value());
    Stream stream(NextConnection().stub(), method, message, deadline);
    while (stream.Write(message)) {
      std::optional<absl::Cord> more = next(false);
      if (!more) break;
      message = ToByteBuffer(*std::move(more));
    }
    stream.EndWrites();
    stream.Read();
    absl::StatusOr<absl::Cord> reply = stream.Finish().Reply();
    if (!AwaitRetry(backoff, reply.status())) return reply;
  }
}

absl::Status Transport::Download(const std::string& method, absl::Cord request,
                                 absl::FunctionRef<absl::Status(const absl::Cord&)> take,
                                 absl::Time deadline) {
  const grpc::ByteBuffer message = ToByteBuffer(std::move(request));
  for (Backoff backoff(LastRetry(deadline));;) {
    Stream stream(NextConnection().stub(), method, message, deadline);
    if (stream.Write(message)) stream.EndWrites();
    bool begun = false;
    while (const std::optional<absl::Cord> reply = stream.Read()) {
      begun = true;
      if (absl::Status refusal = take(*reply); !refusal.ok()) {
        stream.Cancel();
        stream.Finish();
        return refusal;
      }
    }
    // `take` cannot start over.
    absl::Status status = stream.Finish().Status();
    if (begun || !AwaitRetry(backoff, status)) return status;
  }
}

}  // namespace sparsewire
