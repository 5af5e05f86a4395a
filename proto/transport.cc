#include "proto/transport.h"

#include <memory>
#include <string>
#include <vector>

namespace sparsewire {
namespace {

constexpr size_t kLongestStatusText = 1000;

// Cuts between characters, as clients decode the text as UTF-8.
std::string Shortened(absl::string_view text) {
  size_t end = kLongestStatusText;
  while (end > 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;
  return std::string(text.substr(0, end));
}

}  // namespace

absl::Cord ToCord(const grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  buffer.Dump(&slices);  // Fails only on a buffer that holds no message.
  absl::Cord cord;
  for (grpc::Slice& slice : slices) {
    const absl::string_view bytes(reinterpret_cast<const char*>(slice.begin()), slice.size());
    if (bytes.size() <= GRPC_SLICE_INLINED_SIZE) {
      cord.Append(bytes);  // These may lie inside the slice object, and would move with it.
    } else {
      cord.Append(absl::MakeCordFromExternal(bytes, [kept = std::move(slice)] {}));
    }
  }
  return cord;
}

grpc::ByteBuffer ToByteBuffer(absl::Cord cord, std::shared_ptr<void> companion) {
  using Loan = std::pair<std::shared_ptr<void>, absl::Cord>;
  using Owner = std::shared_ptr<const Loan>;
  const Owner owner = std::make_shared<const Loan>(std::move(companion), std::move(cord));
  std::vector<grpc::Slice> slices;
  for (absl::string_view chunk : owner->second.Chunks()) {
    slices.emplace_back(
        const_cast<char*>(chunk.data()), chunk.size(),
        [](void* share) { delete static_cast<Owner*>(share); }, new Owner(owner));
  }
  return {slices.data(), slices.size()};
}

grpc::Status ToGrpcStatus(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), Shortened(status.message())};
}

}  // namespace sparsewire
