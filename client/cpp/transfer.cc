#include "client/cpp/transfer.h"

#include <algorithm>
#include <new>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "client/cpp/replies.h"
#include "client/cpp/session.h"
#include "client/cpp/slices.h"
#include "client/cpp/sources.h"
#include "proto/array_codec.h"
#include "proto/payload_stream.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

int64_t Total(const std::vector<int64_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
}

// Builds a matrix from the replies to a Get.
class MatrixReceiver {
 public:
  explicit MatrixReceiver(const Progress& progress) : progress_(progress) {}

  absl::Status Take(const absl::Cord& message) {
    v1::GetResponse response;
    ASSIGN_OR_RETURN(const auto shares, BlameServer(ParseReply(message, response)));
    if (!joiner_) RETURN_IF_ERROR(Begin(response, shares));
    RETURN_IF_ERROR(BlameServer(joiner_->Append(shares)));
    for (const absl::Cord& share : shares) received_ += static_cast<int64_t>(share.size());
    if (progress_) progress_(received_, total_);
    return absl::OkStatus();
  }

  const std::string& version() const { return first_.version(); }

  void Reset() {
    joiner_.reset();
    received_ = 0;
  }

  absl::StatusOr<Result> ToResult() const {
    RETURN_IF_ERROR(CheckWhole());
    ASSIGN_OR_RETURN(Array array, Decode(first_.array(), joiner_->payloads()));
    return Result{std::move(array), {.version = first_.version()}};
  }

  // For an array that has no values.
  absl::StatusOr<VersionLabels> ToLabels() const {
    RETURN_IF_ERROR(CheckWhole());
    const v1::Array& array = first_.array();
    const auto extent = [&](int axis) { return axis < array.shape_size() ? array.shape(axis) : 0; };
    VersionLabels labels = {first_.version()};
    if (array.has_row_labels()) {
      ASSIGN_OR_RETURN(labels.rows, Decode(array.row_labels(), joiner_->payloads(), extent(0)));
    }
    if (array.has_column_labels()) {
      ASSIGN_OR_RETURN(labels.columns,
                       Decode(array.column_labels(), joiner_->payloads(), extent(1)));
    }
    return labels;
  }

 private:
  absl::Status CheckWhole() const {
    if (!joiner_) return BlameServer(Error(reason::kWrongLength, "the stream has no message"));
    return BlameServer(joiner_->CheckWhole());
  }

  absl::Status Begin(const v1::GetResponse& first, const std::vector<absl::Cord>& shares) {
    first_ = first;
    const std::vector<int64_t> sizes = PayloadJoiner::SizesOf(first.payload_sizes(), shares);
    ASSIGN_OR_RETURN(total_, BlameServer(PayloadJoiner::TotalOf(sizes)));
    if (total_ > kAddressableBytes) {
      return BlameServer(Error(reason::kTooLarge, "payload_sizes add up to ", total_,
                               " bytes, which no process can address"));
    }
    try {
      joiner_.emplace(sizes);
    } catch (const std::bad_alloc&) {
      return Error(reason::kOutOfMemory, "the matrix takes ", total_,
                   " bytes, which this process cannot allocate");
    }
    return absl::OkStatus();
  }

  const Progress& progress_;
  v1::GetResponse first_;
  std::optional<PayloadJoiner> joiner_;
  int64_t received_ = 0;
  int64_t total_ = 0;
};

// A stream that breaks starts over on the version that it began.
absl::Status Receive(Session& session, const Reference& reference, v1::GetRequest request,
                     absl::Time deadline, MatrixReceiver& receiver) {
  request.set_name(reference.ToString());
  const auto start_over = [&] {
    request.set_name(Reference{reference.name, receiver.version()}.ToString());
    receiver.Reset();
    return SerializeMessage(request);
  };
  return session.transport.Download(
      MethodPath("Get"), SerializeMessage(request),
      [&](const absl::Cord& message) { return receiver.Take(message); }, start_over, deadline,
      {reference.name});
}

}  // namespace

absl::StatusOr<StoredVersion> PutMatrix(Session& session, absl::string_view name,
                                        const Array& array, const PutOptions& options) {
  RETURN_IF_ERROR(CheckArray("array", array));
  v1::PutRequest first;
  std::vector<Elements> payloads;
  first.set_name(std::string(name));
  *first.mutable_array() = EncodeArray(WithoutGaps(array), payloads);
  first.set_stage(options.stage);
  first.set_wait(options.wait);
  if (options.if_generation) first.set_if_generation(*options.if_generation);

  // The other half of a small limit is left for the header.
  const PayloadCutter whole(
      std::move(payloads),
      std::clamp<int64_t>(session.server.max_message_bytes / 2, 1, PayloadCutter::kMessageBytes));
  const std::vector<int64_t> sizes = whole.sizes();
  first.mutable_payload_sizes()->Add(sizes.begin(), sizes.end());

  PayloadCutter cutter = whole;
  const auto next = [&](bool is_first) -> std::optional<absl::Cord> {
    if (is_first) {
      cutter = whole;
      return SerializeMessage(first, cutter.Next());
    }
    if (options.progress) options.progress(Total(sizes) - Total(cutter.sizes()), Total(sizes));
    if (cutter.done()) return std::nullopt;
    return SerializeMessage(v1::PutRequest::default_instance(), cutter.Next());
  };
  const Intent intent = {first.name(), Intent::OfWrite(first.has_if_generation()), options.wait};
  ASSIGN_OR_RETURN(const absl::Cord reply,
                   session.transport.Upload(MethodPath("Put"), next,
                                            session.TransferDeadline(options.timeout), intent));
  v1::PutResponse response;
  RETURN_IF_ERROR(BlameServer(ParseReply(reply, response).status()));
  return Decode(response);
}

absl::StatusOr<Result> GetMatrix(Session& session, const Reference& reference,
                                 const GetOptions& options) {
  v1::GetRequest request;
  *request.mutable_conversion() = EncodeConversion(options.conversion);
  MatrixReceiver receiver(options.progress);
  RETURN_IF_ERROR(Receive(session, reference, std::move(request),
                          session.TransferDeadline(options.timeout), receiver));
  return receiver.ToResult();
}

absl::StatusOr<VersionLabels> GetLabelsOnly(Session& session, const Reference& reference,
                                            absl::Time deadline) {
  v1::GetRequest request;
  request.set_labels_only(true);
  const Progress unwatched;
  MatrixReceiver receiver(unwatched);
  RETURN_IF_ERROR(Receive(session, reference, std::move(request), deadline, receiver));
  return receiver.ToLabels();
}

}  // namespace sparsewire
