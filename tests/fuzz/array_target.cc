// Array validation. An input spells out each field of an Array, and then of a Conversion.
#include <algorithm>
#include <optional>

#include "core/convert.h"
#include "core/error.h"
#include "tests/fuzz/pieces.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace sparsewire {
namespace {

constexpr int kFormatCount = kFormats.size() + kGroupedFormats.size();

struct Case {
  Array array;
  Conversion conversion;
};

// Reads a piece into each field that it is shown. Every piece gives some value.
class FieldReader {
 public:
  explicit FieldReader(absl::string_view input) : pieces_(input) {}

  template <typename T>
  void Choice(T& field, int count) {
    field = static_cast<T>(FirstByte(pieces_.Take()) % count);
  }

  template <typename T>
  void Choice(std::optional<T>& field, int count) {
    const absl::string_view piece = pieces_.Take();
    if (!piece.empty()) field = static_cast<T>(FirstByte(piece) % count);
  }

  void Field(Elements& field) {
    DType dtype = {};
    Choice(dtype, kDTypes.size());
    field = Take(dtype);
  }

  void Field(std::vector<int64_t>& field) {
    const Elements numbers = Take(DType::kI64);
    field.assign(numbers.As<int64_t>().begin(), numbers.As<int64_t>().end());
  }

  void Field(std::optional<int64_t>& field) {
    if (const Elements numbers = Take(DType::kI64); !numbers.empty()) field = numbers.IndexAt(0);
  }

 private:
  static int FirstByte(absl::string_view piece) { return piece.empty() ? 0 : uint8_t(piece[0]); }

  // In memory of their own, so that the sanitizer sees a read past their end.
  Elements Take(DType dtype) {
    const absl::string_view piece = pieces_.Take();
    const Buffer bytes = Buffer::Allocate(std::ssize(piece) / SizeOf(dtype) * SizeOf(dtype));
    piece.copy(bytes.As<char>().data(), bytes.size());
    return {dtype, bytes};
  }

  Pieces pieces_;
};

// The way back.
struct FieldWriter {
  template <typename T>
  void Choice(T field, int) {
    pieces.emplace_back(1, static_cast<char>(field));
  }

  template <typename T>
  void Choice(std::optional<T> field, int) {
    pieces.emplace_back(field ? 1 : 0, static_cast<char>(field.value_or(T{})));
  }

  void Field(const Elements& field) {
    Choice(field.dtype(), kDTypes.size());
    pieces.push_back(ToBytes(field));
  }

  void Field(const std::vector<int64_t>& field) { pieces.push_back(ToBytes(Elements::Own(field))); }
  void Field(std::optional<int64_t> field) { Field(std::vector(field ? 1 : 0, field.value_or(0))); }

  std::vector<std::string> pieces;
};

void VisitFields(Case& one, auto& visitor) {
  Array& array = one.array;
  visitor.Choice(array.format, kFormatCount);
  visitor.Choice(array.layout, kGroupLayouts.size());
  visitor.Choice(array.padded, 2);
  for (auto* list : {&array.shape, &array.strides, &array.block_shape, &array.entries}) {
    visitor.Field(*list);
  }
  visitor.Field(array.batch);
  visitor.Field(array.batch_stride);
  for (Elements* part : {&array.offsets, &array.row_indices, &array.column_indices,
                         &array.batch_offsets, &array.meta, &array.values}) {
    visitor.Field(*part);
  }
  Conversion& conversion = one.conversion;
  visitor.Choice(conversion.format, kFormatCount);
  visitor.Choice(conversion.layout, kGroupLayouts.size());
  visitor.Choice(conversion.dtype, kDTypes.size());
  visitor.Choice(conversion.index_dtype, kDTypes.size());
  visitor.Choice(conversion.drop_zeros, 2);
  visitor.Choice(conversion.truncate, 2);
  visitor.Field(conversion.block_shape);
  visitor.Field(conversion.capacity);
}

absl::string_view ElementAt(View view, int64_t row, int64_t column) {
  const int64_t size = SizeOf(view.dtype);
  return {reinterpret_cast<const char*>(view.data) + view.layout.Offset(row, column) * size,
          static_cast<size_t>(size)};
}

void RequireArrangementsAgree(const Dense& dense) {
  const Dense packed = dense.Packed();
  const Dense stacked = dense.Stacked();
  const Dense joined = dense.SideBySide();
  const int64_t rows = dense.array().rows();
  const int64_t columns = dense.array().columns();
  for (int64_t at = 0; at < dense.size(); ++at) {
    const int64_t item = at / columns / rows;
    const int64_t row = at / columns % rows;
    const int64_t column = at % columns;
    const absl::string_view element = ElementAt(dense.view(item), row, column);
    Require(element == ElementAt(packed.view(item), row, column) &&
                element == ElementAt(stacked.view(), item * rows + row, column) &&
                element == ElementAt(joined.view(), row, item * columns + column),
            "every arrangement of a dense array has the same elements");
  }
}

absl::StatusOr<Canonical> ConvertAndReadBack(const Canonical& source,
                                             const Conversion& conversion) {
  ASSIGN_OR_RETURN(const int64_t fewest_bytes, CheckConversion(source.outline(), conversion));
  RETURN_IF_ERROR(Admit(fewest_bytes));
  if (IsGrouped(conversion.format.value_or(source.outline().format))) {
    RETURN_IF_ERROR(Admit(source.outline().size()));
  }
  ASSIGN_OR_RETURN(const Array result, Convert(source, conversion, Recoder::Host(), Admit));
  return Required(Canonical::From(result));
}

Array NonZerosOf(const Canonical& array) {
  return Required(Convert(array, {.format = Format::kCsr, .drop_zeros = true}));
}

void RequireRoundTrip(const Canonical& source, const Conversion& conversion) {
  const absl::StatusOr<Canonical> back = ConvertAndReadBack(source, conversion);
  if (!RequireClear(back.status()).ok()) return;
  const DType dtype = source.outline().dtype;
  if (back->outline().dtype != dtype || conversion.truncate || !IsValue(dtype)) return;
  const Array before = NonZerosOf(source);
  RequireSame(NonZerosOf(*back), before, "a conversion keeps every non-zero, bit for bit");
}

absl::Status Run(absl::string_view input) {
  Case one;
  FieldReader reader(input);
  VisitFields(one, reader);
  const absl::StatusOr<Dense> dense = Dense::From(one.array);
  if (RequireClear(dense.status()).ok() && Admit(dense->size()).ok()) {
    RequireArrangementsAgree(*dense);
  }
  const absl::StatusOr<Canonical> canonical = Canonicalize(one.array);
  RETURN_IF_ERROR(RequireClear(canonical.status()));
  // The way between formats is through CSR, which has an offset for each row of each item.
  const Outline& outline = canonical->outline();
  if (Admit(outline.items() * (outline.rows() + 1)).ok()) {
    RequireRoundTrip(*canonical, one.conversion);
  }
  return absl::OkStatus();
}

// Each array goes to the format that it has, from which one changed byte leads to any other.
std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const Array& array : SampleArrays()) {
    Case one = {array,
                {.format = array.format,
                 .dtype = array.dtype(),
                 .block_shape = array.block_shape,
                 .layout = array.layout}};
    if (!array.entries.empty()) one.conversion.capacity = std::ranges::max(array.entries);
    FieldWriter writer;
    VisitFields(one, writer);
    seeds.push_back(Pieces::Join(writer.pieces));
  }
  return seeds;
}

}  // namespace

const FuzzTarget kArrayTarget = {"array", Seeds, Run};

}  // namespace sparsewire
