#include "core/io/array_file.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/canonical.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/flatten.h"
#include "core/io/checkpoint.h"
#include "core/io/edge_list.h"
#include "core/io/gzip.h"
#include "core/io/matrix_market.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/io/safetensors_array.h"
#include "core/io/table.h"
#include "core/transpose.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;

absl::Status CheckIndicesOf(Array array) {
  RETURN_IF_ERROR(Canonical::CheckOutline(array));
  if (array.format == Format::kDense || IsGrouped(array.format)) return absl::OkStatus();
  // An item that millions share is not written out for each.
  if (array.batch) array.batch = std::min(array.items(), array.held_items());
  return Flatten(array).status();
}

// What a binary file holds, in `dtype`. Its indices are checked while an error can name the file.
absl::StatusOr<Array> Checked(Array array, DType dtype) {
  const absl::StatusOr<Elements> values = CastElements(array.values, dtype);
  RETURN_IF_ERROR(Prefixed("values", values.status()));
  array.values = *values;
  RETURN_IF_ERROR(CheckIndicesOf(array));
  return array;
}

// Rows and columns only trade names. The canonical form would take memory for each empty row.
absl::StatusOr<Array> TransposedSparse(const Array& sparse) {
  ASSIGN_OR_RETURN(Array flat, Flatten(sparse));
  std::swap(flat.shape[0], flat.shape[1]);
  std::swap(flat.row_indices, flat.column_indices);
  flat.row_labels = sparse.column_labels;
  flat.column_labels = sparse.row_labels;
  if (flat.format != Format::kCoo) {
    flat.format = flat.format == Format::kCsr ? Format::kCsc : Format::kCsr;
  }
  return flat;
}

absl::StatusOr<Array> Oriented(Array array, bool transpose) {
  if (!transpose) return array;
  if (array.batch) return Error(reason::kInvalidShape, "a batch cannot be transposed");
  if (array.format != Format::kDense) return TransposedSparse(array);
  ASSIGN_OR_RETURN(const Canonical matrix, Canonical::From(std::exchange(array, {})));
  ASSIGN_OR_RETURN(const Canonical transposed, Transposed(matrix));
  return transposed.parts();
}

// NumPy makes integers of any whole numbers, so they do not say that integer products are wanted.
absl::StatusOr<Array> FromNumPy(Array array, std::optional<DType> dtype) {
  const DType usual = IsInteger(array.dtype()) ? DType::kF64 : array.dtype();
  return Checked(std::move(array), dtype.value_or(usual));
}

absl::StatusOr<FoldedArray> LoadNpy(InputFile& file, FourAxes meaning, const ReadOptions& options) {
  ASSIGN_OR_RETURN(FoldedArray folded, ReadNpy(file, meaning));
  ASSIGN_OR_RETURN(folded.array, FromNumPy(std::move(folded.array), options.dtype));
  return folded;
}

// For a kind of file that holds nothing but matrices.
template <auto kRead>
absl::StatusOr<FoldedArray> LoadMatrix(InputFile& file, FourAxes /*meaning*/,
                                       const ReadOptions& options) {
  ASSIGN_OR_RETURN(Array array, kRead(file, options));
  return FoldedArray{std::move(array)};
}

absl::StatusOr<Array> LoadNpz(InputFile& file, const ReadOptions& options) {
  // The time goes into inflating the members, so the archive does the reporting.
  file.ReportTo(nullptr);
  ASSIGN_OR_RETURN(Buffer bytes, file.ReadAll());
  ASSIGN_OR_RETURN(Array array, ReadNpz(std::move(bytes), options.progress));
  return FromNumPy(std::move(array), options.dtype);
}

// A tensor that was packed one way is not read the other way: it would lose its pattern in silence.
absl::StatusOr<FoldedArray> ReadTensor(const Checkpoint& checkpoint, FourAxes meaning,
                                       const ReadOptions& options) {
  ASSIGN_OR_RETURN(const CheckpointTensor tensor, checkpoint.Find(options.tensor));
  const std::string label = absl::StrCat("tensor ", Quoted(tensor.name));
  if (tensor.packing && tensor.shape.size() == 2 &&
      options.transpose != (tensor.packing->axis == 0)) {
    return Error(reason::kInvalidField, label, " is packed along axis ", tensor.packing->axis,
                 options.transpose ? "; drop" : "; add",
                 " --transpose, or expand it first with compress --layout dense");
  }
  return Prefixed(label + ": ", checkpoint.Read(tensor, meaning));
}

absl::StatusOr<FoldedArray> LoadSafetensors(InputFile& file, FourAxes meaning,
                                            const ReadOptions& options) {
  ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(file));
  FoldedArray folded;
  Array& array = folded.array;
  if (checkpoint.IsOneArray() && !options.tensor) {
    ASSIGN_OR_RETURN(const Buffer bytes, checkpoint.ReadBytes(0, checkpoint.bytes()));
    ASSIGN_OR_RETURN(array, ReadSafetensorsArray(bytes));
  } else {
    ASSIGN_OR_RETURN(folded, ReadTensor(checkpoint, meaning, options));
  }
  if (options.progress) options.progress(checkpoint.bytes(), checkpoint.bytes());
  ASSIGN_OR_RETURN(array, Checked(array, options.dtype.value_or(array.dtype())));
  return folded;
}

