#include "core/io/npz.h"

#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/cast.h"
#include "core/convert.h"
#include "core/error.h"
#include "core/io/diagonals.h"
#include "core/io/npy.h"
#include "core/io/zip_archive.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

std::string MemberName(absl::string_view key) { return absl::StrCat(key, ".npy"); }

// What `read` makes of a member. An error starts with the member's name.
template <typename Read>
auto ReadMember(ZipArchive& archive, absl::string_view key, Read read) {
  const std::string name = MemberName(key);
  const auto source = archive.OpenMember(name);
  using Result = decltype(read(**source));
  Result result = source.ok() ? read(**source) : Result(source.status());
  return result.ok() ? result : Result(Prefixed(name + ": ", result.status()));
}

absl::StatusOr<Tensor> ReadTensorOfRank(ByteSource& source, size_t rank) {
  ASSIGN_OR_RETURN(Tensor tensor, ReadNpyTensor(source));
  if (tensor.shape.size() == rank) return tensor;
  return Error(reason::kInvalidFile, "the array has ", tensor.shape.size(), " extents, but needs ",
               rank);
}

absl::StatusOr<Tensor> ReadData(ZipArchive& archive, size_t rank) {
  return ReadMember(archive, "data",
                    [&](ByteSource& source) { return ReadTensorOfRank(source, rank); });
}

absl::StatusOr<Elements> ReadIndices(ZipArchive& archive, absl::string_view key, size_t rank = 1) {
  return ReadMember(archive, key, [&](ByteSource& source) -> absl::StatusOr<Elements> {
    ASSIGN_OR_RETURN(const Tensor tensor, ReadTensorOfRank(source, rank));
    return IsIndex(tensor.dtype()) ? tensor.elements : CastElements(tensor.elements, DType::kI64);
  });
}

absl::StatusOr<std::string> ReadFormat(ZipArchive& archive) {
  if (archive.Has(MemberName("format"))) return ReadMember(archive, "format", ReadNpyString);
  return Error(reason::kInvalidFile,
               "scipy.sparse.save_npz did not write this archive: it has no format.npy, but only ",
               Quoted(absl::StrJoin(archive.Names(), ", ")), "; a dense array goes in a .npy file");
}

// The matrix that the archive describes, with no entries yet.
struct Frame {
  int64_t rows;
  int64_t columns;
  bool vector;
};

absl::StatusOr<Frame> ReadFrame(ZipArchive& archive) {
  ASSIGN_OR_RETURN(const Elements shape, ReadIndices(archive, "shape"));
  if (shape.size() != 1 && shape.size() != 2) {
    return Error(reason::kInvalidFile, "shape.npy has ", shape.size(),
                 " extents, but a sparse array has 1 or 2");
  }
  const bool vector = shape.size() == 1;
  const Frame frame = {shape.IndexAt(0), vector ? 1 : shape.IndexAt(1), vector};
  RETURN_IF_ERROR(CheckOutline(CooArray(frame.rows, frame.columns, {}, {}, {})));
  return frame;
}

absl::StatusOr<Array> ReadCoo(ZipArchive& archive, const Frame& frame) {
  ASSIGN_OR_RETURN(const Tensor data, ReadData(archive, 1));
  Array array = CooArray(frame.rows, frame.columns, {}, {}, data.elements);
  if (!archive.Has(MemberName("coords"))) {
    ASSIGN_OR_RETURN(array.row_indices, ReadIndices(archive, "row"));
    ASSIGN_OR_RETURN(array.column_indices, ReadIndices(archive, "col"));
    return array;
  }
  ASSIGN_OR_RETURN(const Elements coords, ReadIndices(archive, "coords", 2));
  const int64_t count = frame.vector ? coords.size() : coords.size() / 2;
  array.row_indices = coords.Slice(0, count);
  array.column_indices = frame.vector ? Elements::Own(std::vector<int32_t>(count))
                                      : coords.Slice(count, coords.size() - count);
  return array;
}

