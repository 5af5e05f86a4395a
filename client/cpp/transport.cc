#include "client/cpp/transport.h"

#include <grpcpp/alarm.h>

#include <mutex>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "client/cpp/attempts.h"
#include "client/cpp/backoff.h"
#include "proto/transport.h"

namespace sparsewire {
namespace {

thread_local bool on_reply_thread = false;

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
    Start();
  }

  // Takes the next step once the queue has yielded this. False if there is none.
  bool Resume() {
    if (!attempt_) {
      Start();
      return true;
    }
    absl::StatusOr<absl::Cord> reply = attempt_->Reply();
    attempt_.reset();
    if (const auto next =
            reply.ok() ? std::nullopt : backoff_.NextAttempt(reply.status(), absl::Now())) {
      pause_.emplace().Set(line_->replies.get(), absl::ToChronoTime(*next), this);
      return true;
    }
    std::optional<absl::Cord> request = done_(std::move(reply));
    if (!request) return false;
    Send(*std::move(request));
    return true;
  }

 private:
  void Start() {
    // The reply may come, and end the exchange, before Start has returned.
    const std::shared_ptr<Line> line = line_;
    attempt_.emplace(*line, method_, request_, deadline_, *line->replies).Start(this);
  }

  const std::shared_ptr<Line> line_;
  const std::string method_;
  const absl::Time deadline_;
  const absl::Time last_retry_;
  Transport::Callback done_;
  grpc::ByteBuffer request_;
  Backoff backoff_{last_retry_};
  std::optional<UnaryAttempt> attempt_;  // Unset during a pause.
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
  explicit Connection(const Endpoint& endpoint) : line_(std::make_shared<Line>(endpoint)) {}

  ~Connection() {
    if (!thread_.joinable()) return;
    line_.reset();
    on_reply_thread ? thread_.detach() : thread_.join();
  }

  Line& line() { return *line_; }

  // For asynchronous calls. It has a queue and a thread from its first use on.
  std::shared_ptr<Line> ShareLine() {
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

Transport::Transport(const Endpoint& endpoint, const ClientOptions& options)
    : retry_overload_(options.retry_overload) {
  for (int i = 0; i < options.connections; ++i) {
    connections_.push_back(std::make_unique<Connection>(endpoint));
  }
}

Transport::~Transport() = default;

Transport::Connection& Transport::NextConnection() {
  return *connections_[turn_.fetch_add(1, std::memory_order_relaxed) % connections_.size()];
}

int64_t Transport::refusals() const {
  int64_t sum = 0;
  for (const auto& connection : connections_) sum += connection->line().refusals;
  return sum;
}

absl::Time Transport::LastRetry(absl::Time deadline) const {
  return retry_overload_ ? deadline : absl::InfinitePast();
}

absl::StatusOr<absl::Cord> Transport::Call(const std::string& method, absl::Cord request,
                                           absl::Time deadline) {
  const grpc::ByteBuffer message = ToByteBuffer(std::move(request));
  grpc::CompletionQueue queue;
  for (Backoff backoff(LastRetry(deadline));;) {
    UnaryAttempt attempt(NextConnection().line(), method, message, deadline, queue);
    attempt.Start(&attempt);
    Await(queue);
    absl::StatusOr<absl::Cord> reply = attempt.Reply();
    if (!AwaitRetry(backoff, reply.status())) return reply;
  }
}

void Transport::CallAsync(const std::string& method, absl::Cord request, absl::Time deadline,
                          Callback done) {
  auto* exchange = new Exchange(NextConnection().ShareLine(), method, deadline, LastRetry(deadline),
                                std::move(done));
  exchange->Send(std::move(request));
}

absl::StatusOr<absl::Cord> Transport::Upload(
    const std::string& method, absl::FunctionRef<std::optional<absl::Cord>(bool first)> next,
    absl::Time deadline) {
  grpc::CompletionQueue queue;
  for (Backoff backoff(LastRetry(deadline));;) {
    grpc::ByteBuffer message = ToByteBuffer(next(true).value());
    StreamAttempt stream(NextConnection().line(), method, message, deadline, queue);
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
  grpc::CompletionQueue queue;
  for (Backoff backoff(LastRetry(deadline));;) {
    StreamAttempt stream(NextConnection().line(), method, message, deadline, queue);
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
