#include "client/cpp/attempts.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <utility>

#include "absl/strings/numbers.h"
#include "core/error.h"
#include "proto/transport.h"

namespace sparsewire {
namespace {

// gRPC's own pauses grow to two minutes, which would hide a restarted server for as long.
constexpr int kFirstReconnectMs = 100;
constexpr int kLongestReconnectMs = 2'000;

// gRPC's transparent retries stay on: they save the calls that a draining connection never started.
// With no retry policy, it repeats no other call, and leaves retry hints to us.
std::shared_ptr<grpc::Channel> OpenChannel(const Endpoint& endpoint) {
  grpc::ChannelArguments arguments;
  for (const auto& [key, value] : kChannelSettings) arguments.SetInt(key, value);
  arguments.SetMaxReceiveMessageSize(-1);
  // Channels with equal arguments would otherwise share one socket.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectMs);
  // A policy could otherwise come from DNS.
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  if (endpoint.is_local) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!endpoint.server_name.empty()) arguments.SetSslTargetNameOverride(endpoint.server_name);
  const std::optional<ClientPems>& tls = endpoint.tls;
  return grpc::CreateCustomChannel(endpoint.address,
                                   tls ? grpc::SslCredentials({.pem_root_certs = tls->roots,
                                                               .pem_private_key = tls->key,
                                                               .pem_cert_chain = tls->certificate})
                                       : grpc::InsecureChannelCredentials(),
                                   arguments);
}

}  // namespace

Line::Line(const Endpoint& endpoint) : stub(OpenChannel(endpoint)), token(endpoint.token) {}

Line::~Line() {
  if (replies) replies->Shutdown();
}

bool Await(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  return queue.Next(&tag, &ok) && ok;
}

Attempt::Attempt(Line& line, const grpc::ByteBuffer& first_message, absl::Time deadline)
    : line_(line) {
  context_.set_deadline(absl::ToChronoTime(deadline));
  if (line.token) context_.AddMetadata(kAuthorizationHeader, line.token->Header());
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
  if (line_.token && absl::IsUnauthenticated(failure)) line_.token->Expire();
  // In gRPC's protocol, a hint that is negative or no number forbids a retry.
  int64_t pause = 0;
  if (!absl::SimpleAtoi(Trailer(kRetryHintTrailer), &pause) || pause < 0) return failure;
  ++line_.refusals;
  return WithRetryHint(std::move(failure), absl::Milliseconds(pause));
}

absl::StatusOr<absl::Cord> Attempt::Reply() {
  RETURN_IF_ERROR(Status());
  if (!reply_.Valid()) return Error(reason::kBadReply, "the server ended the call with no reply");
  return ToCord(reply_);
}

UnaryAttempt::UnaryAttempt(Line& line, const std::string& method, const grpc::ByteBuffer& request,
                           absl::Time deadline, grpc::CompletionQueue& queue)
    : Attempt(line, request, deadline),
      reader_(line.stub.PrepareUnaryCall(&context_, method, request, &queue)) {}

void UnaryAttempt::Start(void* tag) {
  reader_->StartCall();
  reader_->Finish(&reply_, &status_, tag);
}

StreamAttempt::StreamAttempt(Line& line, const std::string& method,
                             const grpc::ByteBuffer& first_message, absl::Time deadline,
                             grpc::CompletionQueue& queue)
    : Attempt(line, first_message, deadline),
      queue_(queue),
      stream_(line.stub.PrepareCall(&context_, method, &queue)) {
  stream_->StartCall(this);
  Await(queue_);
}

bool StreamAttempt::Write(const grpc::ByteBuffer& message) {
  stream_->Write(message, this);
  return Await(queue_);
}

bool StreamAttempt::EndWrites() {
  stream_->WritesDone(this);
  return Await(queue_);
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
