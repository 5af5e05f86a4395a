#include "core/io/array_file.h"

#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/io/matrix_market.h"
#include "core/io/npy.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

constexpr absl::string_view kGzipExtension = ".gz";

struct FileType {
  absl::string_view extension;
  absl::StatusOr<Array> (*read)(InputFile&, std::optional<DType>);
  absl::Status (*write_dense)(const Dense&, ByteSink);
  absl::Status (*write_sparse)(const CanonicalCsr&, ByteSink);  // Null if it holds none.
};

constexpr std::array kFileTypes = {
    FileType{".mtx", ReadMatrixMarket, WriteMatrixMarket, WriteMatrixMarket},
    FileType{".npy", ReadNpy, WriteNpy, nullptr},
};

absl::Status InFile(const fs::path& path, const absl::Status& status) {
  return Prefixed(Quoted(path.native()) + ": ", status);
}

// The type that `path` names, among those that can hold an array in `format`.
absl::StatusOr<FileType> TypeOf(const fs::path& path, Format format) {
  const std::string name = absl::AsciiStrToLower(path.filename().native());
  std::vector<absl::string_view> extensions;
  for (const FileType& type : kFileTypes) {
    if (format != Format::kDense && type.write_sparse == nullptr) continue;
    if (absl::EndsWith(absl::StripSuffix(name, kGzipExtension), type.extension)) return type;
    extensions.push_back(type.extension);
  }
  return InFile(
      path, Error(reason::kInvalidFile, format == Format::kDense ? "" : "for a sparse matrix, ",
                  "the name must end in ", absl::StrJoin(extensions, " or "), ", with or without ",
                  kGzipExtension));
}

absl::Status CheckValueType(DType dtype) {
  if (IsValue(dtype)) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, NameOf(dtype), " is a dtype of indices, not of values");
}

absl::Status Serialize(const FileType& type, const Array& array, ByteSink sink) {
  if (array.format == Format::kDense) {
    ASSIGN_OR_RETURN(const Dense dense, Dense::From(array));
    return type.write_dense(dense, sink);
  }
  ASSIGN_OR_RETURN(const CanonicalCsr sparse, CanonicalCsr::From(array));
  return type.write_sparse(sparse, sink);
}

}  // namespace

absl::StatusOr<Array> ReadArray(const fs::path& path, const ReadOptions& options) {
  if (options.dtype) RETURN_IF_ERROR(CheckValueType(*options.dtype));
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(const FileType type, TypeOf(path, Format::kDense));
  absl::StatusOr<Array> array = type.read(file, options.dtype);
  RETURN_IF_ERROR(InFile(path, array.ok() ? CheckOutline(*array) : array.status()));
  return array;
}

absl::Status CheckExtension(const fs::path& path, Format format) {
  return TypeOf(path, format).status();
}

Format UsualFormat(const fs::path& path, Format source) {
  return TypeOf(path, source).ok() ? source : Format::kDense;
}

absl::Status WriteArray(const fs::path& path, const Array& array) {
  RETURN_IF_ERROR(CheckValueType(array.dtype()));
  ASSIGN_OR_RETURN(const FileType type, TypeOf(path, array.format));
  const auto produce = [&](ByteSink sink) { return Serialize(type, array, sink); };
  if (!absl::EndsWithIgnoreCase(path.native(), kGzipExtension)) return WriteFile(path, produce);
  return WriteFile(path, [&](ByteSink sink) { return Gzip(produce, sink); });
}

}  // namespace sparsewire
