// Arrays in files whose extension names their kind, with or without .gz after it. docs/formats.md
// has the rules of each kind. An error about a file names it.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/four_axes.h"
#include "core/io/read_options.h"

namespace sparsewire {

// An array that passes CheckOutline and owns its memory.
absl::StatusOr<Array> ReadArray(const std::filesystem::path& path, const ReadOptions& options = {});

// The same, but the file may have four axes. In a .safetensors file, a filter is in PyTorch's
// order, [K, C, R, S]. Anything else has its channels last.
absl::StatusOr<FoldedArray> ReadFolded(const std::filesystem::path& path, FourAxes meaning,
                                       const ReadOptions& options = {});

// Whether the extension suits an array in `format`, to be asked before the work of making one.
absl::Status CheckExtension(const std::filesystem::path& path, Format format);

// The format in which to write an array that is in `source`, if the user names none: `source` where
// the file can hold it, and otherwise the file's own, dense or CSR. A table is never usual.
Format UsualFormat(const std::filesystem::path& path, Format source);

// The file appears whole or not at all, and every value reads back exactly. A text file gets the
// canonical form of a sparse array. Labels are left out, unless that is an edge list.
absl::Status WriteArray(const std::filesystem::path& path, const Array& array);

// An edge list does, but only those that some entry has.
bool HoldsLabels(const std::filesystem::path& path);

// Whether it is the kind of text file that may be a dense table as well as an edge list.
bool HoldsTable(const std::filesystem::path& path);

bool HoldsFourAxes(const std::filesystem::path& path);
absl::Status CheckHoldsImages(const std::filesystem::path& path);

// These two write as ReadFolded reads. `images` is dense, and has the elements of those extents.
absl::Status WriteImages(const std::filesystem::path& path, const Array& images,
                         const std::array<int64_t, 4>& extents);

// A filter stays a matrix if it has no extents, if it is sparse and not packed, or if the file
// cannot hold four axes.
absl::Status WriteFilter(const std::filesystem::path& path, const FoldedArray& filter);

}  // namespace sparsewire
