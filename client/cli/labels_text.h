// What reports say of an array's labels. Each text is empty if there is nothing to say.
#pragma once

#include <cstdint>
#include <string>

#include "client/cli/label_files.h"
#include "client/cpp/types.h"

namespace sparsewire::cli {

// Such as "text", or "integer rows, text columns".
std::string LabelKindsText(const VersionInfo& version);

// The rest are whole lines. `flags` is what stands before "labels" in the flag that saves them.

std::string LeftOutText(const LabelFate& fate, absl::string_view flags);

std::string LabelFateText(const LabelFate& fate, absl::string_view flags);

std::string NodesWithoutEdgesText(int64_t count);

}  // namespace sparsewire::cli
