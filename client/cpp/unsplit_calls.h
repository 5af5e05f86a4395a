// The Chain and Elementwise calls: in one message where that will do, and otherwise by name.
#pragma once

#include "client/cpp/client.h"
#include "client/cpp/stored_version.h"

namespace sparsewire {

absl::StatusOr<Result> Fetch(Session& session, const ProductChain& chain,
                             const CallOptions& options);
absl::StatusOr<Result> Fetch(Session& session, const Mapping& mapping, const CallOptions& options);

absl::StatusOr<StoredVersion> Store(Session& session, absl::string_view name,
                                    const ProductChain& chain, const StoreOptions& options);
absl::StatusOr<StoredVersion> Store(Session& session, absl::string_view name,
                                    const Mapping& mapping, const StoreOptions& options);

}  // namespace sparsewire
