// Labels in a text file, one on each line, with or without .gz. An error names the file.
#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "core/labels.h"

namespace sparsewire {

// In the file's order: integers if all are, and otherwise texts. They may repeat.
absl::StatusOr<Labels> ReadLabels(const std::filesystem::path& path);

// `labels` have been checked. The file appears whole or not at all.
absl::Status WriteLabels(const std::filesystem::path& path, const Labels& labels);

}  // namespace sparsewire
