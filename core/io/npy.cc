#include "core/io/npy.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/strings/match.h"
#include "core/error.h"
#include "core/io/element_bytes.h"
#include "core/io/npy_header.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int64_t kGrain = 1 << 16;

// One of NumPy's element types.
struct StoredType {
  absl::string_view code;
  int64_t size;
  std::optional<DType> dtype;
  Elements (*widen)(const Buffer& data);  // For a type that has no dtype.
};

template <typename Stored, typename Meant>
Elements Widen(const Buffer& data) {
  const std::span<const Stored> stored = data.As<const Stored>();
  const Buffer wide = Buffer::Allocate(std::ssize(stored) * SizeOf(DType::kF64));
  std::ranges::transform(stored, wide.As<double>().begin(),
                         [](Stored number) { return static_cast<Meant>(number); });
  return {DType::kF64, wide};
}

constexpr StoredType Own(absl::string_view code, DType dtype) {
  return {code, SizeOf(dtype), dtype, nullptr};
}

template <typename Stored, typename Meant = double>
constexpr StoredType Foreign(absl::string_view code) {
  return {code, sizeof(Stored), std::nullopt, Widen<Stored, Meant>};
}

constexpr std::array kStoredTypes = {
    Own("f2", DType::kF16),  Own("f4", DType::kF32),       Own("f8", DType::kF64),
    Own("c8", DType::kC64),  Own("c16", DType::kC128),     Own("i1", DType::kI8),
    Own("i4", DType::kI32),  Own("i8", DType::kI64),       Foreign<int16_t>("i2"),
    Foreign<uint8_t>("u1"),  Foreign<uint16_t>("u2"),      Foreign<uint32_t>("u4"),
    Foreign<uint64_t>("u8"), Foreign<uint8_t, bool>("b1"),
};

absl::string_view WithoutByteOrder(absl::string_view descr) {
  return descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
}

absl::StatusOr<StoredType> TypeNamed(absl::string_view descr) {
  const absl::string_view code = WithoutByteOrder(descr);
  const auto* const type = std::ranges::find(kStoredTypes, code, &StoredType::code);
  if (type != kStoredTypes.end()) return *type;
  if (absl::StartsWith(code, "O")) {
    return Error(reason::kInvalidFile, "the array holds pickled Python objects, not numbers");
  }
  return Error(reason::kInvalidFile, "the element type ", Quoted(descr), " is not supported");
}

// Reads all that is left of `source`, which must be as much as the shape needs.
absl::StatusOr<Buffer> ReadData(ByteSource& source, const std::vector<int64_t>& shape,
                                int64_t width) {
  int64_t size = width;
  for (int64_t extent : shape) size = SaturatingProduct(size, extent);
  const auto wrong_length = [&](const char* how) {
    return Error(reason::kInvalidFile, "the file is too ", how, " for its shape, ",
                 ShapeText(shape), ", with ", width, " bytes an element");
  };
  if (size > source.most_bytes()) return wrong_length("short");
  // Asking for a byte too many also has the checksum of compressed data verified.
  const Buffer data = Buffer::Allocate(size + 1);
  ASSIGN_OR_RETURN(const int64_t count, source.Read(data.As<char>()));
  if (count != size) return wrong_length(count < size ? "short" : "long");
  return data.Slice(0, size);
}

void SwapBytes(const Buffer& data, int64_t width) {
  ParallelFor(data.size(), kGrain * width, [&](int64_t begin, int64_t end) {
    for (int64_t at = begin; at < end; at += width) {
      std::reverse(data.data() + at, data.data() + at + width);
    }
  });
}

absl::StatusOr<Elements> ReadElements(ByteSource& source, const NpyHeader& header) {
  ASSIGN_OR_RETURN(const StoredType type, TypeNamed(header.descr));
  ASSIGN_OR_RETURN(const Buffer data, ReadData(source, header.shape, type.size));
  if (absl::StartsWith(header.descr, ">")) {
    SwapBytes(data, type.dtype && IsComplex(*type.dtype) ? type.size / 2 : type.size);
  }
  return type.dtype ? Elements(*type.dtype, data) : type.widen(data);
}

