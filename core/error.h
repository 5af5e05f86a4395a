// Errors: an absl::Status that also carries a stable reason for programs to match on.
#pragma once

#include <new>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace sparsewire {

// A cause of failure. The name is part of the API: messages may change, reasons never do.
struct Reason {
  absl::StatusCode code;
  const char* name;
};

namespace reason {

using enum absl::StatusCode;

inline constexpr Reason kMalformedMessage{kInvalidArgument, "MALFORMED_MESSAGE"};
inline constexpr Reason kInvalidField{kInvalidArgument, "INVALID_FIELD"};
inline constexpr Reason kInvalidName{kInvalidArgument, "INVALID_NAME"};
inline constexpr Reason kInvalidShape{kInvalidArgument, "INVALID_SHAPE"};
inline constexpr Reason kInvalidOffsets{kInvalidArgument, "INVALID_OFFSETS"};
inline constexpr Reason kInvalidFile{kInvalidArgument, "INVALID_FILE"};
inline constexpr Reason kIndexOutOfRange{kInvalidArgument, "INDEX_OUT_OF_RANGE"};
inline constexpr Reason kWrongLength{kInvalidArgument, "WRONG_LENGTH"};
inline constexpr Reason kShapeMismatch{kInvalidArgument, "SHAPE_MISMATCH"};
inline constexpr Reason kDTypeMismatch{kInvalidArgument, "DTYPE_MISMATCH"};
inline constexpr Reason kInvalidCode{kInvalidArgument, "INVALID_CODE"};
inline constexpr Reason kOverfullGroup{kInvalidArgument, "OVERFULL_GROUP"};
inline constexpr Reason kUnknownLabel{kInvalidArgument, "UNKNOWN_LABEL"};
inline constexpr Reason kTooLarge{kInvalidArgument, "TOO_LARGE"};
inline constexpr Reason kNameNotFound{kNotFound, "NAME_NOT_FOUND"};
inline constexpr Reason kVersionNotFound{kNotFound, "VERSION_NOT_FOUND"};
inline constexpr Reason kGenerationMismatch{kAborted, "GENERATION_MISMATCH"};
inline constexpr Reason kInvalidCredentials{kUnauthenticated, "INVALID_CREDENTIALS"};
inline constexpr Reason kRoleTooLow{kPermissionDenied, "ROLE_TOO_LOW"};
inline constexpr Reason kNameNotAllowed{kPermissionDenied, "NAME_NOT_ALLOWED"};
inline constexpr Reason kOverloaded{kResourceExhausted, "OVERLOADED"};
inline constexpr Reason kOutOfMemory{kResourceExhausted, "OUT_OF_MEMORY"};
inline constexpr Reason kStoreFull{kResourceExhausted, "STORE_FULL"};
inline constexpr Reason kExpired{kDeadlineExceeded, "EXPIRED"};
inline constexpr Reason kIdle{kDeadlineExceeded, "IDLE"};
inline constexpr Reason kAbandoned{kCancelled, "ABANDONED"};
inline constexpr Reason kNotServing{kUnavailable, "NOT_SERVING"};
inline constexpr Reason kDeviceLost{kUnavailable, "DEVICE_LOST"};
inline constexpr Reason kStoreFailure{kUnavailable, "STORE_FAILURE"};
inline constexpr Reason kStoreDamaged{kDataLoss, "STORE_DAMAGED"};
inline constexpr Reason kStoreTooNew{kFailedPrecondition, "STORE_TOO_NEW"};
inline constexpr Reason kNotConverged{kFailedPrecondition, "NOT_CONVERGED"};
inline constexpr Reason kNotAStore{kFailedPrecondition, "NOT_A_STORE"};
inline constexpr Reason kDeviceFailure{kInternal, "DEVICE_FAILURE"};
inline constexpr Reason kBadReply{kInternal, "BAD_REPLY"};

}  // namespace reason

absl::Status WithReason(absl::Status status, absl::string_view reason);

// Empty if the status has no reason, as when it comes from the network or the operating system.
std::string ReasonOf(const absl::Status& status);

// The id under which the server logged the call that failed. Empty if no server answered.
absl::Status WithRequestId(absl::Status status, absl::string_view id);
std::string RequestIdOf(const absl::Status& status);

// A retry hint says that the call did nothing, and may be made again after this pause.
absl::Status WithRetryHint(absl::Status status, absl::Duration pause);
std::optional<absl::Duration> RetryHintOf(const absl::Status& status);

// An error whose text is the concatenation of `parts`.
template <typename... Parts>
absl::Status Error(Reason reason, const Parts&... parts) {
  return WithReason(absl::Status(reason.code, absl::StrCat(parts...)), reason.name);
}

// `status` with `prefix` before its text, such as the field or the file at fault. OK stays OK.
absl::Status Prefixed(absl::string_view prefix, const absl::Status& status);

template <typename T>
absl::StatusOr<T> Prefixed(absl::string_view prefix, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return Prefixed(prefix, result.status());
}

// `status` with `suffix` after its text.
absl::Status Suffixed(const absl::Status& status, absl::string_view suffix);

// A user's text made fit for a message or a log: quoted, escaped and cut to a readable length.
// The result is UTF-8, as JSON and Protobuf demand, whatever bytes the text holds.
std::string Quoted(absl::string_view text);

// What `work` returns, or OUT_OF_MEMORY if the host refuses it an allocation.
template <typename Work>
auto CatchBadAlloc(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return Error(reason::kOutOfMemory, "the host has too little memory");
  }
}

}  // namespace sparsewire

#define SPARSEWIRE_RETURN_IF_ERROR(expression)                  \
  do {                                                          \
    if (absl::Status failure_ = (expression); !failure_.ok()) { \
      return failure_;                                          \
    }                                                           \
  } while (false)

#define SPARSEWIRE_JOIN_TOKENS(a, b) a##b
#define SPARSEWIRE_JOIN(a, b) SPARSEWIRE_JOIN_TOKENS(a, b)
#define SPARSEWIRE_ASSIGN_THROUGH(result, target, ...)   \
  auto result = (__VA_ARGS__);                           \
  if (!(result).ok()) return std::move(result).status(); \
  target = *std::move(result)

#define SPARSEWIRE_ASSIGN_OR_RETURN(target, ...) \
  SPARSEWIRE_ASSIGN_THROUGH(SPARSEWIRE_JOIN(result_, __COUNTER__), target, __VA_ARGS__)

// Only our own build defines this, since many projects have macros with the short names.
#ifdef SPARSEWIRE_SHORT_MACROS
#define RETURN_IF_ERROR SPARSEWIRE_RETURN_IF_ERROR
#define ASSIGN_OR_RETURN SPARSEWIRE_ASSIGN_OR_RETURN
#endif
