// The Conv2d call: in one message where that will do, else some images at a time, and otherwise by
// name.
#pragma once

#include "client/cpp/client.h"
#include "client/cpp/stored_version.h"

namespace sparsewire {

absl::StatusOr<ConvResult> FetchConvolution(Session& session, const Convolution& convolution,
                                            const CallOptions& options);

// Also fills in `shapes`.
absl::StatusOr<StoredVersion> StoreConvolution(Session& session, absl::string_view name,
                                               const Convolution& convolution,
                                               const StoreOptions& options, ConvExtents& shapes);

}  // namespace sparsewire
