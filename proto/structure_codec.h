// Between what sparsewire.v1 tells of a version and core's types.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/labels.h"
#include "core/structure.h"
#include "sparsewire/v1/catalog.pb.h"

namespace sparsewire {

// Unset for a kind that only a later release knows.
std::optional<LabelKind> DecodeLabelKind(v1::LabelKind kind);
v1::LabelKind EncodeLabelKind(LabelKind kind);

absl::StatusOr<Structure> DecodeStructure(const v1::Structure& message);
v1::Structure EncodeStructure(const Structure& structure);

}  // namespace sparsewire
