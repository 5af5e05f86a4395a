#include "client/cli/topk_command.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/cli/transfers.h"
#include "core/cast.h"
#include "core/io/array_file.h"
#include "core/name.h"
#include "core/product_types.h"

namespace sparsewire::cli {
namespace {

// An operand of any format, in a file or on the server.
struct Rows {
  absl::StatusOr<Array> Fetch() const {
    const auto* stored = std::get_if<Matrix>(&operand);
    return stored != nullptr ? Download(*stored) : std::get<Array>(operand);
  }

  std::string label;
  Outline outline;
  Operand operand;
};

bool IsMatrixMarket(const std::string& path) {
  const std::string lower = absl::AsciiStrToLower(path);
  return absl::EndsWith(absl::StripSuffix(lower, ".gz"), ".mtx");
}

// `length` is that which each row should have.
absl::StatusOr<Rows> Open(const Client& client, const char* role, const std::string& source,
                          int64_t length) {
  const std::string label = absl::StrCat(role, " (", Quoted(source), ")");
  if (absl::string_view name = source; absl::ConsumePrefix(&name, "stored:")) {
    ASSIGN_OR_RETURN(const PinnedMatrix stored, Pin(client, std::string(name)));
    const VersionInfo& version = stored.version;
    return Rows{
        label, {version.format, version.dtype, version.shape, version.batch}, stored.matrix};
  }
  ASSIGN_OR_RETURN(FoldedArray file, Read(source, FourAxes::kRefused));
  Array& array = file.array;
  // Matrix Market can hold a vector only as a column.
  if (IsMatrixMarket(source) && array.format == Format::kDense && array.columns() == 1 &&
      length != 1) {
    array.shape.resize(1);
    array.strides.clear();
  }
  return Rows{label, Outline::Of(array), array};
}

absl::StatusOr<Operand> OpenQueries(const Client& client, const std::string& source, DType a,
                                    int64_t length) {
  ASSIGN_OR_RETURN(const Rows queries, Open(client, "queries", source, length));
  // The server refuses a matrix of integers, and a failed cast would hide that.
  if (Multiplies(a, queries.outline.dtype) || IsInteger(a)) return queries.operand;
  ASSIGN_OR_RETURN(Array array, queries.Fetch());
  const absl::StatusOr<Elements> values = CastElements(array.values, a);
  RETURN_IF_ERROR(Prefixed(queries.label + ": values", values.status()));
  array.values = *values;
  return array;
}

// Integers and booleans are both read as f64, so only the shape can tell ids from a mask.
absl::StatusOr<IdSets> OpenIds(const Client& client, const char* role, const std::string& source,
                               int64_t columns) {
  ASSIGN_OR_RETURN(const Rows rows, Open(client, role, source, columns));
  if (rows.outline.shape.size() != 1 || rows.outline.batch) {
    return std::visit([](const auto& matrix) { return IdSets(matrix); }, rows.operand);
  }
  ASSIGN_OR_RETURN(const Array vector, rows.Fetch());
  const absl::StatusOr<Elements> numbers = CastElements(vector.values, DType::kI64);
  RETURN_IF_ERROR(Prefixed(rows.label + " is a vector, and so a list of ids: ", numbers.status()));
  const std::span<const int64_t> ids = numbers->As<int64_t>();
  const bool only_bits = std::ranges::all_of(ids, [](int64_t id) { return id == 0 || id == 1; });
  // No more than two such numbers are distinct ids.
  if (only_bits && (ids.size() > 2 || std::ssize(ids) == columns)) {
    return Error(reason::kInvalidShape, rows.label,
                 " is a vector, and so a list of ids, but holds only 0 and 1; give a mask the "
                 "shape 1 x ",
                 columns);
  }
  return IdList(ids.begin(), ids.end());
}

absl::StatusOr<Search> SearchOf(const Client& client, const PinnedMatrix& a,
                                const TopKArguments& arguments) {
  Search search = {.a = a.matrix,
                   .op = arguments.transpose ? Op::kTranspose : Op::kNone,
                   .k = arguments.k,
                   .min_score = arguments.min_score};
  const MatrixShape shape = MatrixShape{a.version.rows, a.version.columns}.After(search.op);
  ASSIGN_OR_RETURN(search.queries,
                   OpenQueries(client, arguments.queries, a.version.dtype, shape.rows));
  if (arguments.exclude) {
    ASSIGN_OR_RETURN(search.exclude, OpenIds(client, "exclude", *arguments.exclude, shape.columns));
  }
  if (arguments.allow) {
    ASSIGN_OR_RETURN(search.allow, OpenIds(client, "allow", *arguments.allow, shape.columns));
  }
  return search;
}

}  // namespace

absl::StatusOr<TopKOutcome> Run(const Client& client, const TopKArguments& arguments) {
  const std::optional<std::string>& output = arguments.output;
  if (output) RETURN_IF_ERROR(CheckExtension(*output, Format::kCsr));
  if (arguments.store_as) RETURN_IF_ERROR(CheckName(*arguments.store_as));
  ASSIGN_OR_RETURN(const PinnedMatrix a, Pin(client, arguments.reference));
  ASSIGN_OR_RETURN(const Search search, SearchOf(client, a, arguments));
  if (arguments.store_as) {
    ASSIGN_OR_RETURN(const Matrix stored, client.TopKInto(*arguments.store_as, search));
    return Receipt(stored);
  }
  ASSIGN_OR_RETURN(TopKResult result, client.TopK(search));
  if (output) {
    // Some kinds of file sort their rows, so all do.
    ASSIGN_OR_RETURN(const CanonicalCsr hits, CanonicalCsr::From(result.hits));
    RETURN_IF_ERROR(WriteArray(*output, hits.array()));
  }
  return Searched{a.matrix.name(), std::move(result), output};
}

}  // namespace sparsewire::cli
