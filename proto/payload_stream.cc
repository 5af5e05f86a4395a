#include "proto/payload_stream.h"

#include <algorithm>
#include <functional>

#include "core/error.h"
#include "proto/wire.h"

namespace sparsewire {

std::vector<int64_t> PayloadCutter::sizes() const {
  std::vector<int64_t> sizes(rest_.size());
  std::transform(rest_.begin(), rest_.end(), sizes.begin(), std::mem_fn(&Elements::bytes));
  return sizes;
}

bool PayloadCutter::done() const {
  return std::all_of(rest_.begin(), rest_.end(), std::mem_fn(&Elements::empty));
}

std::vector<Elements> PayloadCutter::Next() {
  std::vector<Elements> shares;
  int64_t room = message_bytes_;
  for (Elements& rest : rest_) {
    const int64_t count = std::min(rest.size(), DivideUp(room, SizeOf(rest.dtype())));
    shares.push_back(rest.Slice(0, count));
    rest = rest.Slice(count, rest.size() - count);
    room = std::max<int64_t>(0, room - shares.back().bytes());
  }
  return shares;
}

std::vector<int64_t> PayloadJoiner::SizesOf(absl::Span<const int64_t> payload_sizes,
                                            std::span<const absl::Cord> shares) {
  if (!payload_sizes.empty()) return {payload_sizes.begin(), payload_sizes.end()};
  std::vector<int64_t> sizes;
  for (const absl::Cord& share : shares) sizes.push_back(static_cast<int64_t>(share.size()));
  return sizes;
}

absl::StatusOr<int64_t> PayloadJoiner::TotalOf(std::span<const int64_t> payload_sizes) {
  if (payload_sizes.size() > kMostPayloads) {
    return Error(reason::kTooLarge, "payload_sizes has ", payload_sizes.size(),
                 " elements, but a message has at most ", kMostPayloads, " payloads");
  }
  int64_t total = 0;
  for (size_t i = 0; i < payload_sizes.size(); ++i) {
    if (payload_sizes[i] < 0) {
      return Error(reason::kInvalidField, "payload_sizes[", i, "] is ", payload_sizes[i],
                   ", but a size is not negative");
    }
    total = SaturatingSum(total, payload_sizes[i]);
  }
  return total;
}

PayloadJoiner::PayloadJoiner(std::span<const int64_t> payload_sizes)
    : filled_(payload_sizes.size()) {
  for (int64_t size : payload_sizes) payloads_.push_back(Buffer::Allocate(size));
}

absl::Status PayloadJoiner::Append(std::span<const absl::Cord> shares) {
  if (shares.size() > payloads_.size()) {
    return Error(reason::kWrongLength, "payloads has ", shares.size(),
                 " elements, but payload_sizes has ", payloads_.size());
  }
  for (size_t i = 0; i < shares.size(); ++i) {
    const int64_t end = filled_[i] + static_cast<int64_t>(shares[i].size());
    if (end > payloads_[i].size()) {
      return Error(reason::kWrongLength, "payloads[", i, "] has reached ", end,
                   " bytes, but payload_sizes[", i, "] is ", payloads_[i].size());
    }
    CopyPayload(shares[i], payloads_[i].data() + filled_[i]);
    filled_[i] = end;
  }
  return absl::OkStatus();
}

int64_t PayloadJoiner::ArrivedOf(const Elements& part) const {
  const auto payload = std::ranges::find(payloads_, part.data(), &Buffer::data);
  return payload == payloads_.end() ? part.bytes() : filled_[payload - payloads_.begin()];
}

absl::Status PayloadJoiner::CheckWhole() const {
  for (size_t i = 0; i < payloads_.size(); ++i) {
    if (filled_[i] == payloads_[i].size()) continue;
    return Error(reason::kWrongLength, "the stream ended after ", filled_[i], " bytes of payloads[",
                 i, "], but payload_sizes[", i, "] is ", payloads_[i].size());
  }
  return absl::OkStatus();
}

}  // namespace sparsewire
