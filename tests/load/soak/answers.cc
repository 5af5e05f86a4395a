// The soak's calls for whole answers, and its convolutions.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/cast.h"
#include "tests/load/soak/scene.h"

namespace sparsewire::load {
namespace {

Subject& RealSubject(Scene& scene, Dice& dice) {
  size_t index = dice.SubjectIndex(scene);
  const auto is_real = [](DType dtype) { return !IsComplex(dtype) && !IsInteger(dtype); };
  while (!is_real(scene.subjects[index].first.dtype)) --index;
  return scene.subjects[index];
}

// The columns of `x` as rows.
Array TransposeOf(const Probe& x) {
  return {.shape = {x.columns, x.rows}, .strides = {1, x.columns}, .values = x.ToArray().values};
}

Verdict Near(const Array& answer, const std::vector<double>& expected) {
  ASSIGN_OR_RETURN(const Elements numbers, CastElements(answer.values, DType::kF64));
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-5; };
  if (std::ranges::equal(numbers.As<double>(), expected, is_near)) return kRight;
  return absl::DataLossError("the answer is not within 1e-5 of the right one");
}

Verdict Searched(Scene& scene, Dice& dice) {
  Subject& subject = RealSubject(scene, dice);
  const Probe x = {subject.first.dtype, subject.first.rows, 1 + dice.Below(3), dice.Bits()};
  const Op op = dice.OneIn(3) ? Op::kTranspose : Op::kNone;
  const int64_t k = 1 + dice.Below(40);
  const History::Reading reading(subject.history);
  ASSIGN_OR_RETURN(const Matrix a, scene.client.Open(reading.reference()));
  // Whether a column with a score of 0 is reached depends on more than the shift.
  const absl::StatusOr<TopKResult> hits =
      scene.client.TopK({.a = a, .op = op, .queries = TransposeOf(x), .k = k, .min_score = 1});
  if (!hits.ok()) return AllowedByWrites(reading, hits.status());
  ASSIGN_OR_RETURN(const Rotation matrix, reading.Served(hits->info.version));
  const Turn turn = matrix.TurnOf(op == Op::kNone ? Op::kTranspose : Op::kNone);
  for (int64_t query = 0; query < x.columns; ++query) {
    const auto score = [&](int32_t id) { return x.At(id, query, turn).real; };
    std::vector<int32_t> best;
    for (int32_t id = 0; id < x.rows; ++id) {
      if (score(id) >= 1) best.push_back(id);
    }
    std::ranges::stable_sort(best, std::greater(), score);
    best.resize(std::min(std::ssize(best), k));
    if (!std::ranges::equal(hits->ids(query), best) ||
        !std::ranges::equal(hits->scores(query), best, {}, {}, score)) {
      return absl::DataLossError(absl::StrCat("query ", query, " has the wrong hits"));
    }
  }
  return kRight;
}

// A filter of one tap multiplies each pixel by the matrix.
Verdict Convolved(Scene& scene, Dice& dice) {
  Subject& subject = RealSubject(scene, dice);
  const Probe x = dice.ProbeFor(subject.first);
  const History::Reading reading(subject.history);
  ASSIGN_OR_RETURN(const Matrix filter, scene.client.Open(reading.reference()));
  const absl::StatusOr<ConvResult> y =
      scene.client.Conv2d({.filter = filter,
                           .x = TransposeOf(x),
                           .x_shape = {1, 1, x.columns, x.rows},
                           .epilogue = {.order = Order::kColumnMajor}});
  if (!y.ok()) return AllowedByWrites(reading, y.status());
  return Judge(Result{{.shape = {x.rows, x.columns}, .values = y->array.values}, y->info}, reading,
               x);
}

Verdict Solved(Scene& scene, Dice& dice) {
  const int64_t rows = 3 + dice.Below(60);
  const auto next = [rows](int64_t row) { return (row + 1) % rows; };
  const Array a = Tabulate(DType::kF64, rows, rows, [&](int64_t row, int64_t column) {
    return Scalar(row == column ? 4 : next(row) == column || next(column) == row ? -1 : 0);
  });
  std::vector<double> x(rows);
  std::ranges::generate(x, [&] { return static_cast<double>(1 + dice.Below(9)); });
  const Array b = Tabulate(DType::kF64, rows, 1, [&](int64_t row, int64_t) {
    return Scalar(4 * x[row] - x[next(row)] - x[next(row + rows - 2)]);
  });
  ASSIGN_OR_RETURN(
      const SolveResult solved,
      scene.client.Solve(
          {.a = a, .b = b, .settings = {dice.Among(kSolveMethods), dice.Among(kPreconditioners)}}));
  return Near(solved.x, x);
}

// On a ring, the rank halves with each step from the seed.
Verdict Ranked(Scene& scene, Dice& dice) {
  const int64_t nodes = 30 + dice.Below(30);
  Array ring = Tabulate(DType::kF64, nodes, nodes, [&](int64_t row, int64_t column) {
    return Scalar(column == (row + 1) % nodes ? 1 : 0);
  });
  const auto name = [&](int64_t node) { return absl::StrCat("node ", node % nodes); };
  std::vector<std::string> names(nodes);
  for (int64_t node = 0; node < nodes; ++node) names[node] = name(node);
  ring.row_labels = Labels::OfTexts(names);
  const int64_t seed = dice.Below(nodes);
  const Array seeds = {.shape = {1},
                       .values = Elements::Own(std::vector{1.0}),
                       .row_labels = Labels::OfTexts({name(seed)})};
  ASSIGN_OR_RETURN(
      const PageRankResult best,
      scene.client.PageRank({.a = ring, .seeds = seeds, .settings = {.damping = 0.5, .k = 2}}));
  if (best.labels == Labels::OfTexts({name(seed), name(seed + 1)}))
    return Near(best.scores, {0.5, 0.25});
  return absl::DataLossError("the best nodes have the wrong labels");
}

}  // namespace

std::vector<Kind> AnswerKinds() {
  return {{"top-k", 60, Searched},
          {"convolution", 30, Convolved},
          {"solve", 10, Solved},
          {"PageRank", 10, Ranked}};
}

}  // namespace sparsewire::load
