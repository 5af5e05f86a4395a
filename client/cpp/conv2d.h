// The Conv2d call: in one message where that will do, else some images at a time, and otherwise by
// name.
#pragma once

#include <string>

#include "client/cpp/client.h"

namespace sparsewire {

absl::StatusOr<ConvResult> FetchConvolution(Session& session, const Convolution& convolution,
                                            const CallOptions& options);

// Returns the version that was stored, and fills in `shapes`.
absl::StatusOr<std::string> StoreConvolution(Session& session, absl::string_view name,
                                             const Convolution& convolution,
                                             const StoreOptions& options, ConvExtents& shapes);

}  // namespace sparsewire
