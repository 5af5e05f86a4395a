// Put and Get, whose payloads span the messages of a stream.
#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/payload_stream.h"
#include "proto/wire.h"
#include "server/ops/put.h"
#include "server/rpc/handlers.h"

namespace sparsewire {
namespace {

// Holds no thread while it waits for the caller.
class Upload : public std::enable_shared_from_this<Upload> {
 public:
  Upload(const Context& context, std::shared_ptr<Call> call)
      : context_(context), call_(std::move(call)) {}

  // Refuses all that it can before the bulk of the bytes is sent.
  absl::Status Start(const absl::Cord& first) {
    ASSIGN_OR_RETURN(const std::vector<absl::Cord> shares, ParseMessage(first, request_));
    RETURN_IF_ERROR(CheckName(request_.name()));
    if (!request_.has_array()) return Error(reason::kInvalidField, "array is not set");
    std::vector<int64_t> sizes(request_.payload_sizes().begin(), request_.payload_sizes().end());
    if (sizes.empty()) {
      for (const absl::Cord& share : shares) sizes.push_back(static_cast<int64_t>(share.size()));
    }
    ASSIGN_OR_RETURN(const int64_t total, PayloadJoiner::TotalOf(sizes));
    ASSIGN_OR_RETURN(admitted_, context_.admission.Admit(total));
    joiner_.emplace(sizes);

    absl::StatusOr<Array> array = DecodeArray(request_.array(), joiner_->payloads());
    RETURN_IF_ERROR(Prefixed("array.", array.status()));
    RETURN_IF_ERROR(Prefixed("array.", CanonicalCsr::CheckOutline(*array)));
    array_ = *std::move(array);
    RETURN_IF_ERROR(context_.admission.AdmitMore(admitted_, CanonicalCsr::BytesToBuild(array_)));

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
    v1::PutRequest header;
    ASSIGN_OR_RETURN(const std::vector<absl::Cord> shares, ParseMessage(message, header));
    if (header.ByteSizeLong() != 0) {
      return Error(reason::kInvalidField,
                   "only the first message of a Put may set fields other than payloads");
    }
    RETURN_IF_ERROR(joiner_->Append(shares));
    ReadNext();
    return absl::OkStatus();
  }

  absl::Status End() {
    RETURN_IF_ERROR(joiner_->CheckWhole());
    context_.workers.Run([self = shared_from_this()] {
      self->call_->FinishIfFails([&] { return self->Commit(); });
    });
    return absl::OkStatus();
  }

  absl::Status Commit() {
    if (call_->has_left()) return Error(reason::kAbandoned, "the caller left during the upload");
    ASSIGN_OR_RETURN(
        const Catalog::PutResult result,
        Put(context_, request_.name(), array_, {request_.stage(), IfGeneration(request_)}));
    v1::PutResponse response;
    *response.mutable_version() = EncodeVersion(result.version);
    response.set_generation(result.generation);
    call_->Reply(SerializeMessage(response));
    return absl::OkStatus();
  }

  const Context& context_;
  const std::shared_ptr<Call> call_;
  v1::PutRequest request_;
  ByteBudget::Reservation admitted_;
  std::optional<PayloadJoiner> joiner_;
  Array array_;  // Over the joiner's memory.
};

// The payloads share the loaded matrix's memory, so a download takes next to none of its own.
void SendRest(const std::shared_ptr<Call>& call, const v1::GetResponse& header,
              PayloadCutter cutter) {
  absl::Cord message = SerializeMessage(header, cutter.Next());
  if (cutter.done()) return call->Reply(std::move(message));
  call->Write(std::move(message), [call, cutter = std::move(cutter)](bool ok) mutable {
    if (!ok) return call->Finish(Error(reason::kAbandoned, "the caller left during the download"));
    SendRest(call, {}, std::move(cutter));
  });
}

absl::Status Download(const Context& context, const std::shared_ptr<Call>& call,
                      const Reference& reference, bool as_lists) {
  ASSIGN_OR_RETURN(const MatrixHandle matrix, context.catalog.Open(reference));
  const Array& array = matrix->csr.array();
  v1::GetResponse header;
  header.set_version(matrix->version);
  std::vector<Elements> payloads;
  if (as_lists) {
    const int64_t numbers = array.offsets.size() + 2 * array.values.size();
    const int64_t most = MostElements(context.max_message_bytes, array.dtype(), as_lists);
    if (numbers > most) {
      return Error(reason::kTooLarge, Quoted(reference.name), " takes ", numbers,
                   " numbers, but with reply_as_lists a reply holds at most ", most);
    }
  }
  *header.mutable_array() = as_lists ? EncodeArrayAsLists(array) : EncodeArray(array, payloads);
  // The other half of a message is room for its header.
  PayloadCutter cutter(std::move(payloads),
                       std::min(PayloadCutter::kMessageBytes, context.max_message_bytes / 2));
  for (const int64_t size : cutter.sizes()) header.add_payload_sizes(size);
  SendRest(call, header, std::move(cutter));
  return absl::OkStatus();
}

}  // namespace

absl::Status HandlePut(const Context& context, const std::shared_ptr<Call>& call,
                       const absl::Cord& first) {
  return std::make_shared<Upload>(context, call)->Start(first);
}

absl::Status HandleGet(const Context& context, const std::shared_ptr<Call>& call,
                       const absl::Cord& message) {
  v1::GetRequest request;
  RETURN_IF_ERROR(ParseMessage(message, request).status());
  ASSIGN_OR_RETURN(const Reference reference, Reference::Parse(request.name()));
  context.workers.Run([&context, call, reference, as_lists = request.reply_as_lists()] {
    call->FinishIfFails([&] { return Download(context, call, reference, as_lists); });
  });
  return absl::OkStatus();
}

}  // namespace sparsewire