// `shape` has two to four extents, none of them 0.
Elements FromFortranOrder(const Elements& elements, const std::vector<int64_t>& shape) {
  const DType dtype = elements.dtype();
  const int64_t first = shape.front();
  const int64_t second = shape.size() > 2 ? shape[1] : 1;
  const int64_t third = shape.size() > 3 ? shape[2] : 1;
  const int64_t last = shape.back();
  const int64_t planes = second * third;
  const Buffer packed = Buffer::Allocate(elements.bytes());
  for (int64_t plane = 0; plane < planes; ++plane) {
    const int64_t from = plane * first * SizeOf(dtype);
    const int64_t to = (plane % second * third + plane / second) * last * SizeOf(dtype);
    CopyElements({elements.data() + from, dtype, {first, last, 1, first * planes}},
                 {packed.data() + to, dtype, {first, last, planes * last, 1}});
  }
  return {dtype, packed};
}

}  // namespace

absl::StatusOr<FoldedArray> ReadNpy(ByteSource& source, FourAxes meaning) {
  ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(source));
  ASSIGN_OR_RETURN(FoldedArray folded, Fold({.shape = header.shape}, meaning));
  Array& array = folded.array;
  ASSIGN_OR_RETURN(array.values, ReadElements(source, header));
  if (!header.fortran_order || array.shape.size() != 2) return folded;
  if (!folded.extents) {
    array.strides = {array.items(), SaturatingProduct(array.items(), array.rows())};
    if (array.batch) array.batch_stride = 1;
  } else if (!array.values.empty()) {
    array.values = FromFortranOrder(array.values, header.shape);
  }
  return folded;
}

absl::StatusOr<Tensor> ReadNpyTensor(ByteSource& source) {
  ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(source));
  const size_t rank = header.shape.size();
  if (rank > 3) return Error(reason::kInvalidFile, "the array has ", rank, " extents");
  ASSIGN_OR_RETURN(const Elements elements, ReadElements(source, header));
  const bool reversed = header.fortran_order && rank > 1 && !elements.empty();
  return Tensor{header.shape, reversed ? FromFortranOrder(elements, header.shape) : elements};
}

absl::StatusOr<std::string> ReadNpyString(ByteSource& source) {
  constexpr int64_t kLongestString = 256;
  ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(source));
  if (WithoutByteOrder(header.descr).find_first_of("SU") != 0) {
    return Error(reason::kInvalidFile, "the element type is ", Quoted(header.descr),
                 ", which is not a string");
  }
  std::string text(kLongestString, '\0');
  RETURN_IF_ERROR(source.Read(text).status());
  // Strings are padded with zero bytes, and Unicode ones have three more beside each ASCII letter.
  std::erase(text, '\0');
  return text;
}

absl::Cord SerializeNpy(const Tensor& tensor) {
  const auto* const type = std::ranges::find(kStoredTypes, tensor.dtype(), &StoredType::dtype);
  absl::Cord bytes(SerializeNpyHeader(
      {.descr = absl::StrCat(type->size == 1 ? "|" : "<", type->code), .shape = tensor.shape}));
  bytes.Append(SharedBytes(tensor.elements));
  return bytes;
}

absl::Cord SerializeNpy(absl::string_view text) {
  return absl::Cord(
      absl::StrCat(SerializeNpyHeader({.descr = absl::StrCat("|S", text.size())}), text));
}

absl::Status WriteNpy(const Array& dense, ByteSink sink) {
  ASSIGN_OR_RETURN(const Dense checked, Dense::From(dense));
  return WriteNpyTensor(Tensor::Of(checked), sink);
}

absl::Status WriteNpyTensor(const Tensor& tensor, ByteSink sink) {
  if (tensor.dtype() == DType::kBF16) {
    return Error(reason::kDTypeMismatch, "NumPy has no bf16; write .safetensors, or cast to f32");
  }
  return Pour(SerializeNpy(tensor), sink);
}

}  // namespace sparsewire
