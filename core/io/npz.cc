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
#include "core/io/npy_header.h"
#include "core/io/zip_archive.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

using Shape = std::vector<int64_t>;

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

// A member's shape, from its header alone. Members that disagree are refused on their shapes, since
// each can inflate to a thousand times its size.
absl::StatusOr<Shape> ShapeOf(ZipArchive& archive, absl::string_view key, size_t rank = 1) {
  return ReadMember(archive, key, [&](ByteSource& source) -> absl::StatusOr<Shape> {
    ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(source));
    if (header.shape.size() == rank) return header.shape;
    return Error(reason::kInvalidFile, "the array has ", header.shape.size(),
                 " extents, but needs ", rank);
  });
}

// As many elements as `shape` has, with no memory behind them.
Elements Hollow(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count = SaturatingProduct(count, extent);
  return Elements::Borrow(DType::kI64, nullptr, count);
}

absl::StatusOr<Tensor> ReadData(ZipArchive& archive) {
  return ReadMember(archive, "data", ReadNpyTensor);
}

absl::StatusOr<Elements> ReadIndices(ZipArchive& archive, absl::string_view key) {
  return ReadMember(archive, key, [&](ByteSource& source) -> absl::StatusOr<Elements> {
    ASSIGN_OR_RETURN(const Tensor tensor, ReadNpyTensor(source));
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
  ASSIGN_OR_RETURN(const Shape rank, ShapeOf(archive, "shape"));
  if (rank[0] != 1 && rank[0] != 2) {
    return Error(reason::kInvalidFile, "shape.npy has ", rank[0],
                 " extents, but a sparse array has 1 or 2");
  }
  ASSIGN_OR_RETURN(const Elements shape, ReadIndices(archive, "shape"));
  const bool vector = shape.size() == 1;
  const Frame frame = {shape.IndexAt(0), vector ? 1 : shape.IndexAt(1), vector};
  RETURN_IF_ERROR(CheckOutline(CooArray(frame.rows, frame.columns, {}, {}, {})));
  return frame;
}

struct IndexMember {
  const char* key;
  Elements Array::*part;
};

// Gives `array` its values and those indices.
absl::StatusOr<Array> ReadParts(ZipArchive& archive, Array array,
                                std::initializer_list<IndexMember> members) {
  const bool blocks = array.format == Format::kBsr;
  ASSIGN_OR_RETURN(const Shape data_shape, ShapeOf(archive, "data", blocks ? 3 : 1));
  array.values = Hollow(data_shape);
  if (blocks) array.block_shape = {data_shape[1], data_shape[2]};
  for (const auto& [key, part] : members) {
    ASSIGN_OR_RETURN(const Shape shape, ShapeOf(archive, key));
    array.*part = Hollow(shape);
  }
  RETURN_IF_ERROR(CheckOutline(array));

  ASSIGN_OR_RETURN(const Tensor data, ReadData(archive));
  array.values = data.elements;
  for (const auto& [key, part] : members) {
    ASSIGN_OR_RETURN(array.*part, ReadIndices(archive, key));
  }
  return array;
}

absl::StatusOr<Array> ReadCoo(ZipArchive& archive, const Frame& frame) {
  if (!archive.Has(MemberName("coords"))) {
    return ReadParts(archive, CooArray(frame.rows, frame.columns, {}, {}, {}),
                     {{"row", &Array::row_indices}, {"col", &Array::column_indices}});
  }
  ASSIGN_OR_RETURN(const Shape data_shape, ShapeOf(archive, "data"));
  ASSIGN_OR_RETURN(const Shape coords_shape, ShapeOf(archive, "coords", 2));
  const int64_t count = data_shape[0];
  if (const Shape needed = {frame.vector ? 1 : 2, count}; coords_shape != needed) {
    return Error(reason::kInvalidFile, "coords.npy is ", ShapeText(coords_shape),
                 ", but shape.npy and data.npy need ", ShapeText(needed));
  }
  ASSIGN_OR_RETURN(const Tensor data, ReadData(archive));
  ASSIGN_OR_RETURN(const Elements coords, ReadIndices(archive, "coords"));
  return CooArray(
      frame.rows, frame.columns, coords.Slice(0, count),
      frame.vector ? Elements::Own(std::vector<int32_t>(count)) : coords.Slice(count, count),
      data.elements);
}

absl::StatusOr<Array> ReadCompressed(ZipArchive& archive, const Frame& frame, Format format) {
  // SciPy compresses a vector as one row, which has the very parts of one column.
  if (frame.vector && format == Format::kCsr) format = Format::kCsc;
  const auto indices = format == Format::kCsc ? &Array::row_indices : &Array::column_indices;
  ASSIGN_OR_RETURN(Array array,
                   ReadParts(archive, {.format = format, .shape = {frame.rows, frame.columns}},
                             {{"indices", indices}, {"indptr", &Array::offsets}}));
  // SciPy ignores entries past the last offset.
  array.padded = array.offsets.IndexAt(array.offsets.size() - 1) < (array.*indices).size();
  return array;
}

absl::StatusOr<Array> ReadDia(ZipArchive& archive, const Frame& frame) {
  ASSIGN_OR_RETURN(const Shape data_shape, ShapeOf(archive, "data", 2));
  ASSIGN_OR_RETURN(const Shape offsets_shape, ShapeOf(archive, "offsets"));
  if (offsets_shape[0] != data_shape[0]) {
    return Error(reason::kInvalidFile, "data.npy has ", data_shape[0],
                 " diagonals, but offsets.npy has ", offsets_shape[0]);
  }
  ASSIGN_OR_RETURN(const Tensor data, ReadData(archive));
  ASSIGN_OR_RETURN(const Elements offsets, ReadIndices(archive, "offsets"));
  return CooOfDiagonals({frame.rows, frame.columns}, offsets, data);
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
  if (!format || KeptFormat(*format) != Format::kCsr) {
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
