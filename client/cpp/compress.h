// The Compress call, in one message where that will do, and otherwise by name.
#pragma once

#include <string>

#include "client/cpp/client.h"

namespace sparsewire {

absl::StatusOr<CompressResult> FetchCompressed(Session& session, const Operand& operand,
                                               const Compression& compression,
                                               const CallOptions& options);

// Returns the version that was stored, and fills in `report`.
absl::StatusOr<std::string> StoreCompressed(Session& session, absl::string_view name,
                                            const Operand& operand, const Compression& compression,
                                            const StoreOptions& options, CompressionReport& report);

}  // namespace sparsewire
