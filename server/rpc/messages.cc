#include "server/rpc/messages.h"

#include <utility>

#include "proto/array_codec.h"
#include "proto/structure_codec.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

absl::Status CheckReplyHolds(int64_t message_bytes, int64_t count, DType dtype, bool as_lists) {
  const int64_t most = MostElements(message_bytes, dtype, as_lists);
  if (count <= most) return absl::OkStatus();
  return Error(reason::kTooLarge, "it takes the room of ", count, " elements of ", NameOf(dtype),
               ", but a reply holds at most ", most,
               as_lists ? " with reply_as_lists" : "; give store_as, and Get it");
}

// What a parsed list of texts takes beside their bytes.
int64_t BytesToList(const std::optional<Labels>& labels) {
  return labels && labels->kind() == LabelKind::kText ? labels->size() * kHeaderGrowth : 0;
}

absl::Status CheckAllKnown(const google::protobuf::Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    return Error(reason::kInvalidField, "field ", unknown.field(0).number(), " of ",
                 message.GetDescriptor()->name(), " is set, but this release does not know it");
  }
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = type.field(i);
    if (field->message_type() == nullptr) continue;
    if (field->is_repeated()) {
      for (int at = 0; at < reflection.FieldSize(message, field); ++at) {
        RETURN_IF_ERROR(CheckAllKnown(reflection.GetRepeatedMessage(message, field, at)));
      }
    } else if (reflection.HasField(message, field)) {
      RETURN_IF_ERROR(CheckAllKnown(reflection.GetMessage(message, field)));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<absl::Cord>> ParseRequest(const absl::Cord& wire,
                                                     google::protobuf::Message& header) {
  ASSIGN_OR_RETURN(std::vector<absl::Cord> payloads, ParseMessage(wire, header));
  RETURN_IF_ERROR(CheckAllKnown(header));
  return payloads;
}

absl::StatusOr<Operand> DecodeOperand(const char* field, const v1::Operand& operand,
                                      const Sources& sources) {
  if (operand.has_name()) return sources.call.ToRead(operand.name());
  if (!operand.has_array()) {
    return Error(reason::kInvalidField, field, " has neither a name nor an array");
  }
  absl::StatusOr<Array> array = DecodeArray(operand.array(), sources.payloads);
  if (!array.ok()) return Prefixed(absl::StrCat(field, ".array."), array.status());
  return *std::move(array);
}

Delivery DeliveryInOneReply(const Context& context, bool as_lists) {
  return {.check_size = [limit = context.max_message_bytes, as_lists](int64_t bytes, DType dtype) {
    return CheckReplyHolds(limit, DivideUp(bytes, SizeOf(dtype)), dtype, as_lists);
  }};
}

absl::StatusOr<v1::Array> EncodeResult(const Context& context, const Caller& caller,
                                       const Array& array, bool as_lists,
                                       std::vector<Elements>& payloads) {
  if (!as_lists) return EncodeArray(array, payloads);
  // In a list an index takes as much room as any other number.
  const auto room_of = [](const std::optional<Labels>& labels) {
    return labels ? DivideUp(BytesAsLists(*labels), SizeOf(DType::kF64)) : 0;
  };
  const int64_t numbers = array.values.size() * (IsComplex(array.dtype()) ? 2 : 1) +
                          array.offsets.size() + array.row_indices.size() +
                          array.column_indices.size() + array.batch_offsets.size() +
                          array.meta.size() + std::ssize(array.entries) +
                          room_of(array.row_labels) + room_of(array.column_labels);
  RETURN_IF_ERROR(
      Prefixed("the result is too large: ",
               CheckReplyHolds(context.max_message_bytes, numbers, DType::kF64, as_lists)));
  // They are made, and then serialized.
  RETURN_IF_ERROR(caller.Admit(2 * numbers * SizeOf(DType::kF64) + BytesToList(array.row_labels) +
                               BytesToList(array.column_labels)));
  return EncodeArrayAsLists(array);
}

absl::StatusOr<v1::Labels> EncodeResult(const Caller& caller, const Labels& labels, bool as_lists,
                                        std::vector<Elements>& payloads) {
  if (!as_lists) return EncodeLabels(labels, payloads);
  RETURN_IF_ERROR(caller.Admit(2 * BytesAsLists(labels) + BytesToList(labels)));
  return EncodeLabelsAsLists(labels);
}

v1::VersionInfo EncodeVersion(const StoredVersion& version) {
  v1::VersionInfo info;
  info.set_version(version.version);
  info.set_dtype(EncodeDType(version.outline.dtype));
  info.set_format(EncodeFormat(version.outline.format));
  for (const int64_t extent : version.outline.shape) info.add_shape(extent);
  if (version.outline.batch) info.set_batch(*version.outline.batch);
  info.set_row_labels(EncodeLabelKind(version.labels.rows));
  info.set_column_labels(EncodeLabelKind(version.labels.columns));
  info.set_entries(version.entries);
  info.set_stored_bytes(version.stored_bytes);
  const timespec created = absl::ToTimespec(version.created);
  info.mutable_create_time()->set_seconds(created.tv_sec);
  info.mutable_create_time()->set_nanos(static_cast<int32_t>(created.tv_nsec));
  return info;
}

v1::PutResponse EncodeStored(const Catalog::PutResult& stored) {
  v1::PutResponse response;
  *response.mutable_version() = EncodeVersion(stored.version);
  response.set_generation(stored.generation);
  return response;
}

}  // namespace sparsewire
