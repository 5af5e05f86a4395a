#include "core/error.h"
#include "core/io/fields.h"
#include "core/io/matrix_market.h"
#include "core/io/matrix_market_header.h"
#include "core/io/symmetry.h"
#include "core/io/text_reader.h"
#include "core/io/triplets.h"

namespace sparsewire {
namespace {

using Header = MatrixMarketHeader;

[[gnu::cold]] absl::Status ExpectedIndex(Fields entry, const char* axis, int64_t extent) {
  return entry.Expected(absl::StrCat("a ", axis, " index from 1 to ", extent));
}

absl::Status TakeIndex(Fields& entry, const char* axis, int64_t extent, int32_t& index) {
  const Fields before = entry;
  int64_t from_one = 0;
  if (!entry.TakeInteger(from_one) || from_one < 1 || from_one > extent) {
    return ExpectedIndex(before, axis, extent);
  }
  index = static_cast<int32_t>(from_one - 1);
  return absl::OkStatus();
}

absl::Status TakeValue(Fields& entry, const Header& header, Complex<double>& value) {
  if (!entry.TakeReal(value.real)) return entry.Expected("a number that fits f64");
  if (header.complex && !entry.TakeReal(value.imag)) {
    return entry.Expected("an imaginary part that fits f64");
  }
  return absl::OkStatus();
}

absl::Status Store(Complex<double> value, const Header& header, const ValueSlots& slots,
                   int64_t at) {
  // The mirror image must fit too, and that of -128 does not fit i8.
  if (header.symmetry == Symmetry::kSkew) RETURN_IF_ERROR(slots.Set(at, -value));
  return slots.Set(at, value);
}

// Calls `take(index, entry)` for as many lines as the header declares. It must use up each one.
template <typename Take>
absl::Status ParseEntries(TextReader& text, const Header& header, Take take) {
  // Flattened, the whole of a line is parsed in registers.
  const auto parse = [&](int64_t index, absl::string_view line) __attribute__((flatten)) {
    if (index >= header.entries) {
      return Error(reason::kInvalidFile, "there are more entries than the ", header.entries,
                   " declared");
    }
    Fields entry(line);
    RETURN_IF_ERROR(take(index, entry));
    return entry.empty() ? absl::OkStatus() : entry.Expected("the end of the entry");
  };
  const auto is_entry = [](absl::string_view line) { return !Fields(line).empty(); };
  ASSIGN_OR_RETURN(const int64_t found, text.ParseRecords(is_entry, parse));
  if (found == header.entries) return absl::OkStatus();
  return text.AtLine(Error(reason::kInvalidFile, "the file ends after ", found, " of the ",
                           header.entries, " entries declared"));
}

absl::StatusOr<Array> ReadSparse(TextReader& text, const Header& header, DType dtype) {
  const Triplets stored(dtype, header.entries * (header.symmetry == Symmetry::kGeneral ? 1 : 2));
  const std::span<int32_t> rows = stored.rows.As<int32_t>();
  const std::span<int32_t> columns = stored.columns.As<int32_t>();
  RETURN_IF_ERROR(ParseEntries(text, header, [&](int64_t at, Fields& entry) {
    columns[at] = 0;
    Complex<double> value = 1;
    RETURN_IF_ERROR(TakeIndex(entry, "row", header.rows, rows[at]));
    if (!header.vector) RETURN_IF_ERROR(TakeIndex(entry, "column", header.columns, columns[at]));
    if (!header.pattern) RETURN_IF_ERROR(TakeValue(entry, header, value));
    if (header.symmetry == Symmetry::kSkew && rows[at] == columns[at] && !IsZero(value)) {
      return Error(reason::kInvalidFile, "a skew-symmetric matrix has only zeros on its diagonal");
    }
    return Store(value, header, stored.values, at);
  }));
  ASSIGN_OR_RETURN(const int64_t count, MirrorSparse(stored, header.entries, header.symmetry));
  return stored.ToArray(header.rows, header.columns, count);
}

absl::StatusOr<Array> ReadDense(TextReader& text, const Header& header, DType dtype) {
  const ValueSlots stored(dtype, header.entries);
  RETURN_IF_ERROR(ParseEntries(text, header, [&](int64_t at, Fields& entry) {
    Complex<double> value = 0;
    RETURN_IF_ERROR(TakeValue(entry, header, value));
    return Store(value, header, stored, at);
  }));
  const Elements all = MirrorDense(header.rows, {dtype, stored.bytes()}, header.symmetry);
  if (header.vector) return Array{.shape = {header.rows}, .values = all};
  return Array{.shape = {header.rows, header.columns}, .strides = {1, header.rows}, .values = all};
}

}  // namespace

absl::StatusOr<Array> ReadMatrixMarket(InputFile& file, const ReadOptions& options) {
  TextReader text(file);
  ASSIGN_OR_RETURN(const Header header, ReadMatrixMarketHeader(text, file.most_bytes()));
  const DType dtype = options.dtype.value_or(header.complex ? DType::kC128 : DType::kF64);
  return header.coordinate ? ReadSparse(text, header, dtype) : ReadDense(text, header, dtype);
}

}  // namespace sparsewire
