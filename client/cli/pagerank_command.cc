#include "client/cli/pagerank_command.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "client/cli/catalog_commands.h"
#include "client/cli/score_lines.h"
#include "client/cli/ways_on.h"
#include "client/cpp/iterations.h"
#include "client/cpp/local.h"
#include "core/io/array_file.h"
#include "core/name.h"

namespace sparsewire::cli {
namespace {

// At most one of the first three is set.
struct Seeds {
  std::optional<std::vector<Seed>> positions;
  std::optional<Array> typed_labels;
  std::optional<WeightedRows> sets;
  std::optional<Labels> set_labels;
};

absl::StatusOr<Seeds> PositionsOf(const TypedNodes& typed, const std::string& name) {
  std::vector<Seed> seeds;
  for (const std::string& word : typed.words) {
    const double weight = typed.weight(seeds.size());
    if (absl::SimpleAtoi(word, &seeds.emplace_back(Seed{.weight = weight}).node)) continue;
    return Error(reason::kInvalidField, "--seed: ", Quoted(word),
                 " is not a number, and the nodes of ", Quoted(name), " have no labels");
  }
  return Seeds{.positions = std::move(seeds)};
}

absl::StatusOr<Seeds> OpenSets(const Client& client, const std::string& source,
                               const AxisReader& nodes) {
  if (absl::string_view name = source; absl::ConsumePrefix(&name, "stored:")) {
    ASSIGN_OR_RETURN(const PinnedMatrix stored, Pin(client, std::string(name)));
    if (stored.version.shape.size() == 1 || stored.version.row_labels == LabelKind::kNone) {
      return Seeds{.sets = stored.matrix};
    }
    ASSIGN_OR_RETURN(VersionLabels labels, stored.matrix.GetLabels());
    return Seeds{.sets = stored.matrix, .set_labels = std::move(labels.rows)};
  }
  ASSIGN_OR_RETURN(Array seeds, nodes.File(source, DType::kF64));
  // Matrix Market can hold a vector only as a column.
  if (seeds.format == Format::kDense && seeds.columns() == 1) {
    seeds.shape.resize(1);
    seeds.strides.clear();
  }
  return Seeds{.sets = seeds, .set_labels = seeds.row_labels};
}

absl::StatusOr<Seeds> OpenSeeds(const Client& client, const PageRankArguments& arguments,
                                const std::string& name, const AxisReader& nodes) {
  if (arguments.seed_sets) return OpenSets(client, *arguments.seed_sets, nodes);
  if (arguments.seeds.words.empty()) return Seeds();
  if (!nodes.has_labels()) return PositionsOf(arguments.seeds, name);
  ASSIGN_OR_RETURN(Array row, nodes.Typed("--seed", arguments.seeds));
  return Seeds{.typed_labels = std::move(row)};
}

absl::StatusOr<PageRankResult> Rank(const Client& client, const Matrix& a, const Seeds& seeds,
                                    const PageRankArguments& arguments) {
  const Op op = arguments.transpose ? Op::kTranspose : Op::kNone;
  PageRankSettings settings = arguments.settings;
  settings.k = settings.k.value_or(kDefaultK);
  if (arguments.output) settings.k.reset();
  if (seeds.positions) {
    return a.PageRank({.op = op,
                       .seeds = seeds.positions,
                       .damping = settings.damping,
                       .tolerance = settings.tolerance,
                       .max_iterations = settings.max_iterations,
                       .k = settings.k,
                       .accept_unconverged = arguments.accept_unconverged});
  }
  RandomWalk walk = {
      .a = a,
      .op = op,
      .seeds = seeds.sets,
      .settings = settings,
      .accept_unconverged = arguments.accept_unconverged,
      .skip_unknown = arguments.matching.skip_unknown,
      .omit_labels = arguments.output && !HoldsLabels(*arguments.output) && !arguments.settings.k};
  if (!seeds.typed_labels) return client.PageRank(walk);
  walk.seeds = *seeds.typed_labels;
  ASSIGN_OR_RETURN(PageRankResult result, client.PageRank(walk));
  result.scores.shape = {result.scores.values.size()};
  if (result.ids) result.ids->shape = result.scores.shape;
  return result;
}

// The seeds of the command line go as a vector, so that the stored scores are one too.
absl::StatusOr<std::optional<WeightedRows>> SeedsToStoreBy(const PinnedMatrix& a,
                                                           const Seeds& seeds) {
  std::optional<Array> row = seeds.typed_labels;
  if (seeds.positions) {
    ASSIGN_OR_RETURN(row, RowOfSeeds(*seeds.positions, a.matrix.name(), a.outline));
  }
  if (!row) return seeds.sets;
  ASSIGN_OR_RETURN(const Array dense, Convert(*row, {.format = Format::kDense}));
  return std::optional<WeightedRows>(
      Array{.shape = {dense.columns()}, .values = dense.values, .row_labels = row->column_labels});
}

absl::StatusOr<Ranked> RankInto(const Client& client, const PinnedMatrix& a, const Seeds& seeds,
                                const PageRankArguments& arguments) {
  RandomWalk walk = {.a = a.matrix,
                     .op = arguments.transpose ? Op::kTranspose : Op::kNone,
                     .settings = arguments.settings,
                     .accept_unconverged = arguments.accept_unconverged,
                     .skip_unknown = arguments.matching.skip_unknown};
  ASSIGN_OR_RETURN(walk.seeds, SeedsToStoreBy(a, seeds));
  const absl::StatusOr<StoredIteration> result =
      client.PageRankInto(*arguments.store_as, walk, arguments.storing);
  RETURN_IF_ERROR(WithSkipFlag(WithWaysOn(result.status(), arguments.settings)));
  Ranked report = {.name = a.matrix.name(),
                   .call = result->info,
                   .convergence = result->convergence,
                   .set_labels = seeds.set_labels};
  ASSIGN_OR_RETURN(report.stored, Receipt(result->matrix));
  return report;
}

}  // namespace

absl::StatusOr<Ranked> Run(const Client& client, const PageRankArguments& arguments) {
  const std::optional<std::string>& output = arguments.output;
  const bool as_lines = output && HoldsLabels(*output);
  if (output && !as_lines) RETURN_IF_ERROR(CheckExtension(*output, Format::kDense));
  if (arguments.store_as) RETURN_IF_ERROR(CheckName(*arguments.store_as));
  ASSIGN_OR_RETURN(const PinnedMatrix a, Pin(client, arguments.reference));
  const std::string& name = a.matrix.name();
  RETURN_IF_ERROR(CheckKnowsLabels(a));
  const LabelKind kind =
      a.version.row_labels != LabelKind::kNone ? *a.version.row_labels : *a.version.column_labels;
  const AxisReader nodes(kind, "the nodes of " + Quoted(name), arguments.matching);
  ASSIGN_OR_RETURN(const Seeds seeds, OpenSeeds(client, arguments, name, nodes));
  if (arguments.store_as) return RankInto(client, a, seeds, arguments);
  const absl::StatusOr<PageRankResult> result = Rank(client, a.matrix, seeds, arguments);
  RETURN_IF_ERROR(WithSkipFlag(WithWaysOn(result.status(), arguments.settings)));
  Ranked report = {
      .name = name,
      .call = result->info,
      .convergence = result->convergence,
      .scores = Outline::Of(result->scores),
      .output = output,
      .set_labels = seeds.set_labels,
      .labels_left_out = output && !as_lines && (nodes.has_labels() || seeds.set_labels)};
  if (result->ids) {
    report.best = BestNodes{result->scores, *result->ids};
    report.best_labels = result->labels;
  } else if (arguments.settings.k) {
    ASSIGN_OR_RETURN(report.best, BestNodes::Of(result->scores, *arguments.settings.k));
    if (result->labels)
      report.best_labels = result->labels->Select(report.best->ids.values.As<int32_t>());
  }
  if (output) {
    RETURN_IF_ERROR(as_lines ? WriteScoreLines(*output, *result, seeds.set_labels)
                             : WriteArray(*output, result->scores));
  }
  return report;
}

}  // namespace sparsewire::cli
