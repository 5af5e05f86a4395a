#include "client/cli/transfers.h"

#include "client/cli/progress_bar.h"
#include "core/io/array_file.h"

namespace sparsewire::cli {

absl::StatusOr<FoldedArray> Read(const std::string& file, FourAxes meaning, ReadOptions options) {
  ProgressBar bar("Reading");
  options.progress = bar.callback();
  return ReadFolded(file, meaning, options);
}

absl::StatusOr<Matrix> Upload(const Client& client, const std::string& name, const Array& array,
                              PutOptions options) {
  ProgressBar bar("Uploading");
  options.progress = bar.callback();
  return client.Put(name, array, options);
}

absl::StatusOr<Array> Download(const Matrix& matrix, const Conversion& conversion) {
  ProgressBar bar("Downloading");
  return matrix.Get({.conversion = conversion, .progress = bar.callback()});
}

}  // namespace sparsewire::cli
