#include "client/cli/pagerank_command.h"

#include <utility>

#include "absl/strings/strip.h"
#include "client/cli/transfers.h"
#include "client/cli/ways_on.h"
#include "core/io/array_file.h"

namespace sparsewire::cli {
namespace {

absl::StatusOr<Operand> OpenSeeds(const Client& client, const std::string& source) {
  if (absl::string_view name = source; absl::ConsumePrefix(&name, "stored:")) {
    return client.Open(name);
  }
  ASSIGN_OR_RETURN(FoldedArray file, Read(source, FourAxes::kRefused, {.dtype = DType::kF64}));
  Array& seeds = file.array;
  // Matrix Market can hold a vector only as a column.
  if (seeds.format == Format::kDense && seeds.columns() == 1) {
    seeds.shape.resize(1);
    seeds.strides.clear();
  }
  return std::move(seeds);
}

absl::StatusOr<PageRankResult> Rank(const Client& client, const Matrix& a,
                                    const PageRankArguments& arguments) {
  const Op op = arguments.transpose ? Op::kTranspose : Op::kNone;
  PageRankSettings settings = arguments.settings;
  settings.k = settings.k.value_or(kUsualBestNodes);
  if (arguments.output) settings.k.reset();
  if (!arguments.seed_sets) {
    return a.PageRank(
        {.op = op,
         .seeds = arguments.seeds.empty() ? std::nullopt : std::optional(arguments.seeds),
         .damping = settings.damping,
         .tolerance = settings.tolerance,
         .max_iterations = settings.max_iterations,
         .k = settings.k,
         .accept_unconverged = arguments.accept_unconverged});
  }
  ASSIGN_OR_RETURN(Operand seeds, OpenSeeds(client, *arguments.seed_sets));
  return client.PageRank({a, op, std::move(seeds), settings, arguments.accept_unconverged});
}

}  // namespace

absl::StatusOr<Ranked> Run(const Client& client, const PageRankArguments& arguments) {
  const std::optional<std::string>& output = arguments.output;
  if (output) RETURN_IF_ERROR(CheckExtension(*output, Format::kDense));
  ASSIGN_OR_RETURN(const Matrix a, client.Open(arguments.reference));
  const absl::StatusOr<PageRankResult> result = Rank(client, a, arguments);
  RETURN_IF_ERROR(WithWaysOn(result.status(), arguments.settings));
  Ranked report = {a.name(),     result->info, result->convergence, Outline::Of(result->scores),
                   std::nullopt, output};
  if (result->ids) {
    report.best = BestNodes{result->scores, *result->ids};
  } else if (arguments.settings.k) {
    ASSIGN_OR_RETURN(report.best, BestNodes::Of(result->scores, *arguments.settings.k));
  }
  if (output) RETURN_IF_ERROR(WriteArray(*output, result->scores));
  return report;
}

}  // namespace sparsewire::cli
