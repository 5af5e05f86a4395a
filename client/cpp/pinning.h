#pragma once

#include "client/cpp/session.h"
#include "client/cpp/sources.h"
#include "core/canonical.h"

namespace sparsewire {

// The outline of a source. A name is held at the version that was described, so that it stays true.
absl::StatusOr<Outline> PinSource(Session& session, Source& source, absl::Time deadline);

}  // namespace sparsewire
