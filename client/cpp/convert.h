// The Convert call, in one message where that will do, and otherwise by name.
#pragma once

#include <string>

#include "client/cpp/client.h"

namespace sparsewire {

absl::StatusOr<Result> FetchConverted(Session& session, const Operand& operand,
                                      const Conversion& conversion, const CallOptions& options);

// Returns the version that was stored.
absl::StatusOr<std::string> StoreConverted(Session& session, absl::string_view name,
                                           const Operand& operand, const Conversion& conversion,
                                           const StoreOptions& options);

}  // namespace sparsewire
