#include "core/io/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "absl/strings/match.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/io/npy_header.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

static_assert(std::endian::native == std::endian::little);

// Elements that C++ has no safe type for. Unary + gives their value, as it does a number's.
struct Boolean {
  uint8_t byte;

  int operator+() const { return byte != 0; }
};

struct Half {
  uint16_t bits;

  double operator+() const {
    const int exponent = (bits >> 10) & 0x1F;
    const int fraction = bits & 0x3FF;
    const double special = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
    const double magnitude = exponent == 0x1F ? special
                             : exponent == 0  ? std::ldexp(fraction, -24)
                                              : std::ldexp(fraction + 0x400, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
  }
};

template <typename Stored>
auto ValueAt(const Buffer& data, int64_t index, bool big_endian) {
  std::array<std::byte, sizeof(Stored)> bytes;
  std::copy_n(data.data() + index * sizeof(Stored), sizeof(Stored), bytes.begin());
  if (big_endian) std::ranges::reverse(bytes);
  return +std::bit_cast<Stored>(bytes);
}

template <typename Stored, typename T>
absl::StatusOr<Elements> DecodeAs(const Buffer& data, bool big_endian) {
  if (std::is_same_v<Stored, T> && !big_endian) return Elements(kDTypeOf<T>, data);
  const int64_t count = std::ssize(data.As<Stored>());
  const Buffer decoded = Buffer::Allocate(count * SizeOf(kDTypeOf<T>));
  const std::span<T> values = decoded.As<T>();
  const int64_t bad = FindFirst(count, [&](int64_t at) {
    const auto value = ValueAt<Stored>(data, at, big_endian);
    values[at] = Cast<T>(value);
    return !Holds<T>(Cast<double>(value));
  });
  if (bad == count) return Elements(kDTypeOf<T>, decoded);
  const auto value = static_cast<double>(ValueAt<Stored>(data, bad, big_endian));
  return Error(reason::kInvalidFile, "element ", bad, ": ", NameOf(kDTypeOf<T>), " cannot hold ",
               NumberText(value));
}

// One of NumPy's element types.
struct StoredType {
  absl::string_view code;
  int64_t size;
  DType default_dtype;
  absl::StatusOr<Elements> (*decode)(const Buffer& data, bool big_endian, DType dtype);
};

template <typename Stored>
constexpr StoredType TypeOf(absl::string_view code, DType default_dtype = DType::kF64) {
  return {code, sizeof(Stored), default_dtype,
          [](const Buffer& data, bool big_endian, DType dtype) {
            return VisitValueType(
                dtype, [&]<typename T>(T) { return DecodeAs<Stored, T>(data, big_endian); });
          }};
}

constexpr std::array kStoredTypes = {
    TypeOf<double>("f8"),   TypeOf<float>("f4", DType::kF32),
    TypeOf<Half>("f2"),     TypeOf<int64_t>("i8"),
    TypeOf<int32_t>("i4"),  TypeOf<int16_t>("i2"),
    TypeOf<int8_t>("i1"),   TypeOf<uint64_t>("u8"),
    TypeOf<uint32_t>("u4"), TypeOf<uint16_t>("u2"),
    TypeOf<uint8_t>("u1"),  TypeOf<Boolean>("b1"),
};

absl::StatusOr<StoredType> TypeNamed(absl::string_view descr) {
  const absl::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto* const type = std::ranges::find(kStoredTypes, code, &StoredType::code);
  if (type != kStoredTypes.end()) return *type;
  if (absl::StartsWith(code, "O")) {
    return Error(reason::kInvalidFile, "the array holds pickled Python objects, not numbers");
  }
  if (absl::StartsWith(code, "c")) {
    return Error(reason::kInvalidFile, "complex values are not supported");
  }
  return Error(reason::kInvalidFile, "the element type ", Quoted(descr), " is not supported");
}

// Reads all that is left of `file`, which must be as much as the shape needs.
absl::StatusOr<Buffer> ReadData(InputFile& file, const std::vector<int64_t>& shape, int64_t width) {
  int64_t size = width;
  for (int64_t extent : shape) size = SaturatingProduct(size, extent);
  const auto wrong_length = [&](const char* how) {
    return Error(reason::kInvalidFile, "the file is too ", how, " for its shape, ",
                 ShapeText(shape), ", with ", width, " bytes an element");
  };
  if (size > file.most_bytes()) return wrong_length("short");
  // Asking for a byte too many also has the checksum of a gzipped file verified.
  const Buffer data = Buffer::Allocate(size + 1);
  ASSIGN_OR_RETURN(const int64_t count, file.Read(data.As<char>()));
  if (count != size) return wrong_length(count < size ? "short" : "long");
  return data.Slice(0, size);
}

}  // namespace

absl::StatusOr<Array> ReadNpy(InputFile& file, std::optional<DType> dtype) {
  ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(file));
  ASSIGN_OR_RETURN(const StoredType type, TypeNamed(header.descr));
  if (header.shape.size() > 2) {
    return Error(reason::kInvalidFile, "the array has ", header.shape.size(),
                 " extents, but a vector has 1 and a matrix has 2");
  }
  Array array = {.shape = header.shape.empty() ? std::vector<int64_t>{1} : header.shape};
  if (header.fortran_order && array.shape.size() == 2) array.strides = {1, array.shape[0]};

  ASSIGN_OR_RETURN(const Buffer data, ReadData(file, array.shape, type.size));
  const bool big_endian = absl::StartsWith(header.descr, ">");
  ASSIGN_OR_RETURN(array.values, type.decode(data, big_endian, dtype.value_or(type.default_dtype)));
  return array;
}

absl::Status WriteNpy(const Dense& array, ByteSink sink) {
  View view = array.view();
  const int64_t width = SizeOf(view.dtype);
  const int64_t bytes = view.layout.size() * width;
  Buffer packed;
  if (!view.layout.IsRowMajor() && !view.layout.IsColumnMajor()) {
    packed = Buffer::Allocate(bytes);
    const MutableView rows(packed.data(), view.dtype,
                           Layout::RowMajor(view.rows(), view.columns()));
    CopyElements(view, rows);
    view = rows;
  }
  RETURN_IF_ERROR(sink(SerializeNpyHeader({.descr = absl::StrCat("<f", width),
                                           .fortran_order = !view.layout.IsRowMajor(),
                                           .shape = array.array().shape})));
  return sink(absl::string_view(reinterpret_cast<const char*>(view.data), bytes));
}

}  // namespace sparsewire
