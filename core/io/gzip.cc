#include "core/io/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

constexpr int64_t kPieceBytes = 128 * kKiB;

// Adding 16 to the window's bits asks zlib for a gzip wrapper.
constexpr int kGzipWindowBits = MAX_WBITS + 16;

absl::Status Deflate(z_stream& stream, absl::string_view input, int flush, ByteSink sink) {
  std::string output(kPieceBytes, '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = input.size();
  do {
    stream.next_out = reinterpret_cast<Bytef*>(output.data());
    stream.avail_out = output.size();
    deflate(&stream, flush);
    RETURN_IF_ERROR(sink({output.data(), output.size() - stream.avail_out}));
  } while (stream.avail_out == 0);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<InputFile> InputFile::Open(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const int64_t size, SizeOfFile(path));
  Handle file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read " + Quoted(path.native()));
  gzbuffer(file.get(), kPieceBytes);
  // A gzip of nothing is an empty file too.
  int outcome = Z_OK;
  const bool has_a_byte = gzungetc(gzgetc(file.get()), file.get()) >= 0;
  gzerror(file.get(), &outcome);
  return InputFile(path, std::move(file), has_a_byte || outcome != Z_OK ? size : 0);
}

bool InputFile::gzipped() const { return gzdirect(file_.get()) == 0; }

int64_t InputFile::most_bytes() const {
  return gzipped() ? SaturatingProduct(size_, kBestDeflateRatio) : size_;
}

absl::StatusOr<Buffer> InputFile::ReadAll() {
  // A byte to spare shows that the end was reached.
  Buffer bytes = Buffer::Allocate(size_ + 1);
  int64_t filled = 0;
  while (true) {
    ASSIGN_OR_RETURN(const int64_t count, Read(bytes.As<char>().subspan(filled)));
    filled += count;
    if (filled < bytes.size()) return bytes.Slice(0, filled);
    const Buffer larger = Buffer::Allocate(2 * filled);
    std::copy_n(bytes.data(), filled, larger.data());
    bytes = larger;
  }
}

absl::StatusOr<int64_t> InputFile::ReadSome(std::span<char> bytes) {
  const size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
  int outcome = Z_OK;
  gzerror(file_.get(), &outcome);
  if (progress_) progress_(std::clamp<int64_t>(gzoffset(file_.get()), 0, size_), size_);
  if (outcome == Z_OK) return count;
  if (outcome == Z_ERRNO) return absl::ErrnoToStatus(errno, "reading failed");
  return Error(reason::kInvalidFile, "the gzip data is ",
               outcome == Z_BUF_ERROR ? "cut short" : "damaged");
}

absl::Status Gzip(absl::FunctionRef<absl::Status(ByteSink)> produce, ByteSink sink) {
  z_stream stream{};
  // On digits, higher levels take several times as long and save little.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return Error(reason::kOutOfMemory, "there is no memory to compress with");
  }
  const absl::Cleanup end_stream = [&] { deflateEnd(&stream); };
  RETURN_IF_ERROR(produce([&](absl::string_view bytes) {
    // zlib counts its input in 32 bits.
    for (size_t at = 0; at < bytes.size(); at += kGiB) {
      RETURN_IF_ERROR(Deflate(stream, bytes.substr(at, kGiB), Z_NO_FLUSH, sink));
    }
    return absl::OkStatus();
  }));
  return Deflate(stream, "", Z_FINISH, sink);
}

absl::Status WriteFileOrGzip(const std::filesystem::path& path,
                             absl::FunctionRef<absl::Status(ByteSink)> produce) {
  if (!absl::EndsWithIgnoreCase(path.native(), kGzipExtension)) return WriteFile(path, produce);
  return WriteFile(path, [&](ByteSink sink) { return Gzip(produce, sink); });
}

}  // namespace sparsewire
