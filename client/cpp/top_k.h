// The TopK call.
#pragma once

#include "client/cpp/client.h"
#include "client/cpp/stored_version.h"

namespace sparsewire {

// In one message where that will do, and otherwise in parts.
absl::StatusOr<TopKResult> FetchHits(Session& session, const Search& search,
                                     const CallOptions& options);
absl::StatusOr<TopKResult> FetchHits(Session& session, const Matrix& a, WeightedRows queries,
                                     const TopKOptions& options);

absl::StatusOr<StoredVersion> StoreHits(Session& session, absl::string_view name,
                                        const Search& search, const StoreOptions& options);

}  // namespace sparsewire
