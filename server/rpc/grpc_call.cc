#include "server/rpc/grpc_call.h"

#include <grpcpp/security/auth_context.h>

#include <algorithm>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "core/error.h"
#include "proto/transport.h"
#include "server/telemetry/log.h"

namespace sparsewire {
namespace {

constexpr size_t kLongestRequestId = 64;

// From a random start, so that replicas and restarts do not repeat each other's ids.
uint64_t NextNumber() {
  static std::atomic<uint64_t> next = uint64_t{std::random_device()()} << 32;
  return next++;
}

bool IsRequestId(absl::string_view text) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-';
  };
  return !text.empty() && text.size() <= kLongestRequestId && std::ranges::all_of(text, fits);
}

absl::string_view TextOf(const grpc::string_ref& text) { return {text.data(), text.size()}; }

}  // namespace

void GrpcCall::Await(Request request, const Method& method,
                     absl::AnyInvocable<void(const std::shared_ptr<GrpcCall>&)> arrived) {
  const auto shared = std::make_shared<GrpcCall>(method);
  GrpcCall* call = shared.get();
  Completion* done = call->Then([call](bool) {
    if (call->context_.IsCancelled()) call->left_ = true;
    if (call->method_.route.role) call->method_.pollers.CallEnded();
  });
  call->context_.AsyncNotifyWhenDone(done);
  request(&call->context_, &call->stream_,
          call->Then([call, done, arrived = std::move(arrived)](bool ok) mutable {
            if (ok) return arrived(call->shared_from_this());
            delete done;  // gRPC never completes it for a call that did not come.
          }));
}

void GrpcCall::Start() {
  number_ = NextNumber();
  arrived_ = absl::Now();
  deadline_ = absl::FromChrono(context_.deadline());
  peer_ = context_.peer();
  if (const absl::Status refusal = Enter(); !refusal.ok()) {
    if (method_.route.role) return Finish(refusal);
    // A stranger's message is never read, since gRPC would hold one of any size.
    return FinishIfFails([&] { return method_.route.handler(shared_from_this(), {}); });
  }
  Read([this](const std::optional<absl::Cord>& first) {
    FinishIfFails([&] { return Handle(first); });
  });
}

absl::Status GrpcCall::Enter() {
  if (method_.route.role) method_.pollers.CallBegan();
  Arrival arrival = {{Header(kAuthorizationHeader)}, peer_, deadline_};
  const std::shared_ptr<const grpc::AuthContext> tls = context_.auth_context();
  if (tls != nullptr && tls->IsPeerAuthenticated()) {
    for (const grpc::string_ref& name : tls->GetPeerIdentity()) {
      if (arrival.credentials.certified.empty()) arrival.credentials.certified = TextOf(name);
    }
  }
  ASSIGN_OR_RETURN(grant_, method_.door.Identify(arrival));
  if (!method_.route.role) return absl::OkStatus();
  const absl::string_view announced = Header(kRequestBytesHeader);
  if (!announced.empty() &&
      (!absl::SimpleAtoi(announced, &announced_bytes_) || announced_bytes_ < 0)) {
    return Error(reason::kInvalidField, "the header ", kRequestBytesHeader, " is not a size");
  }
  arrival.announced_bytes = announced_bytes_;
  ASSIGN_OR_RETURN(permit_, method_.door.Admit(arrival, *grant_, method_.name, method_.route));
  return absl::OkStatus();
}

absl::Status GrpcCall::Handle(const std::optional<absl::Cord>& first) {
  if (!first) {
    return left_ ? Error(reason::kAbandoned, "the caller left before its first message")
                 : Error(reason::kMalformedMessage, "the stream ended before its first message");
  }
  const int64_t more = static_cast<int64_t>(first->size()) - std::exchange(announced_bytes_, 0);
  if (more > 0) RETURN_IF_ERROR(Admit(more));
  return method_.route.handler(shared_from_this(), *first);
}

absl::string_view GrpcCall::Header(const char* name) const {
  const auto found = context_.client_metadata().find(name);
  return found == context_.client_metadata().end() ? "" : TextOf(found->second);
}

Completion* GrpcCall::Then(Completion completion) {
  return new Completion([self = shared_from_this(),
                         completion = std::move(completion)](bool ok) mutable { completion(ok); });
}

