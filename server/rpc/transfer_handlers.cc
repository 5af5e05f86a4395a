// Put and Get, whose payloads span the messages of a stream.
#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/payload_stream.h"
#include "proto/wire.h"
#include "server/ops/convert/convert.h"
#include "server/ops/put.h"
#include "server/rpc/handlers.h"
#include "server/rpc/messages.h"

namespace sparsewire {
namespace {

// Holds no thread while it waits for the caller.
class Upload : public std::enable_shared_from_this<Upload> {
 public:
  Upload(const Context& context, std::shared_ptr<Call> call)
      : context_(context), call_(std::move(call)) {}

  // Refuses all that it can before the bulk of the bytes is sent.
  absl::Status Start(const absl::Cord& first) {
    v1::PutRequest request;
    ASSIGN_OR_RETURN(const std::vector<absl::Cord> shares, ParseRequest(first, request));
    ASSIGN_OR_RETURN(destination_, DecodeDestination(*call_, request));
    wait_ = request.wait();
    if (!request.has_array()) return Error(reason::kInvalidField, "array is not set");
    const std::vector<int64_t> sizes = PayloadJoiner::SizesOf(request.payload_sizes(), shares);
    ASSIGN_OR_RETURN(const int64_t total, PayloadJoiner::TotalOf(sizes));
    // The first message has been admitted already.
    const int64_t rest = total - static_cast<int64_t>(first.size());
    RETURN_IF_ERROR(call_->Admit(std::max<int64_t>(rest, 0)));
    joiner_.emplace(sizes);

    absl::StatusOr<Array> array = DecodeArray(request.array(), joiner_->payloads());
    RETURN_IF_ERROR(Prefixed("array.", array.status()));
    RETURN_IF_ERROR(Prefixed("array.", Canonical::CheckOutline(*array)));
    RETURN_IF_ERROR(context_.catalog.CheckFits(*array));
    array_ = *std::move(array);
    RETURN_IF_ERROR(call_->Admit(Canonical::BytesToBuild(array_)));
    hash_.emplace(array_);

    RETURN_IF_ERROR(joiner_->Append(shares));
    ReadNext();
    return absl::OkStatus();
  }

 private:
  void ReadNext() {
    call_->Read([self = shared_from_this()](const std::optional<absl::Cord>& message) {
      self->call_->FinishIfFails([&] { return message ? self->Continue(*message) : self->End(); });
    });
  }

  absl::Status Continue(const absl::Cord& message) {
    ASSIGN_OR_RETURN(const int64_t header_bytes, HeaderBytes(message));
    if (header_bytes != 0) {
      return Error(reason::kInvalidField,
                   "only the first message of a Put may set fields other than payloads");
    }
    v1::PutRequest header;
    ASSIGN_OR_RETURN(const std::vector<absl::Cord> shares, ParseRequest(message, header));
    RETURN_IF_ERROR(joiner_->Append(shares));
    if (hash_->Notice([this](const Elements& part) { return joiner_->ArrivedOf(part); })) {
      context_.workers.Run([self = shared_from_this()] { self->hash_->CatchUp(); },
                           call_->principal());
    }
    ReadNext();
    return absl::OkStatus();
  }

  absl::Status End() {
    RETURN_IF_ERROR(joiner_->CheckWhole());
    context_.workers.Run(
        [self = shared_from_this()] { self->call_->FinishIfFails([&] { return self->Commit(); }); },
        call_->principal());
    return absl::OkStatus();
  }

  absl::Status Commit() {
    if (call_->has_left()) return Error(reason::kAbandoned, "the caller left during the upload");
    ASSIGN_OR_RETURN(const Catalog::PutResult stored, Put(context_, destination_, array_, &*hash_));
    auto answer = [call = call_,
                   reply = SerializeMessage(EncodeStored(stored))](const absl::Status& tuned) {
      tuned.ok() ? call->Reply(reply)
                 : call->Finish(Prefixed("the version is stored, but ", tuned));
    };
    wait_ ? TuneForBatches(context_, stored.matrix, call_, answer) : answer(absl::OkStatus());
    return absl::OkStatus();
  }

  const Context& context_;
  const std::shared_ptr<Call> call_;
  Destination destination_;
  bool wait_ = false;
  std::optional<PayloadJoiner> joiner_;
  Array array_;  // Over the joiner's memory.
  std::optional<EarlyHash> hash_;
};

void SendRest(const std::shared_ptr<Call>& call, const v1::GetResponse& header,
              PayloadCutter cutter) {
  absl::Cord message = SerializeMessage(header, cutter.Next());
  if (cutter.done()) return call->Reply(std::move(message));
  call->Write(std::move(message), [call, cutter = std::move(cutter)](bool ok) mutable {
    if (!ok) return call->Finish(Error(reason::kAbandoned, "the caller left during the download"));
    call->FinishIfFails([&] {
      SendRest(call, {}, std::move(cutter));
      return absl::OkStatus();
    });
  });
}

}  // namespace

absl::Status HandlePut(const Context& context, const std::shared_ptr<Call>& call,
                       const absl::Cord& first) {
  return std::make_shared<Upload>(context, call)->Start(first);
}

absl::Status HandleGet(const Context& context, const std::shared_ptr<Call>& call,
                       const absl::Cord& message) {
  v1::GetRequest request;
  RETURN_IF_ERROR(ParseRequest(message, request).status());
  ASSIGN_OR_RETURN(const Reference reference, call->ToRead(request.name()));
  const absl::StatusOr<Conversion> conversion = DecodeConversion(request.conversion());
  RETURN_IF_ERROR(Prefixed("conversion.", conversion.status()));
  const bool as_lists = request.reply_as_lists();
  if (request.labels_only() && request.has_conversion()) {
    return Error(reason::kInvalidField, "conversion is set, but labels_only gives no values");
  }
  ASSIGN_OR_RETURN(
      const OpResult result,
      request.labels_only()
          ? LabelsOnly(context, reference, *call)
          : Convert(context, reference, *conversion,
                    as_lists ? DeliveryInOneReply(context, as_lists) : Delivery(), *call));
  v1::GetResponse header;
  header.set_version(result.version);
  std::vector<Elements> payloads;
  ASSIGN_OR_RETURN(*header.mutable_array(),
                   EncodeResult(context, *call, std::get<Array>(result.value), as_lists, payloads));
  // The other half of a message is room for its header.
  PayloadCutter cutter(std::move(payloads),
                       std::min(PayloadCutter::kMessageBytes, context.max_message_bytes / 2));
  for (const int64_t size : cutter.sizes()) header.add_payload_sizes(size);
  SendRest(call, header, std::move(cutter));
  return absl::OkStatus();
}

}  // namespace sparsewire
