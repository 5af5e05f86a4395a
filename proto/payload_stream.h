// Payloads that span the messages of a stream: payload i of each message continues payload i.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/types/span.h"
#include "core/elements.h"
#include "core/sizes.h"

namespace sparsewire {

// Cuts payloads into the shares of successive messages, without copying them.
class PayloadCutter {
 public:
  // Well under the 4 MiB that a gRPC client receives by default.
  static constexpr int64_t kMessageBytes = kMiB;

  explicit PayloadCutter(std::vector<Elements> payloads, int64_t message_bytes = kMessageBytes)
      : rest_(std::move(payloads)), message_bytes_(message_bytes) {}

  // The bytes that remain of each payload. Before the first Next, these are the payload_sizes.
  std::vector<int64_t> sizes() const;
  bool done() const;
  std::vector<Elements> Next();

 private:
  std::vector<Elements> rest_;
  int64_t message_bytes_;
};

// Joins the shares again, copying each byte once.
class PayloadJoiner {
 public:
  // The sizes that a stream's first message states. If it states none, its shares are whole.
  static std::vector<int64_t> SizesOf(absl::Span<const int64_t> payload_sizes,
                                      std::span<const absl::Cord> shares);

  // The sum of the stated sizes, which the caller should admit before a joiner reserves it.
  static absl::StatusOr<int64_t> TotalOf(std::span<const int64_t> payload_sizes);

  // The sizes have passed TotalOf.
  explicit PayloadJoiner(std::span<const int64_t> payload_sizes);

  // Refuses bytes past a stated size.
  absl::Status Append(std::span<const absl::Cord> shares);

  // Refuses payloads that are not whole.
  absl::Status CheckWhole() const;

  // At their final sizes from the start. Only what Append has filled may be read.
  const std::vector<Buffer>& payloads() const { return payloads_; }

  // How many bytes of `part` may be read: all, unless it is one of the payloads.
  int64_t ArrivedOf(const Elements& part) const;

 private:
  std::vector<Buffer> payloads_;
  std::vector<int64_t> filled_;
};

}  // namespace sparsewire
