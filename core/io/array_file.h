// Arrays in files whose extension names their format: .mtx or .npy, either one followed by .gz.
// An error about a file names it.
#pragma once

#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "core/array.h"

namespace sparsewire {

// An array that passes CheckOutline and owns its memory. Its values are rounded to `dtype`, if that
// is given, but one that would overflow is refused.
absl::StatusOr<Array> ReadArray(const std::filesystem::path& path,
                                std::optional<DType> dtype = std::nullopt);

// Whether the extension suits an array in `format`, to be asked before the work of making one.
absl::Status CheckExtension(const std::filesystem::path& path, Format format);

// The file appears whole or not at all, and every value reads back exactly. A sparse array is
// written in its canonical form.
absl::Status WriteArray(const std::filesystem::path& path, const Array& array);

}  // namespace sparsewire
