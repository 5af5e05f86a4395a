#include "client/cli/topk_command.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/strip.h"
#include "client/cli/transfers.h"
#include "client/cli/ways_on.h"
#include "client/cpp/sparse_rows.h"
#include "core/cast.h"
#include "core/io/array_file.h"
#include "core/name.h"
#include "core/product_types.h"

namespace sparsewire::cli {
namespace {

// The rows or the columns of op(A).
struct Axis {
  int64_t length;
  AxisReader reader;
};

struct Queries {
  WeightedRows rows;
  std::optional<Labels> labels;  // Of each query.
};

std::string Mention(const char* role, const std::string& source) {
  return absl::StrCat(role, " (", Quoted(source), ")");
}

// `array` was read from `path`. Matrix Market can hold a vector only as a column.
Array AsRows(Array array, const std::string& path, const Axis& axis) {
  if (HasExtension(path, ".mtx") && array.format == Format::kDense && array.columns() == 1 &&
      axis.length != 1) {
    array.shape.resize(1);
    array.strides.clear();
  }
  return array;
}

// The server refuses a matrix of integers, and a failed cast would hide that.
bool NeedsCast(DType a, DType queries) { return !Multiplies(a, queries) && !IsInteger(a); }

absl::StatusOr<Queries> CastQueries(Array array, const std::string& mention, DType a) {
  if (NeedsCast(a, array.dtype())) {
    ASSIGN_OR_RETURN(array.values, Prefixed(mention + ": values", CastElements(array.values, a)));
  }
  return Queries{array, array.shape.size() == 1 ? std::nullopt : array.row_labels};
}

absl::StatusOr<Queries> OpenQueries(const Client& client, const TopKArguments& arguments, DType a,
                                    const Axis& rows) {
  if (!arguments.queries) {
    ASSIGN_OR_RETURN(Array typed, rows.reader.Typed("--query", arguments.query));
    return CastQueries(std::move(typed), "--query", SumDType(a));
  }
  const std::string mention = Mention("queries", *arguments.queries);
  absl::string_view name = *arguments.queries;
  if (!absl::ConsumePrefix(&name, "stored:")) {
    ASSIGN_OR_RETURN(Array file, rows.reader.File(*arguments.queries));
    return CastQueries(AsRows(std::move(file), *arguments.queries, rows), mention, a);
  }
  ASSIGN_OR_RETURN(const PinnedMatrix stored, Pin(client, std::string(name)));
  if (NeedsCast(a, stored.outline.dtype)) {
    ASSIGN_OR_RETURN(Array fetched, Download(stored.matrix));
    return CastQueries(std::move(fetched), mention, a);
  }
  if (stored.version.shape.size() == 1 || stored.version.row_labels == LabelKind::kNone) {
    return Queries{stored.matrix};
  }
  ASSIGN_OR_RETURN(VersionLabels labels, stored.matrix.GetLabels());
  return Queries{stored.matrix, std::move(labels.rows)};
}

// Integers and booleans are both read as f64, so only the shape can tell ids from a mask.
absl::StatusOr<IdSets> IdsIn(const Array& vector, const std::string& mention, int64_t columns) {
  const absl::StatusOr<Elements> numbers = CastElements(vector.values, DType::kI64);
  RETURN_IF_ERROR(Prefixed(mention + " is a vector, and so a list of ids: ", numbers.status()));
  const std::span<const int64_t> ids = numbers->As<int64_t>();
  const bool only_bits = std::ranges::all_of(ids, [](int64_t id) { return id == 0 || id == 1; });
  // No more than two such numbers are distinct ids.
  if (only_bits && (ids.size() > 2 || std::ssize(ids) == columns)) {
    return Error(reason::kInvalidShape, mention,
                 " is a vector, and so a list of ids, but holds only 0 and 1; give a mask the "
                 "shape 1 x ",
                 columns);
  }
  return IdList(ids.begin(), ids.end());
}

absl::StatusOr<IdSets> OpenFilter(const Client& client, const char* role, const std::string& source,
                                  const Axis& columns) {
  if (absl::string_view name = source; absl::ConsumePrefix(&name, "stored:"))
    return client.Open(name);
  ASSIGN_OR_RETURN(std::optional<Array> labels, columns.reader.LabelFile(source));
  if (labels) return *std::move(labels);
  ASSIGN_OR_RETURN(Array array, columns.reader.FileOrColumn(source));
  array = AsRows(std::move(array), source, columns);
  if (array.shape.size() != 1 || array.batch) return array;
  return IdsIn(array, Mention(role, source), columns.length);
}

// The sources of an edge list say which query each edge is for.
absl::Status MatchToQueries(const TopKArguments& arguments, const Queries& queries,
                            IdSets& exclude) {
  auto* edges = std::get_if<Array>(&exclude);
  if (edges == nullptr || !edges->row_labels) return absl::OkStatus();
  if (queries.labels) {
    ASSIGN_OR_RETURN(*edges, InOrderOfQueries(*arguments.exclude, *edges, *queries.labels,
                                              arguments.matching.skip_unknown));
  } else if (edges->rows() > 1) {
    return Error(reason::kInvalidField, Mention("exclude", *arguments.exclude), " names ",
                 edges->rows(), " queries, but the queries have no labels");
  }
  return absl::OkStatus();
}

absl::Status AddFilters(const Client& client, const TopKArguments& arguments,
                        const Queries& queries, const Axis& columns, Search& search) {
  if (arguments.exclude) {
    ASSIGN_OR_RETURN(search.exclude, OpenFilter(client, "exclude", *arguments.exclude, columns));
    RETURN_IF_ERROR(MatchToQueries(arguments, queries, *search.exclude));
  } else if (!arguments.excluded_labels.empty()) {
    ASSIGN_OR_RETURN(search.exclude,
                     columns.reader.Typed("--exclude-label", arguments.excluded_labels));
  }
  if (arguments.allow) {
    ASSIGN_OR_RETURN(search.allow, OpenFilter(client, "allow", *arguments.allow, columns));
  } else if (!arguments.allowed_labels.empty()) {
    ASSIGN_OR_RETURN(search.allow, columns.reader.Typed("--allow-label", arguments.allowed_labels));
  }
  return absl::OkStatus();
}

std::pair<Axis, Axis> AxesOf(const PinnedMatrix& a, const TopKArguments& arguments) {
  const std::string name = Quoted(a.matrix.name());
  const Axis rows = {a.version.rows,
                     {*a.version.row_labels, "the rows of " + name, arguments.matching}};
  const Axis columns = {a.version.columns,
                        {*a.version.column_labels, "the columns of " + name, arguments.matching}};
  return arguments.transpose ? std::pair(columns, rows) : std::pair(rows, columns);
}

absl::Status WriteHits(const std::string& output, const TopKResult& result,
                       const std::optional<Labels>& query_labels) {
  Array hits = result.hits;
  std::optional<Labels> column_labels;
  if (result.hit_labels && HoldsLabels(output)) {
    // The result has the labels of only those columns that were hit.
    std::vector<int32_t> used;
    hits = WithoutEmptyColumns(std::move(hits), used);
    std::vector<int32_t> a_hit_of(used.size());
    for (int32_t hit = 0; const int32_t column : hits.column_indices.As<int32_t>()) {
      a_hit_of[column] = hit++;
    }
    column_labels = result.hit_labels->Select(a_hit_of);
  }
  // Some kinds of file sort their rows, so all do.
  ASSIGN_OR_RETURN(const CanonicalCsr sorted, CanonicalCsr::From(hits));
  hits = sorted.array();
  hits.row_labels = query_labels;
  hits.column_labels = std::move(column_labels);
  return WriteArray(output, hits);
}

}  // namespace

absl::Status CheckQueries(const TopKArguments& arguments) {
  if (arguments.queries.has_value() == !arguments.query.words.empty()) {
    return absl::InvalidArgumentError(
        "one of QUERIES and --query is required, and only one (see sparsewire topk --help)");
  }
  return arguments.query.CheckWeights("--query");
}

absl::StatusOr<TopKOutcome> Run(const Client& client, const TopKArguments& arguments) {
  const std::optional<std::string>& output = arguments.output;
  if (output) RETURN_IF_ERROR(CheckExtension(*output, Format::kCsr));
  if (arguments.store_as) RETURN_IF_ERROR(CheckName(*arguments.store_as));
  ASSIGN_OR_RETURN(const PinnedMatrix a, Pin(client, arguments.reference));
  RETURN_IF_ERROR(CheckKnowsLabels(a));
  const auto [rows, columns] = AxesOf(a, arguments);
  ASSIGN_OR_RETURN(const Queries queries, OpenQueries(client, arguments, a.outline.dtype, rows));
  const bool drops_labels = output && !HoldsLabels(*output);
  Search search = {.a = a.matrix,
                   .op = arguments.transpose ? Op::kTranspose : Op::kNone,
                   .queries = queries.rows,
                   .k = arguments.k,
                   .min_score = arguments.min_score,
                   .skip_unknown = arguments.matching.skip_unknown,
                   .omit_labels = drops_labels};
  RETURN_IF_ERROR(AddFilters(client, arguments, queries, columns, search));
  if (arguments.store_as) {
    const absl::StatusOr<Matrix> stored =
        client.TopKInto(*arguments.store_as, search, arguments.storing);
    RETURN_IF_ERROR(WithSkipFlag(stored.status()));
    return Receipt(*stored);
  }
  const absl::StatusOr<TopKResult> result = client.TopK(search);
  RETURN_IF_ERROR(WithSkipFlag(result.status()));
  if (output) RETURN_IF_ERROR(WriteHits(*output, *result, queries.labels));
  return Searched{a.matrix.name(), *result, output, queries.labels,
                  drops_labels && (queries.labels || columns.reader.has_labels())};
}

}  // namespace sparsewire::cli
