// What both ends need to carry the codec's bytes, and our errors, over gRPC.
#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include <array>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/cord.h"

namespace sparsewire {

// What a caller may send: "Bearer TOKEN"; an id for the logs; and the size of its first message,
// so that a refusal need not wait for the message.
inline constexpr const char* kAuthorizationHeader = "authorization";
inline constexpr const char* kRequestIdHeader = "x-request-id";
inline constexpr const char* kRequestBytesHeader = "sparsewire-request-bytes";

// The name, without a pin, of the matrix that a call is about. It is for proxies to route by; the
// server neither reads nor trusts it.
inline constexpr const char* kMatrixHeader = "sparsewire-matrix";

// Smaller messages arrive with their call, and are not worth announcing.
inline constexpr size_t kLargestUnannouncedMessage = size_t{64} * 1024;

// What a failed call ends with, beside its request id. Only overload has a retry hint, in whole
// milliseconds.
inline constexpr const char* kReasonTrailer = "sparsewire-reason";
inline constexpr const char* kRetryHintTrailer = "grpc-retry-pushback-ms";

// Set on every channel and every server.
inline constexpr auto kChannelSettings = std::to_array<std::pair<const char*, int>>({
    // A deadline does not end a send to a frozen peer; keepalive does.
    {GRPC_ARG_KEEPALIVE_TIME_MS, 20'000},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000},
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
    {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000},
    // Statistics that nobody can ask for, kept at every call.
    {GRPC_ARG_ENABLE_CHANNELZ, 0},
    // Fewer, larger frames and reads.
    {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 4 << 20},
});

// Set on every server besides.
inline constexpr auto kServerSettings = std::to_array<std::pair<const char*, int>>({
    // A fixed window bounds what a call can make gRPC hold before the server reads it.
    {GRPC_ARG_HTTP2_BDP_PROBE, 0},
    {GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 2 << 20},
    // Finds a peer that has gone without a word even while it has no call.
    {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
});

// Neither copies the bytes; the result keeps them alive. `companion` lives as long as any of them.
absl::Cord ToCord(const grpc::ByteBuffer& buffer);
grpc::ByteBuffer ToByteBuffer(absl::Cord cord, std::shared_ptr<void> companion = nullptr);

// Cuts the text short: past a few kilobytes, gRPC would replace the status with one of its own.
grpc::Status ToGrpcStatus(const absl::Status& status);

}  // namespace sparsewire