absl::Status WriteSafetensors(const Array& array, ByteSink sink) {
  if (IsGrouped(array.format)) return WritePackedArray(array, {}, sink);
  RETURN_IF_ERROR(CheckIndicesOf(array));
  return WriteSafetensorsArray(array, sink);
}

struct FileKind {
  absl::string_view extension;
  absl::StatusOr<FoldedArray> (*read)(InputFile&, FourAxes, const ReadOptions&);
  absl::Status (*write)(const Array&, ByteSink);
  bool dense = false;
  bool sparse = false;
  bool batches = false;
  bool tensors = false;  // Has names for them, and can hold them packed.
  bool labels = false;
  absl::Status (*write_four_axes)(const Tensor&, ByteSink) = nullptr;

  bool Holds(Format format) const {
    return IsGrouped(format) ? tensors : format == Format::kDense ? dense : sparse;
  }
};

template <char kSeparator>
constexpr FileKind EdgeList(absl::string_view extension) {
  return {.extension = extension,
          .read = LoadMatrix<ReadEdgeList>,
          .write = [](const Array& array,
                      ByteSink sink) { return WriteEdgeList(array, kSeparator, sink); },
          .sparse = true,
          .labels = true};
}

template <char kSeparator>
constexpr FileKind EdgeListOrTable(absl::string_view extension) {
  FileKind kind = EdgeList<kSeparator>(extension);
  kind.write = [](const Array& array, ByteSink sink) {
    return (array.format == Format::kDense ? WriteTable : WriteEdgeList)(array, kSeparator, sink);
  };
  kind.dense = true;
  return kind;
}

constexpr std::array kFileKinds = {
    FileKind{.extension = ".mtx",
             .read = LoadMatrix<ReadMatrixMarket>,
             .write = WriteMatrixMarket,
             .dense = true,
             .sparse = true},
    FileKind{.extension = ".npz", .read = LoadMatrix<LoadNpz>, .write = WriteNpz, .sparse = true},
    FileKind{.extension = ".npy",
             .read = LoadNpy,
             .write = WriteNpy,
             .dense = true,
             .batches = true,
             .write_four_axes = WriteNpyTensor},
    FileKind{.extension = ".safetensors",
             .read = LoadSafetensors,
             .write = WriteSafetensors,
             .dense = true,
             .sparse = true,
             .batches = true,
             .tensors = true,
             .write_four_axes = WriteSafetensorsTensor},
    EdgeListOrTable<','>(".csv"),
    EdgeListOrTable<'\t'>(".tsv"),
    EdgeListOrTable<' '>(".txt"),
    EdgeList<' '>(".edges"),
    EdgeList<' '>(".edgelist"),
    EdgeList<' '>(".el"),
    EdgeList<' '>(".wel"),
};

absl::Status InFile(const fs::path& path, const absl::Status& status) {
  return Prefixed(Quoted(path.native()) + ": ", status);
}

// The kind that `path` names, among those that suit the `purpose`.
absl::StatusOr<FileKind> KindOf(const fs::path& path, absl::string_view purpose,
                                absl::FunctionRef<bool(const FileKind&)> suits) {
  const std::string name = absl::AsciiStrToLower(path.filename().native());
  std::vector<absl::string_view> extensions;
  for (const FileKind& kind : kFileKinds) {
    if (!suits(kind)) continue;
    if (absl::EndsWith(absl::StripSuffix(name, kGzipExtension), kind.extension)) return kind;
    extensions.push_back(kind.extension);
  }
  return InFile(path,
                Error(reason::kInvalidFile, purpose, "the name must end in ",
                      absl::StrJoin(extensions, " or "), ", with or without ", kGzipExtension));
}

absl::StatusOr<FileKind> KindOf(const fs::path& path) {
  return KindOf(path, "", [](const FileKind&) { return true; });
}

absl::StatusOr<FileKind> KindToHold(const fs::path& path, Format format, bool batch) {
  const char* what = format == Format::kDense || IsGrouped(format) ? NameOf(format) : "sparse";
  const std::string purpose = absl::StrCat("for a ", what, batch ? " batch, " : " matrix, ");
  return KindOf(path, purpose, [&](const FileKind& kind) {
    return kind.Holds(format) && (kind.batches || !batch);
  });
}

absl::StatusOr<FileKind> KindWithFourAxes(const fs::path& path) {
  return KindOf(path, "for images, ",
                [](const FileKind& kind) { return kind.write_four_axes != nullptr; });
}

