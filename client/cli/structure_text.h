// The parts of a description that tell where the entries lie.
#pragma once

#include <optional>
#include <string>

#include "client/cli/typography.h"
#include "client/cpp/types.h"

namespace sparsewire::cli {

// Rows of a name and a fact: the entries and the density, and with a structure, the row lengths
// and the symmetry.
Table EntryFacts(const VersionInfo& version, const std::optional<Structure>& structure);

std::string PictureText(const VersionInfo& version, const Picture& picture,
                        absl::string_view indent);

}  // namespace sparsewire::cli
