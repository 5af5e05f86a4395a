// What the requests of all computing calls are made with.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/cord.h"
#include "client/cpp/sources.h"

namespace sparsewire {

// Gathers the operands of one message. Each step is TOO_LARGE if that would pass `limit` bytes.
class OperandWriter {
 public:
  explicit OperandWriter(int64_t limit) : limit_(limit) {}

  absl::Status Write(const char* field, const Source& source, v1::Operand* message);
  absl::Status Write(const StatedEpilogue<Source>& epilogue, v1::Epilogue* message);

  absl::StatusOr<absl::Cord> Finish(auto& request, const v1::Destination* store_as) const {
    if (store_as != nullptr) *request.mutable_store_as() = *store_as;
    return Serialize(request);
  }

 private:
  absl::StatusOr<absl::Cord> Serialize(const google::protobuf::MessageLite& request) const;
  absl::Status CheckFits(const char* what, int64_t bytes) const;

  const int64_t limit_;
  std::vector<Elements> payloads_;
};

absl::StatusOr<v1::Destination> DestinationOf(absl::string_view name, const StoreOptions& options);

// Whether a smaller call, or one by name, might succeed in place of this one. It also might
// not: see Temporaries::NoteTooLarge.
bool IsTooLarge(const absl::Status& status);

}  // namespace sparsewire
