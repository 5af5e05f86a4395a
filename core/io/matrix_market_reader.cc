#include "core/cast.h"
#include "core/error.h"
#include "core/io/matrix_market.h"
#include "core/io/matrix_market_header.h"
#include "core/io/symmetry.h"
#include "core/io/text_reader.h"

namespace sparsewire {
namespace {

using Header = MatrixMarketHeader;

[[gnu::cold]] absl::Status ExpectedIndex(const Fields& entry, const char* axis, int64_t extent) {
  return entry.Expected(absl::StrCat("a ", axis, " index from 1 to ", extent));
}

inline absl::Status TakeIndex(Fields& entry, const char* axis, int64_t extent, int32_t& index) {
  const Fields before = entry;
  int64_t from_one = 0;
  if (!entry.TakeInteger(from_one) || from_one < 1 || from_one > extent) {
    return ExpectedIndex(before, axis, extent);
  }
  index = static_cast<int32_t>(from_one - 1);
  return absl::OkStatus();
}

// Going through a double gives the same bits as casting the matrix after it is read.
template <typename T>
absl::Status TakeValue(Fields& entry, T& value) {
  double number = 0;
  if (!entry.TakeReal(number)) return entry.Expected("a number that fits f64");
  if (!Holds<T>(number))
    return Error(reason::kInvalidFile, NameOf(kDTypeOf<T>), " cannot hold ", NumberText(number));
  value = Cast<T>(number);
  return absl::OkStatus();
}

// Calls `take(index, entry)` for as many lines as the header declares. It must use up each one.
template <typename Take>
absl::Status ParseEntries(TextReader& text, const Header& header, Take take) {
  const auto parse = [&](int64_t index, Fields entry) {
    if (index >= header.entries) {
      return Error(reason::kInvalidFile, "there are more entries than the ", header.entries,
                   " declared");
    }
    RETURN_IF_ERROR(take(index, entry));
    return entry.empty() ? absl::OkStatus() : entry.Expected("the end of the entry");
  };
  ASSIGN_OR_RETURN(const int64_t found, text.ParseRecords(parse));
  if (found == header.entries) return absl::OkStatus();
  return text.AtLine(Error(reason::kInvalidFile, "the file ends after ", found, " of the ",
                           header.entries, " entries declared"));
}

template <typename T>
absl::StatusOr<Array> ReadSparse(TextReader& text, const Header& header) {
  Triplets stored(kDTypeOf<T>, header.entries, header.symmetry);
  const std::span<int32_t> rows = stored.rows.As<int32_t>();
  const std::span<int32_t> columns = stored.columns.As<int32_t>();
  const std::span<T> values = stored.values.As<T>();
  RETURN_IF_ERROR(ParseEntries(text, header, [&](int64_t at, Fields& entry) {
    columns[at] = 0;
    values[at] = Cast<T>(1.0);
    RETURN_IF_ERROR(TakeIndex(entry, "row", header.rows, rows[at]));
    if (!header.vector) RETURN_IF_ERROR(TakeIndex(entry, "column", header.columns, columns[at]));
    if (!header.pattern) RETURN_IF_ERROR(TakeValue(entry, values[at]));
    if (header.symmetry == Symmetry::kSkew && rows[at] == columns[at] && !IsZero(values[at])) {
      return Error(reason::kInvalidFile, "a skew-symmetric matrix has only zeros on its diagonal");
    }
    return absl::OkStatus();
  }));
  return MirrorSparse(header.rows, header.columns, std::move(stored), header.symmetry);
}

template <typename T>
absl::StatusOr<Array> ReadDense(TextReader& text, const Header& header) {
  const Buffer stored = Buffer::Allocate(header.entries * SizeOf(kDTypeOf<T>));
  const std::span<T> values = stored.As<T>();
  RETURN_IF_ERROR(ParseEntries(
      text, header, [&](int64_t at, Fields& entry) { return TakeValue(entry, values[at]); }));
  const Elements all = MirrorDense(header.rows, {kDTypeOf<T>, stored}, header.symmetry);
  if (header.vector) return Array{.shape = {header.rows}, .values = all};
  return Array{.shape = {header.rows, header.columns}, .strides = {1, header.rows}, .values = all};
}

}  // namespace

absl::StatusOr<Array> ReadMatrixMarket(InputFile& file, std::optional<DType> dtype) {
  TextReader text(file);
  ASSIGN_OR_RETURN(const Header header, ReadMatrixMarketHeader(text, file.most_bytes()));
  return VisitValueType(dtype.value_or(DType::kF64), [&]<typename T>(T) {
    return header.coordinate ? ReadSparse<T>(text, header) : ReadDense<T>(text, header);
  });
}

}  // namespace sparsewire
