#include "tests/serving/peer.h"

#include <google/protobuf/text_format.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <stdexcept>
#include <utility>

#include "absl/time/clock.h"
#include "core/error.h"
#include "proto/transport.h"
#include "sparsewire/v1/service.pb.h"

namespace sparsewire {
namespace {

namespace pb = google::protobuf;

std::unique_ptr<pb::Message> NewMessage(const pb::Descriptor* type) {
  return std::unique_ptr<pb::Message>(
      pb::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

absl::Status WithTrailers(const grpc::Status& ended, const grpc::ClientContext& context) {
  absl::Status status(static_cast<absl::StatusCode>(ended.error_code()), ended.error_message());
  for (const auto& [key, value] : context.GetServerTrailingMetadata()) {
    const std::string text(value.data(), value.size());
    if (key == kReasonTrailer) status = WithReason(status, text);
    if (key == kRequestIdHeader) status = WithRequestId(status, text);
    if (key == kRetryHintTrailer) {
      status = WithRetryHint(status, absl::Milliseconds(std::stoi(text)));
    }
  }
  return status;
}

}  // namespace

struct OpenCall::State {
  // Of the one step that is pending.
  bool Outcome() {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  }

  const pb::MethodDescriptor* method = nullptr;
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
};

OpenCall::OpenCall(std::unique_ptr<State> state) : state_(std::move(state)) {}
OpenCall::OpenCall(OpenCall&&) noexcept = default;

OpenCall::~OpenCall() {
  if (state_ != nullptr) state_->context.TryCancel();
}

bool OpenCall::Send(const std::string& text, const std::string& payload) {
  const auto request = NewMessage(state_->method->input_type());
  if (!pb::TextFormat::ParseFromString(text, request.get())) throw std::invalid_argument(text);
  if (!payload.empty()) {
    const pb::FieldDescriptor* payloads = request->GetDescriptor()->FindFieldByName("payloads");
    request->GetReflection()->AddString(request.get(), payloads, payload);
  }
  return SendBytes(request->SerializeAsString());
}

bool OpenCall::SendBytes(const std::string& message) {
  const grpc::Slice slice(message);
  state_->stream->Write(grpc::ByteBuffer(&slice, 1), this);
  return state_->Outcome();
}

void OpenCall::Close() {
  state_->stream->WritesDone(this);
  state_->Outcome();
}

absl::StatusOr<std::string> OpenCall::Finish() {
  std::optional<std::string> first;
  for (grpc::ByteBuffer reply; state_->stream->Read(&reply, this), state_->Outcome();) {
    if (!first) first = std::string(ToCord(reply));
  }
  grpc::Status ended;
  state_->stream->Finish(&ended, this);
  state_->Outcome();
  RETURN_IF_ERROR(WithTrailers(ended, state_->context));
  if (state_->method == nullptr) return first.value();
  const auto reply = NewMessage(state_->method->output_type());
  if (!reply->ParseFromString(first.value())) return Error(reason::kBadReply, "it is not protobuf");
  return reply->ShortDebugString();
}

Peer::Peer(const std::string& address, const std::string& token) : token_(token) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  channel_ = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

OpenCall Peer::Open(const std::string& rpc, const Headers& headers, absl::Duration timeout) const {
  const pb::ServiceDescriptor& service = *v1::InfoRequest::descriptor()->file()->service(0);
  auto call = std::make_unique<OpenCall::State>();
  call->method = service.FindMethodByName(rpc);
  call->context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  if (!token_.empty()) call->context.AddMetadata(kAuthorizationHeader, "Bearer " + token_);
  for (const auto& [key, value] : headers) call->context.AddMetadata(key, value);
  const std::string path =
      call->method == nullptr ? rpc : absl::StrCat("/", service.full_name(), "/", rpc);
  call->stream = grpc::GenericStub(channel_).PrepareCall(&call->context, path, &call->queue);
  call->stream->StartCall(call.get());
  call->Outcome();
  return OpenCall(std::move(call));
}

OpenCall Peer::Start(const std::string& rpc, const std::string& text, const std::string& payload,
                     absl::Duration timeout) const {
  OpenCall call = Open(rpc, {}, timeout);
  if (call.Send(text, payload)) call.Close();
  return call;
}

absl::StatusOr<std::string> Peer::Ask(const std::string& rpc, const std::string& text,
                                      const Headers& headers) const {
  OpenCall call = Open(rpc, headers);
  if (call.Send(text)) call.Close();
  return call.Finish();
}

absl::StatusOr<std::string> Peer::AskInBytes(const std::string& rpc,
                                             const std::string& message) const {
  OpenCall call = Open(rpc);
  if (call.SendBytes(message)) call.Close();
  return call.Finish();
}

std::optional<bool> Peer::Serving() const {
  const absl::StatusOr<std::string> reply = AskInBytes("/grpc.health.v1.Health/Check", "");
  if (!reply.ok()) return std::nullopt;
  return *reply == "\x08\x01";  // Field 1, the status, is SERVING.
}

std::string SparseColumn(int64_t rows, double value) {
  return absl::StrCat(" array {format: FORMAT_COO shape: [", rows,
                      ", 1] row_indices {list: 0} column_indices {list: 0}"
                      " values {dtype: DTYPE_F64 list: ",
                      value, "}} ");
}

std::string VectorInPayload(int64_t length) {
  return absl::StrCat(" array {shape: ", length, " values {dtype: DTYPE_F64 payload: 0}} ");
}

std::string TimesThree(const std::string& name) {
  return absl::StrCat("a {name: '", name,
                      "'} x {array {shape: 1 values {dtype: DTYPE_F64 list: 3}}}"
                      " reply_as_lists: true ");
}

}  // namespace sparsewire
