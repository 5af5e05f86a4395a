#include "client/cpp/replies.h"

#include <optional>
#include <utility>

#include "core/error.h"
#include "core/flatten.h"
#include "core/two_four.h"
#include "proto/array_codec.h"
#include "proto/enum_codec.h"
#include "proto/structure_codec.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

template <typename T>
std::optional<T> IfKnown(const absl::StatusOr<T>& decoded) {
  return decoded.ok() ? std::optional(*decoded) : std::nullopt;
}

absl::StatusOr<VersionInfo> DecodeVersion(const v1::VersionInfo& message) {
  const std::optional<Format> format = IfKnown(DecodeFormat(message.format()));
  const int rank = message.shape_size();
  const bool suits_format =
      format ? rank == 2 || (rank == 1 && format == Format::kDense) : rank > 0;
  if (!suits_format) {
    return BlameServer(
        Error(reason::kInvalidShape, "shape has ", rank, " extents, but a matrix has 2"));
  }
  return VersionInfo{.version = message.version(),
                     .format = format,
                     .dtype = IfKnown(DecodeDType(message.dtype())),
                     .shape = {message.shape().begin(), message.shape().end()},
                     .batch = message.has_batch() ? std::optional(message.batch()) : std::nullopt,
                     .rows = message.shape(0),
                     .columns = rank == 1 ? 1 : message.shape(1),
                     .entries = message.entries(),
                     .stored_bytes = message.stored_bytes(),
                     .create_time = absl::FromUnixSeconds(message.create_time().seconds()) +
                                    absl::Nanoseconds(message.create_time().nanos()),
                     .row_labels = DecodeLabelKind(message.row_labels()),
                     .column_labels = DecodeLabelKind(message.column_labels())};
}

PlanInfo DecodePlan(const v1::PlanInfo& message) {
  PlanInfo plan = {.op = IfKnown(DecodeOp(message.op())),
                   .kernel = message.kernel(),
                   .bytes = message.bytes(),
                   .variant = message.variant(),
                   .min_width = message.min_width(),
                   .max_width = message.max_width(),
                   .deterministic = message.deterministic(),
                   .pending = message.pending(),
                   .timed_width = message.timed_width(),
                   .convolution = message.convolution()};
  for (const v1::Candidate& each : message.candidates()) {
    plan.candidates.push_back({each.kernel(), each.variant(), absl::Seconds(each.seconds()),
                               each.bytes(), each.failure()});
  }
  return plan;
}

constexpr EnumPairs<AccessInfo::Role, v1::Role> kRolePairs = {
    {AccessInfo::Role::kRead, v1::ROLE_READ},
    {AccessInfo::Role::kWrite, v1::ROLE_WRITE},
    {AccessInfo::Role::kAdmin, v1::ROLE_ADMIN}};

// What the server leaves unsaid, it is left to refuse.
AccessInfo DecodeAccess(const v1::Access& message) {
  AccessInfo access = {.principal = message.principal(),
                       .role = FindEnum(kRolePairs, message.role())};
  if (!message.prefixes().empty()) {
    access.prefixes.assign(message.prefixes().begin(), message.prefixes().end());
  }
  return access;
}

}  // namespace

absl::StatusOr<Buffer> AllocateResult(const Outline& y) {
  const int64_t bytes = SaturatingProduct(y.size(), SizeOf(y.dtype));
  if (bytes <= kAddressableBytes) {
    return CatchBadAlloc([&]() -> absl::StatusOr<Buffer> { return Buffer::Allocate(bytes); });
  }
  return Error(reason::kOutOfMemory, "the result is ", ShapeText(y.shape, y.batch),
               ", which no process can address");
}

absl::Status BlameServer(const absl::Status& fault) {
  if (fault.ok()) return fault;
  return Error(reason::kBadReply, "the server's reply is not valid: ", fault.message());
}

