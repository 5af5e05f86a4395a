// The Convert call, in one message where that will do, and otherwise by name.
#pragma once

#include "client/cpp/client.h"
#include "client/cpp/stored_version.h"

namespace sparsewire {

absl::StatusOr<Result> FetchConverted(Session& session, const Operand& operand,
                                      const Conversion& conversion, const CallOptions& options);

absl::StatusOr<StoredVersion> StoreConverted(Session& session, absl::string_view name,
                                             const Operand& operand, const Conversion& conversion,
                                             const StoreOptions& options);

}  // namespace sparsewire
