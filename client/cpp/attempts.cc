#include "client/cpp/attempts.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/error.h"
#include "core/name.h"
#include "proto/transport.h"

namespace sparsewire {
namespace {

// gRPC's own pauses grow to two minutes, which would hide a restarted server for as long.
constexpr int kFirstReconnectMs = 100;
constexpr int kLongestReconnectMs = 2'000;

// A name is looked up again when one of its connections ends. gRPC would do so twice a minute at
// most, in which time every replica may have been replaced.
constexpr int kLeastMsBetweenLookUps = 1'000;

// Where another replica can take over, a frozen one is given up sooner. This is above the server's
// least time between pings, and the five seconds for which gRPC may leave a socket unread.
constexpr int kReplicaSilenceMs = 6'000;

// gRPC's transparent retries stay on: they save the calls that a draining connection never started.
// With no retry policy, it repeats no other call, and leaves retry hints to us.
std::shared_ptr<grpc::Channel> OpenChannel(const Endpoint& endpoint, const std::string& member) {
  grpc::ChannelArguments arguments;
  std::map<std::string, int> settings(kChannelSettings.begin(), kChannelSettings.end());
  if (endpoint.has_replicas()) {
    // Despite its name, the last is the time allowed for connecting.
    for (const char* key : {GRPC_ARG_KEEPALIVE_TIME_MS, GRPC_ARG_KEEPALIVE_TIMEOUT_MS,
                            GRPC_ARG_MIN_RECONNECT_BACKOFF_MS}) {
      settings[key] = kReplicaSilenceMs;
    }
  }
  for (const auto& [key, value] : settings) arguments.SetInt(key, value);
  if (IsDnsName(member) || !IsLocal(member)) arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, kLeastMsBetweenLookUps);
  arguments.SetMaxReceiveMessageSize(-1);
  // Channels with equal arguments would otherwise share one socket.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectMs);
  // A policy could otherwise come from DNS.
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  if (IsLocal(member)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!endpoint.server_name.empty()) arguments.SetSslTargetNameOverride(endpoint.server_name);
  const std::optional<ClientPems>& tls = endpoint.tls;
  return grpc::CreateCustomChannel(member,
                                   tls ? grpc::SslCredentials({.pem_root_certs = tls->roots,
                                                               .pem_private_key = tls->key,
                                                               .pem_cert_chain = tls->certificate})
                                       : grpc::InsecureChannelCredentials(),
                                   arguments);
}

}  // namespace

Line::Line(const Endpoint& endpoint, const std::string& member)
    : endpoint_(endpoint), member_(member), channel_(OpenChannel(endpoint, member)) {}

grpc::GenericStub Line::stub() const {
  const std::lock_guard lock(mutex_);
  return grpc::GenericStub(channel_);
}

void Line::Reopen() {
  std::shared_ptr<grpc::Channel> channel = OpenChannel(endpoint_, member_);
  const std::lock_guard lock(mutex_);
  channel_.swap(channel);
}

bool Await(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  return queue.Next(&tag, &ok) && ok;
}

Attempt::Attempt(const Heading& heading, const grpc::ByteBuffer& first_message)
    : line_(heading.line) {
  context_.set_deadline(absl::ToChronoTime(heading.deadline));
  if (line_.token()) context_.AddMetadata(kAuthorizationHeader, line_.token()->Header());
  if (!heading.matrix.empty() && CheckName(heading.matrix).ok()) {
    context_.AddMetadata(kMatrixHeader, std::string(heading.matrix));
  }
  if (const size_t bytes = first_message.Length(); bytes > kLargestUnannouncedMessage) {
    context_.AddMetadata(kRequestBytesHeader, absl::StrCat(bytes));
  }
}

absl::string_view Attempt::Trailer(const char* key) const {
  const auto& trailers = context_.GetServerTrailingMetadata();
  const auto found = trailers.find(key);
  if (found == trailers.end()) return {};
  return {found->second.data(), found->second.size()};
}

absl::Status Attempt::Status() {
  if (status_.ok()) return absl::OkStatus();
  absl::Status failure(static_cast<absl::StatusCode>(status_.error_code()),
                       status_.error_message());
  failure = WithRequestId(WithReason(std::move(failure), Trailer(kReasonTrailer)),
                          Trailer(kRequestIdHeader));
  if (line_.token() && absl::IsUnauthenticated(failure)) line_.token()->Expire();
  // In gRPC's protocol, a hint that is negative or no number forbids a retry.
  int64_t pause = 0;
  if (!absl::SimpleAtoi(Trailer(kRetryHintTrailer), &pause) || pause < 0) return failure;
  return WithRetryHint(std::move(failure), absl::Milliseconds(pause));
}

absl::StatusOr<absl::Cord> Attempt::Reply() {
  RETURN_IF_ERROR(Status());
  if (!reply_.Valid()) return Error(reason::kBadReply, "the server ended the call with no reply");
  return ToCord(reply_);
}

UnaryAttempt::UnaryAttempt(const Heading& heading, const std::string& method,
                           const grpc::ByteBuffer& request, grpc::CompletionQueue& queue)
    : Attempt(heading, request),
      reader_(line_.stub().PrepareUnaryCall(&context_, method, request, &queue)) {}

void UnaryAttempt::Start(void* tag) {
  reader_->StartCall();
  reader_->Finish(&reply_, &status_, tag);
}

StreamAttempt::StreamAttempt(const Heading& heading, const std::string& method,
                             const grpc::ByteBuffer& first_message, grpc::CompletionQueue& queue)
    : Attempt(heading, first_message),
      queue_(queue),
      stream_(line_.stub().PrepareCall(&context_, method, &queue)) {
  stream_->StartCall(this);
  Await(queue_);
}

bool StreamAttempt::Write(const grpc::ByteBuffer& message) {
  stream_->Write(message, this);
  return Await(queue_);
}

void StreamAttempt::EndWrites() {
  stream_->WritesDone(this);
  Await(queue_);
}

void StreamAttempt::WriteLast(const grpc::ByteBuffer& message) {
  stream_->WriteLast(message, {}, this);
  Await(queue_);
}

std::optional<absl::Cord> StreamAttempt::Read() {
  stream_->Read(&reply_, this);
  return Await(queue_) ? std::optional(ToCord(reply_)) : std::nullopt;
}

Attempt& StreamAttempt::Finish() {
  stream_->Finish(&status_, this);
  Await(queue_);
  return *this;
}

}  // namespace sparsewire