absl::StatusOr<Array> ReadCompressed(ZipArchive& archive, const Frame& frame, Format format) {
  // SciPy compresses a vector as one row, which has the very parts of one column.
  if (frame.vector && format == Format::kCsr) format = Format::kCsc;
  ASSIGN_OR_RETURN(const Tensor data, ReadData(archive, format == Format::kBsr ? 3 : 1));
  Array array = {.format = format, .shape = {frame.rows, frame.columns}, .values = data.elements};
  if (format == Format::kBsr) array.block_shape = {data.shape[1], data.shape[2]};
  Elements& indices = format == Format::kCsc ? array.row_indices : array.column_indices;
  ASSIGN_OR_RETURN(indices, ReadIndices(archive, "indices"));
  ASSIGN_OR_RETURN(array.offsets, ReadIndices(archive, "indptr"));
  // SciPy ignores entries past the last offset.
  array.padded =
      !array.offsets.empty() && array.offsets.IndexAt(array.offsets.size() - 1) < indices.size();
  return array;
}

absl::StatusOr<Array> ReadDia(ZipArchive& archive, const Frame& frame) {
  ASSIGN_OR_RETURN(const Tensor data, ReadData(archive, 2));
  ASSIGN_OR_RETURN(const Elements offsets, ReadIndices(archive, "offsets"));
  if (offsets.size() != data.shape[0]) {
    return Error(reason::kInvalidFile, "data.npy has ", data.shape[0],
                 " diagonals, but offsets.npy has ", offsets.size());
  }
  return CooOfDiagonals(frame.rows, frame.columns, offsets, data);
}

absl::StatusOr<Array> AsSciPyHoldsIt(const Array& sparse) {
  ASSIGN_OR_RETURN(const Canonical canonical, Canonical::From(sparse));
  const Elements& indices =
      sparse.format == Format::kCsc ? sparse.row_indices : sparse.column_indices;
  return Convert(canonical, {.format = sparse.format,
                             .dtype = IsShortFloat(sparse.dtype()) ? DType::kF32 : sparse.dtype(),
                             .index_dtype = indices.empty() ? DType::kI32 : indices.dtype(),
                             .block_shape = sparse.block_shape});
}

}  // namespace

absl::StatusOr<Array> ReadNpz(Buffer file, ReadProgress progress) {
  ASSIGN_OR_RETURN(ZipArchive archive, ZipArchive::Open(std::move(file), std::move(progress)));
  ASSIGN_OR_RETURN(const std::string name, ReadFormat(archive));
  ASSIGN_OR_RETURN(const Frame frame, ReadFrame(archive));
  if (name == "dia") return ReadDia(archive, frame);
  const std::optional<Format> format = FormatNamed(name);
  if (!format || format == Format::kDense) {
    return Error(reason::kInvalidFile, "format.npy is ", Quoted(name),
                 ", but must be csr, csc, coo, bsr or dia");
  }
  return format == Format::kCoo ? ReadCoo(archive, frame) : ReadCompressed(archive, frame, *format);
}

absl::Status WriteNpz(const Array& sparse, ByteSink sink) {
  ASSIGN_OR_RETURN(const Array array, AsSciPyHoldsIt(sparse));
  std::map<std::string, absl::Cord> members;
  const auto add = [&](absl::string_view key, const auto& contents) {
    members[MemberName(key)] = SerializeNpy(contents);
  };
  Tensor data = Tensor::Flat(array.values);
  if (array.format == Format::kBsr) {
    data.shape = {array.column_indices.size(), array.block_shape[0], array.block_shape[1]};
  }
  add("format", NameOf(array.format));
  add("shape", Tensor::Flat(Elements::Own(array.shape)));
  add("data", data);
  if (array.format == Format::kCoo) {
    add("row", Tensor::Flat(array.row_indices));
    add("col", Tensor::Flat(array.column_indices));
  } else {
    add("indptr", Tensor::Flat(array.offsets));
    add("indices",
        Tensor::Flat(array.format == Format::kCsc ? array.row_indices : array.column_indices));
  }
  return WriteZipArchive(members, sink);
}

}  // namespace sparsewire
