// Between the Structure of sparsewire.v1 and that of core.
#pragma once

#include "absl/status/statusor.h"
#include "core/structure.h"
#include "sparsewire/v1/catalog.pb.h"

namespace sparsewire {

absl::StatusOr<Structure> DecodeStructure(const v1::Structure& message);
v1::Structure EncodeStructure(const Structure& structure);

}  // namespace sparsewire
