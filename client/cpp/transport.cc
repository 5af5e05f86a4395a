#include "client/cpp/transport.h"

#include <grpcpp/alarm.h>

#include <mutex>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "client/cpp/attempts.h"
#include "client/cpp/route.h"
#include "core/error.h"
#include "proto/transport.h"

namespace sparsewire {
namespace {

thread_local bool on_reply_thread = false;

// A share in a queue. The last to let go shuts the queue down, as each may yet send a request.
using QueueShare = std::shared_ptr<grpc::CompletionQueue>;

// The requests of one asynchronous call. The queue owns it while one is in flight or paused.
class Exchange {
 public:
  Exchange(std::shared_ptr<Network> network, QueueShare queue, std::string method, Intent intent,
           absl::Time deadline, Transport::Callback done)
      : queue_(std::move(queue)),
        network_(std::move(network)),
        method_(std::move(method)),
        intent_(std::move(intent)),
        deadline_(deadline),
        done_(std::move(done)) {}

  void Send(absl::Cord request) {
    request_ = ToByteBuffer(std::move(request));
    route_.emplace(*network_, intent_, deadline_);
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
    if (const std::optional<absl::Time> next = route_->End(reply.status())) {
      pause_.emplace().Set(queue_.get(), absl::ToChronoTime(*next), this);
      return true;
    }
    if (!reply.ok()) reply = route_->Verdict(reply.status());
    std::optional<absl::Cord> request = done_(std::move(reply));
    if (!request) return false;
    Send(*std::move(request));
    return true;
  }

 private:
  void Start() {
    // The reply may come, and end the exchange, before Start has returned.
    const auto kept = std::pair(queue_, network_);
    attempt_.emplace(route_->Begin(), method_, request_, *kept.first).Start(this);
  }

  const QueueShare queue_;
  const std::shared_ptr<Network> network_;
  const std::string method_;
  const Intent intent_;
  const absl::Time deadline_;
  Transport::Callback done_;
  grpc::ByteBuffer request_;
  std::optional<Route> route_;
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

// Makes blocking attempts until the outcome of one stands.
absl::StatusOr<absl::Cord> Persist(
    Route route,
    absl::FunctionRef<absl::StatusOr<absl::Cord>(const Heading&, grpc::CompletionQueue&)> attempt) {
  grpc::CompletionQueue queue;
  while (true) {
    absl::StatusOr<absl::Cord> reply = attempt(route.Begin(), queue);
    const std::optional<absl::Time> next = route.End(reply.status());
    if (reply.ok()) return reply;
    if (!next) return route.Verdict(reply.status());
    absl::SleepFor(*next - absl::Now());
  }
}

}  // namespace

// It has a queue and a thread from its first use on.
class Transport::ReplyThread {
 public:
  ~ReplyThread() {
    if (!thread_.joinable()) return;
    share_.reset();
    on_reply_thread ? thread_.detach() : thread_.join();
  }

  QueueShare Share() {
    std::call_once(started_, [this] {
      const auto queue = std::make_shared<grpc::CompletionQueue>();
      share_ = QueueShare(queue.get(), [queue](auto* /*same*/) { queue->Shutdown(); });
      thread_ = std::thread([queue] { DeliverReplies(*queue); });
    });
    return share_;
  }

 private:
  QueueShare share_;
  std::once_flag started_;
  std::thread thread_;
};

Transport::Transport(const Endpoint& endpoint, const ClientOptions& options)
    : network_(std::make_shared<Network>(endpoint, options)) {
  for (int i = 0; i < options.connections; ++i) {
    reply_threads_.push_back(std::make_unique<ReplyThread>());
  }
}

Transport::~Transport() = default;

int64_t Transport::refusals() const { return network_->refusals; }

absl::Status Transport::AwaitAnyMember(absl::Time deadline) {
  return network_->balancer.AwaitAny(deadline);
}

absl::StatusOr<absl::Cord> Transport::Call(const std::string& method, absl::Cord request,
                                           absl::Time deadline, const Intent& intent) {
  const grpc::ByteBuffer message = ToByteBuffer(std::move(request));
  const auto call = [&](const Heading& heading, grpc::CompletionQueue& queue) {
    UnaryAttempt attempt(heading, method, message, queue);
    attempt.Start(&attempt);
    Await(queue);
    return attempt.Reply();
  };
  return Persist({*network_, intent, deadline}, call);
}

void Transport::CallAsync(const std::string& method, absl::Cord request, absl::Time deadline,
                          Callback done, Intent intent) {
  const size_t turn = turn_.fetch_add(1, std::memory_order_relaxed) % reply_threads_.size();
  auto* exchange = new Exchange(network_, reply_threads_[turn]->Share(), method, std::move(intent),
                                deadline, std::move(done));
  exchange->Send(std::move(request));
}

absl::StatusOr<absl::Cord> Transport::Upload(
    const std::string& method, absl::FunctionRef<std::optional<absl::Cord>(bool first)> next,
    absl::Time deadline, const Intent& intent) {
  const auto upload = [&](const Heading& heading, grpc::CompletionQueue& queue) {
    grpc::ByteBuffer message = ToByteBuffer(next(true).value());
    StreamAttempt stream(heading, method, message, queue);
    while (stream.Write(message)) {
      std::optional<absl::Cord> more = next(false);
      if (!more) break;
      message = ToByteBuffer(*std::move(more));
    }
    stream.EndWrites();
    stream.Read();
    return stream.Finish().Reply();
  };
  return Persist({*network_, intent, deadline}, upload);
}

absl::Status Transport::Download(const std::string& method, absl::Cord request,
                                 absl::FunctionRef<absl::Status(const absl::Cord&)> take,
                                 absl::FunctionRef<absl::Cord()> start_over, absl::Time deadline,
                                 const Intent& intent) {
  bool begun = false;
  absl::Status last_word;  // An outcome that no other attempt can change.
  const auto download = [&](const Heading& heading,
                            grpc::CompletionQueue& queue) -> absl::StatusOr<absl::Cord> {
    if (std::exchange(begun, false)) request = start_over();
    const grpc::ByteBuffer message = ToByteBuffer(request);
    StreamAttempt stream(heading, method, message, queue);
    stream.WriteLast(message);
    while (const std::optional<absl::Cord> reply = stream.Read()) {
      begun = true;
      last_word = take(*reply);
      if (last_word.ok()) continue;
      stream.Cancel();
      break;
    }
    const absl::Status status = stream.Finish().Status();
    if (last_word.ok()) RETURN_IF_ERROR(status);
    return absl::Cord();
  };
  RETURN_IF_ERROR(Persist({*network_, intent, deadline}, download).status());
  return last_word;
}

}  // namespace sparsewire