absl::Status Write(const fs::path& path, absl::FunctionRef<absl::Status(ByteSink)> write) {
  const auto produce = [&](ByteSink sink) {
    // The sink's errors name the file already.
    absl::Status sunk;
    const auto note = [&](absl::string_view bytes) { return sunk = sink(bytes); };
    const absl::Status outcome = CatchBadAlloc([&] { return write(note); });
    return sunk.ok() ? InFile(path, outcome) : sunk;
  };
  return WriteFileOrGzip(path, produce);
}

absl::Status WriteUnfolded(const fs::path& path, const Array& dense,
                           const std::array<int64_t, 4>& extents, FourAxes meaning) {
  ASSIGN_OR_RETURN(const FileKind kind, KindWithFourAxes(path));
  return Write(path, [&](ByteSink sink) -> absl::Status {
    ASSIGN_OR_RETURN(const Dense checked, Dense::From(dense));
    const Tensor tensor = {{extents.begin(), extents.end()}, checked.Packed().array().values};
    const bool as_pytorch = kind.tensors && meaning == FourAxes::kFilter;
    return kind.write_four_axes(as_pytorch ? ChannelsFirst(tensor) : tensor, sink);
  });
}

}  // namespace

absl::StatusOr<Array> ReadArray(const fs::path& path, const ReadOptions& options) {
  ASSIGN_OR_RETURN(FoldedArray folded, ReadFolded(path, FourAxes::kRefused, options));
  return std::move(folded.array);
}

absl::StatusOr<FoldedArray> ReadFolded(const fs::path& path, FourAxes meaning,
                                       const ReadOptions& options) {
  if (options.dtype && !IsValue(*options.dtype)) {
    return Error(reason::kDTypeMismatch, NameOf(*options.dtype),
                 " is a dtype of indices, not of values");
  }
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(const FileKind kind,
                   KindOf(path, options.tensor ? "with --tensor, " : "",
                          [&](const FileKind& one) { return one.tensors || !options.tensor; }));
  if (file.most_bytes() == 0) return InFile(path, Error(reason::kInvalidFile, "the file is empty"));
  file.ReportTo(options.progress);
  absl::StatusOr<FoldedArray> read =
      CatchBadAlloc([&] { return kind.read(file, meaning, options); });
  RETURN_IF_ERROR(InFile(path, read.ok() ? Canonical::CheckOutline(read->array) : read.status()));
  if (read->extents && options.transpose) {
    return InFile(path, Error(reason::kInvalidShape, "four axes cannot be transposed"));
  }
  // ReadTensor has seen to it that a packed array is the way round that was asked for.
  const bool transpose = options.transpose && !IsGrouped(read->array.format);
  ASSIGN_OR_RETURN(read->array, Oriented(std::move(read->array), transpose));
  return read;
}

absl::Status CheckExtension(const fs::path& path, Format format) {
  return KindToHold(path, format, /*batch=*/false).status();
}

Format UsualFormat(const fs::path& path, Format source) {
  const absl::StatusOr<FileKind> kind = KindOf(path);
  // Only an edge list keeps labels, and is read back with nothing stated.
  if (source == Format::kDense && HoldsTable(path)) return Format::kCsr;
  if (!kind.ok() || kind->Holds(source)) return source;
  return kind->sparse ? Format::kCsr : Format::kDense;
}

absl::Status WriteArray(const fs::path& path, const Array& array) {
  if (IsGrouped(array.format) && array.layout == GroupLayout::kDense) {
    return WriteArray(path, {.shape = array.shape, .values = array.values});
  }
  ASSIGN_OR_RETURN(const FileKind kind, KindToHold(path, array.format, array.batch.has_value()));
  return Write(path, [&](ByteSink sink) { return kind.write(array, sink); });
}

bool HoldsLabels(const fs::path& path) {
  return KindOf(path, "", [](const FileKind& kind) { return kind.labels; }).ok();
}

bool HoldsTable(const fs::path& path) {
  return KindOf(path, "", [](const FileKind& kind) { return kind.labels && kind.dense; }).ok();
}

bool HoldsFourAxes(const fs::path& path) { return KindWithFourAxes(path).ok(); }

absl::Status CheckHoldsImages(const fs::path& path) { return KindWithFourAxes(path).status(); }

absl::Status WriteImages(const fs::path& path, const Array& images,
                         const std::array<int64_t, 4>& extents) {
  return WriteUnfolded(path, images, extents, FourAxes::kImages);
}

absl::Status WriteFilter(const fs::path& path, const FoldedArray& filter) {
  const Array& array = filter.array;
  if (!filter.extents || !HoldsFourAxes(path) || KeptFormat(array.format) == Format::kCsr) {
    return WriteArray(path, array);
  }
  if (array.format == Format::kDense) {
    return WriteUnfolded(path, array, *filter.extents, FourAxes::kFilter);
  }
  if (array.layout == GroupLayout::kDense) {
    return WriteFilter(path, {{.shape = array.shape, .values = array.values}, filter.extents});
  }
  RETURN_IF_ERROR(CheckExtension(path, array.format));
  return Write(path, [&](ByteSink sink) {
    return WritePackedArray(array, ShapeWithChannelsFirst(*filter.extents), sink);
  });
}

}  // namespace sparsewire