absl::StatusOr<Array> Decode(const v1::Array& message, std::span<const Buffer> payloads) {
  ASSIGN_OR_RETURN(Array array, BlameServer(DecodeArray(message, payloads)));
  RETURN_IF_ERROR(BlameServer(CheckOutline(array)));
  if (array.row_labels) {
    RETURN_IF_ERROR(BlameServer(Prefixed("row_labels.", CheckLabels(*array.row_labels))));
  }
  if (array.column_labels) {
    RETURN_IF_ERROR(BlameServer(Prefixed("column_labels.", CheckLabels(*array.column_labels))));
  }
  if (array.format == Format::kDense) return array;
  RETURN_IF_ERROR(
      BlameServer(IsGrouped(array.format) ? CheckCodes(array) : Flatten(array).status()));
  return array;
}

absl::StatusOr<Result> Decode(const v1::Array& message, std::span<const absl::Cord> payloads,
                              const v1::CallInfo& info) {
  ASSIGN_OR_RETURN(Array array, Decode(message, GatherPayloads(payloads)));
  return Result{std::move(array), Decode(info)};
}

absl::StatusOr<Labels> Decode(const v1::Labels& message, std::span<const Buffer> payloads,
                              int64_t count) {
  ASSIGN_OR_RETURN(Labels labels,
                   BlameServer(Prefixed("labels.", DecodeLabels(message, payloads))));
  RETURN_IF_ERROR(BlameServer(Prefixed("labels.", CheckLabels(labels))));
  if (labels.size() == count) return labels;
  return BlameServer(
      Error(reason::kWrongLength, "there are ", labels.size(), " labels in place of ", count));
}

CallInfo Decode(const v1::CallInfo& message) {
  return {.version = message.version(),
          .kernel = message.kernel(),
          .batch_size = message.batch_size(),
          .queue_time = absl::Seconds(message.queue_seconds()),
          .compute_time = absl::Seconds(message.compute_seconds())};
}

StoredVersion Decode(const v1::PutResponse& message) {
  return {message.version().version(), message.generation()};
}

ServerInfo Decode(const v1::InfoResponse& message) {
  const v1::Limits& limits = message.limits();
  return {.release = message.release(),
          .backend = message.backend(),
          .device = message.device(),
          .max_message_bytes = limits.max_message_bytes(),
          .max_admitted_bytes = limits.max_admitted_bytes(),
          .max_extent = limits.max_extent(),
          .max_batch = limits.max_batch(),
          .max_items = limits.max_items(),
          .max_calls = limits.max_calls(),
          .max_streams = limits.max_streams(),
          .idle_timeout = absl::Seconds(limits.idle_seconds()),
          .max_names = limits.max_names(),
          .max_stored_bytes = limits.max_stored_bytes(),
          .cache_bytes = limits.cache_bytes(),
          .resident_bytes = limits.resident_bytes(),
          .workspace_bytes = limits.workspace_bytes(),
          .access = DecodeAccess(message.access())};
}

absl::StatusOr<NameInfo> Decode(const v1::NameInfo& message) {
  NameInfo info = {
      .name = message.name(), .generation = message.generation(), .current = message.current()};
  for (const v1::VersionInfo& version : message.versions()) {
    ASSIGN_OR_RETURN(info.versions.emplace_back(), DecodeVersion(version));
  }
  return info;
}

absl::StatusOr<Description> Decode(const v1::DescribeResponse& message) {
  Description description = {.resident_bytes = message.resident_bytes()};
  ASSIGN_OR_RETURN(description.name, Decode(message.name()));
  ASSIGN_OR_RETURN(description.version, DecodeVersion(message.version()));
  for (const v1::PlanInfo& plan : message.plans()) {
    description.plans.push_back(DecodePlan(plan));
  }
  if (message.has_structure()) {
    ASSIGN_OR_RETURN(description.structure, BlameServer(DecodeStructure(message.structure())));
  }
  return description;
}

}  // namespace sparsewire