void GrpcCall::BeginWait(Awaiting what, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  awaiting_ = what;
  patience_.Begin(absl::Now(), bytes);
}

bool GrpcCall::EndWait(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  patience_.End(absl::Now(), bytes);
  return std::exchange(awaiting_, Awaiting::kNothing) != Awaiting::kGivenUp;
}

void GrpcCall::EndIfIdle(absl::Time now) {
  std::unique_lock lock(mutex_);
  if (awaiting_ == Awaiting::kGivenUp || !patience_.IsExhausted(now)) return;
  const Awaiting awaited = std::exchange(awaiting_, Awaiting::kGivenUp);
  lock.unlock();
  // A status would queue behind the message that the peer does not take.
  if (awaited == Awaiting::kReceipt) return context_.TryCancel();
  Finish(Error(reason::kIdle, "the caller sent nothing, or under ",
               Patience::kSlowestBytesPerSecond, " bytes a second, for ",
               absl::FormatDuration(method_.idle_timeout)));
}

void GrpcCall::Read(absl::AnyInvocable<void(std::optional<absl::Cord>)> then) {
  BeginWait(Awaiting::kSend, announced_bytes_);
  stream_.Read(&message_, Then([this, then = std::move(then)](bool ok) mutable {
    const auto bytes = static_cast<int64_t>(message_.Length());
    if (!EndWait(bytes)) return;
    if (const absl::Status size = method_.door.CheckMessageSize(bytes); !size.ok()) {
      return Finish(size);
    }
    if (ok) {
      absl::Cord message = ToCord(message_);
      message_.Clear();
      return then(std::move(message));
    }
    // A read fails alike when the caller has finished and when it has gone. A send tells which.
    stream_.SendInitialMetadata(Then([this, then = std::move(then)](bool sent) mutable {
      if (!sent) left_ = true;
      then(std::nullopt);
    }));
  }));
}

std::pair<grpc::ByteBuffer, Completion*> GrpcCall::Lend(absl::Cord message, Completion then) {
  const auto bytes = static_cast<int64_t>(message.size());
  BeginWait(Awaiting::kReceipt, bytes);
  return {
      ToByteBuffer(std::move(message), permit_),
      Then([this, bytes, then = std::move(then)](bool ok) mutable { then(EndWait(bytes) && ok); })};
}

void GrpcCall::Write(absl::Cord message, absl::AnyInvocable<void(bool)> then) {
  const auto [bytes, taken] = Lend(std::move(message), std::move(then));
  stream_.Write(bytes, taken);
}

void GrpcCall::Reply(absl::Cord message) {
  Record(absl::OkStatus());
  const auto [bytes, taken] = Lend(std::move(message), [](bool) {});
  stream_.WriteAndFinish(bytes, {}, grpc::Status::OK, taken);
}

void GrpcCall::Finish(const absl::Status& status) {
  Record(status);
  if (const std::string reason = ReasonOf(status); !reason.empty()) {
    context_.AddTrailingMetadata(kReasonTrailer, reason);
  }
  if (const std::optional<absl::Duration> pause = RetryHintOf(status)) {
    context_.AddTrailingMetadata(kRetryHintTrailer,
                                 absl::StrCat(absl::ToInt64Milliseconds(*pause)));
  }
  context_.AddTrailingMetadata(kRequestIdHeader, RequestId());
  stream_.Finish(ToGrpcStatus(status), Then([](bool) {}));
}

std::string GrpcCall::RequestId() const {
  const absl::string_view given = Header(kRequestIdHeader);
  return IsRequestId(given) ? std::string(given)
                            : absl::StrCat(absl::Hex(number_, absl::kZeroPad16));
}

void GrpcCall::Record(const absl::Status& status) const {
  method_.count(status.code());
  LogCall(status, /*wrote=*/!written_.empty() && !IsTemporary(written_), [this] {
    return CallRecord{.request_id = RequestId(),
                      .rpc = method_.name,
                      .principal = grant_ ? grant_->principal : "",
                      .peer = peer_,
                      .name = written_,
                      .took = absl::Now() - arrived_};
  });
}

}  // namespace sparsewire
