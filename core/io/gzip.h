// Streams of bytes that may be gzipped.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "core/io/byte_source.h"
#include "core/io/file.h"
#include "core/io/read_options.h"

struct gzFile_s;

namespace sparsewire {

// A regular file, which is inflated on the way if it is gzipped.
class InputFile : public ByteSource {
 public:
  static absl::StatusOr<InputFile> Open(const std::filesystem::path& path);

  // From now on, `progress` is told how many bytes of the file, as it is stored, have been read.
  void ReportTo(ReadProgress progress) { progress_ = std::move(progress); }

  // All that is left, aligned to a cache line.
  absl::StatusOr<Buffer> ReadAll();

  const std::filesystem::path& path() const { return path_; }
  bool gzipped() const;
  int64_t most_bytes() const override;

 private:
  using Handle = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

  InputFile(std::filesystem::path path, Handle file, int64_t size)
      : path_(std::move(path)), file_(std::move(file)), size_(size) {}

  absl::StatusOr<int64_t> ReadSome(std::span<char> bytes) override;

  std::filesystem::path path_;
  Handle file_;
  int64_t size_;
  ReadProgress progress_;
};

// Gives `sink` the gzipped form of all that `produce` gives.
absl::Status Gzip(absl::FunctionRef<absl::Status(ByteSink)> produce, ByteSink sink);

inline constexpr absl::string_view kGzipExtension = ".gz";

// WriteFile, through Gzip if the path has that extension.
absl::Status WriteFileOrGzip(const std::filesystem::path& path,
                             absl::FunctionRef<absl::Status(ByteSink)> produce);

}  // namespace sparsewire
