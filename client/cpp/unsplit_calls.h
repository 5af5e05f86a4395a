// The Chain and Elementwise calls: in one message where that will do, and otherwise by name.
#pragma once

#include <string>

#include "client/cpp/client.h"

namespace sparsewire {

absl::StatusOr<Result> Fetch(Session& session, const ProductChain& chain,
                             const CallOptions& options);
absl::StatusOr<Result> Fetch(Session& session, const Mapping& mapping, const CallOptions& options);

// These return the version that was stored.
absl::StatusOr<std::string> Store(Session& session, absl::string_view name,
                                  const ProductChain& chain, const StoreOptions& options);
absl::StatusOr<std::string> Store(Session& session, absl::string_view name, const Mapping& mapping,
                                  const StoreOptions& options);

}  // namespace sparsewire
