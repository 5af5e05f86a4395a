#include "client/cli/transfers.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/cli/progress_bar.h"
#include "core/io/array_file.h"

namespace sparsewire::cli {

bool HasExtension(const std::string& file, absl::string_view extension) {
  const std::string lower = absl::AsciiStrToLower(file);
  return absl::EndsWith(absl::StripSuffix(lower, ".gz"), extension);
}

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

absl::StatusOr<Matrix> UploadResult(const Client& client, const std::string& name,
                                    const Array& result, const StoreOptions& options) {
  return Upload(client, name, result,
                {.stage = options.stage, .if_generation = options.if_generation});
}

absl::StatusOr<Array> Download(const Matrix& matrix, const Conversion& conversion) {
  ProgressBar bar("Downloading");
  return matrix.Get({.conversion = conversion, .progress = bar.callback()});
}

}  // namespace sparsewire::cli
