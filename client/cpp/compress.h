// The Compress call, in one message where that will do, and otherwise by name.
#pragma once

#include "client/cpp/client.h"
#include "client/cpp/stored_version.h"

namespace sparsewire {

absl::StatusOr<CompressResult> FetchCompressed(Session& session, const Operand& operand,
                                               const Compression& compression,
                                               const CallOptions& options);

// Also fills in `report`.
absl::StatusOr<StoredVersion> StoreCompressed(Session& session, absl::string_view name,
                                              const Operand& operand,
                                              const Compression& compression,
                                              const StoreOptions& options,
                                              CompressionReport& report);

}  // namespace sparsewire
