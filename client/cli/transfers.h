// The moves of whole arrays that take long enough to show a progress bar.
#pragma once

#include <string>

#include "client/cpp/client.h"
#include "core/io/four_axes.h"
#include "core/io/read_options.h"

namespace sparsewire::cli {

// In any case of letters, and with or without .gz after it.
bool HasExtension(const std::string& file, absl::string_view extension);

absl::StatusOr<FoldedArray> Read(const std::string& file, FourAxes meaning,
                                 ReadOptions options = {});

absl::StatusOr<Matrix> Upload(const Client& client, const std::string& name, const Array& array,
                              PutOptions options = {});

// For a result that was finished here, and is kept as if the server had made it.
absl::StatusOr<Matrix> UploadResult(const Client& client, const std::string& name,
                                    const Array& result, const StoreOptions& options);

absl::StatusOr<Array> Download(const Matrix& matrix, const Conversion& conversion = {});

}  // namespace sparsewire::cli
