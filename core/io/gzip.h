// Streams of bytes that may be gzipped.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "core/io/file.h"

struct gzFile_s;

namespace sparsewire {

// A regular file, read once from its start, and inflated on the way if it is gzipped.
class InputFile {
 public:
  static absl::StatusOr<InputFile> Open(const std::filesystem::path& path);

  // Fills `bytes` and returns how many there were, which is fewer only at the end of the file.
  // Errors do not name the path.
  absl::StatusOr<int64_t> Read(std::span<char> bytes);

  // No more than this can be read in all, so a header that claims more is wrong.
  int64_t most_bytes() const { return most_bytes_; }

 private:
  using Handle = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

  InputFile(Handle file, int64_t most_bytes) : file_(std::move(file)), most_bytes_(most_bytes) {}

  Handle file_;
  int64_t most_bytes_;
};

// Gives `sink` the gzipped form of all that `produce` gives.
absl::Status Gzip(absl::FunctionRef<absl::Status(ByteSink)> produce, ByteSink sink);

}  // namespace sparsewire
