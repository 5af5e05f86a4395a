// The labels of hits and of nodes, where one reply does not bring them all.
#pragma once

#include <optional>
#include <span>

#include "client/cpp/client.h"

namespace sparsewire {

// Those of the version of `a` that has answered a call, in memory of their own.
absl::StatusOr<VersionLabels> LabelsOf(Session& session, const Operand& a, const CallInfo& answered,
                                       absl::Time deadline);

// That of each of the i32 `ids` of a reply. BAD_REPLY if `all` has none for one of them.
absl::StatusOr<Labels> LabelsOfIds(const std::optional<Labels>& all, const Elements& ids);

// Those of the parts of a result, one after another. Unset if no part has any.
absl::StatusOr<std::optional<Labels>> JoinLabels(std::span<const Labels> parts);

}  // namespace sparsewire
