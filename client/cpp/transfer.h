// Put and Get, which move a whole matrix as a stream of messages.
#pragma once

#include "client/cpp/client.h"
#include "client/cpp/stored_version.h"
#include "core/name.h"

namespace sparsewire {

absl::StatusOr<StoredVersion> PutMatrix(Session& session, absl::string_view name,
                                        const Array& array, const PutOptions& options);

// The result's info has only the version.
absl::StatusOr<Result> GetMatrix(Session& session, const Reference& reference,
                                 const GetOptions& options);

absl::StatusOr<VersionLabels> GetLabelsOnly(Session& session, const Reference& reference,
                                            absl::Time deadline);

}  // namespace sparsewire
