#include "client/cpp/operand_writer.h"

#include <string>

#include "client/cpp/slices.h"
#include "proto/array_codec.h"
#include "proto/epilogue_codec.h"
#include "proto/wire.h"

namespace sparsewire {

absl::Status OperandWriter::Write(const char* field, const Source& source, v1::Operand* message) {
  if (const auto* reference = std::get_if<Reference>(&source)) {
    message->set_name(reference->ToString());
    return absl::OkStatus();
  }
  const auto& array = std::get<Array>(source);
  RETURN_IF_ERROR(CheckFits(field, BytesToSend(array)));
  *message->mutable_array() = EncodeArray(WithoutGaps(array), payloads_);
  return absl::OkStatus();
}

absl::Status OperandWriter::Write(const StatedEpilogue<Source>& epilogue, v1::Epilogue* message) {
  const auto write = [this](const char* field,
                            const Source& source) -> absl::StatusOr<v1::Operand> {
    v1::Operand operand;
    RETURN_IF_ERROR(Write(field, source, &operand));
    return operand;
  };
  ASSIGN_OR_RETURN(const auto written, Translate<v1::Operand>(epilogue, write));
  *message = EncodeEpilogue(written);
  return absl::OkStatus();
}

absl::StatusOr<absl::Cord> OperandWriter::Serialize(
    const google::protobuf::MessageLite& request) const {
  if (payloads_.size() > kMostPayloads) {
    return Error(reason::kTooLarge, "the request has more than ", kMostPayloads, " arrays");
  }
  RETURN_IF_ERROR(CheckFits("the request", SerializedSize(request, payloads_)));
  return SerializeMessage(request, payloads_);
}

absl::Status OperandWriter::CheckFits(const char* what, int64_t bytes) const {
  if (bytes <= limit_) return absl::OkStatus();
  return Error(reason::kTooLarge, what, " takes ", bytes,
               " bytes, but the server's largest message is ", limit_);
}

absl::StatusOr<v1::Destination> DestinationOf(absl::string_view name, const StoreOptions& options) {
  RETURN_IF_ERROR(CheckName(name));
  v1::Destination destination;
  destination.set_name(std::string(name));
  destination.set_stage(options.stage);
  if (options.if_generation) destination.set_if_generation(*options.if_generation);
  return destination;
}

bool IsTooLarge(const absl::Status& status) {
  return absl::IsInvalidArgument(status) && ReasonOf(status) == reason::kTooLarge.name;
}

}  // namespace sparsewire
