// TopK, Solve, PageRank and labels.

#include <sparsewire/client.h>

#include <string>
#include <variant>
#include <vector>

#include "checks.h"

namespace release {
namespace {

void CheckTopK(const sw::Client& client, const sw::Matrix& a) {
  // It scores 1 and 32, or on the transpose, 21 and 30.
  const sw::Array query = DenseOf({2}, {1, 10});
  const sw::TopKResult top = Must(a.TopK(query));
  Check(sw::kDefaultK == 10 && top.queries() == 1 && top.info.version == a.version());
  CheckNear(top.ids(0), {1, 0});
  CheckNear(top.scores(0), {32, 1});
  CheckValues(top.hits, {32, 1});
  CheckNear(Must(a.TopK(query, {.op = sw::Op::kTranspose, .k = 1})).scores(0), {30});
  CheckNear(Must(a.TopK(query, {.exclude = sw::IdLists{sw::IdList{1}}})).ids(0), {0});
  CheckNear(Must(a.TopK(query, {.allow = sw::IdList{0}, .timeout = kTimeout})).ids(0), {0});
  CheckNear(Must(a.TopK(query, {.min_score = 2})).ids(0), {1});
  CheckFails(a.TopK(query, {.k = 0}), "INVALID_FIELD");

  // A A^T is [[5, 6], [6, 9]].
  const sw::WeightedRows queries = a;
  const sw::IdSets both = DenseOf({1, 2}, {1, 1});
  const sw::Search search = {.a = a,
                             .op = sw::Op::kTranspose,
                             .queries = queries,
                             .k = 1,
                             .exclude = sw::IdLists{sw::IdList{1}, sw::IdList{}},
                             .allow = both,
                             .min_score = 1};
  CheckValues(Must(client.TopK(search, {.timeout = kTimeout})).hits, {5, 9});
  CheckValues(Must(Must(client.TopKInto("hits", search, {.if_generation = 0})).Get()), {5, 9});
}

void CheckSolve(const sw::Client& client, const sw::Matrix& a) {
  Doubles x(2);
  const sw::IterationInfo solved = Must(a.Solve(Doubles{1, 32}, x,
                                                {.op = sw::Op::kTranspose,
                                                 .x0 = Doubles{0, 1},
                                                 .method = sw::SolveMethod::kBicgstab,
                                                 .preconditioner = sw::Preconditioner::kJacobi,
                                                 .rtol = 1e-10,
                                                 .max_iterations = 50,
                                                 .accept_unconverged = false,
                                                 .timeout = kTimeout}));
  CheckNear(x, {1, 10});
  const sw::Convergence& only = solved.convergence.at(0);
  Check(only.stop == sw::Stop::kConverged && only.iterations <= 50 && only.residual <= 1e-10);
  Check(solved.info.version == a.version());

  const sw::SolveSettings settings = {.method = sw::SolveMethod::kCg,
                                      .preconditioner = sw::Preconditioner::kNone,
                                      .rtol = 1e-10,
                                      .max_iterations = 50};
  sw::LinearSystem system = {.a = DenseOf({2, 2}, {4, 1, 1, 3}),
                             .b = DenseOf({2}, {6, 7}),
                             .op = sw::Op::kNone,
                             .x0 = DenseOf({2}, {0, 0}),
                             .settings = settings};
  const sw::SolveResult result = Must(client.Solve(system, {.timeout = kTimeout}));
  CheckValues(result.x, {1, 2});
  Check(result.convergence.size() == 1 && result.info.version.empty());
  const sw::StoredIteration stored = Must(client.SolveInto("solved", system, {.if_generation = 0}));
  CheckValues(Must(stored.matrix.Get()), {1, 2});
  Check(stored.convergence.size() == 1 && stored.info.version.empty());

  system.settings.max_iterations = 1;
  CheckFails(client.Solve(system), "NOT_CONVERGED");
  system.accept_unconverged = true;
  Check(Must(client.Solve(system)).convergence.at(0).stop == sw::Stop::kMaxIterations);
}

// From node 0 to 1, to 2, and back to 0. With a damping of a half, a walk from one node spends 4/7
// of its time there, and 2/7 at the next.
sw::Array Ring() { return DenseOf({3, 3}, {0, 1, 0, 0, 0, 1, 1, 0, 0}); }

void CheckPageRank(const sw::Client& client) {
  const sw::Matrix ring = Must(client.Put("ring", Ring()));
  CheckValues(Must(ring.PageRank()).scores, {1.0 / 3, 1.0 / 3, 1.0 / 3});
  const sw::PageRankResult best =
      Must(ring.PageRank({.op = sw::Op::kTranspose,
                          .seeds = std::vector<sw::Seed>{{.node = 0, .weight = 2}},
                          .damping = 0.5,
                          .tolerance = 1e-10,
                          .max_iterations = 200,
                          .k = 2,
                          .accept_unconverged = false,
                          .timeout = kTimeout}));
  CheckValues(best.scores, {4.0 / 7, 2.0 / 7});
  CheckNear(best.ids.value().values.As<int32_t>(), {0, 2});
  Check(best.convergence.size() == 1 && best.info.version == ring.version());

  const sw::PageRankSettings settings = {.damping = 0.5, .tolerance = 1e-10, .max_iterations = 200};
  sw::RandomWalk walk = {.a = ring,
                         .op = sw::Op::kNone,
                         .seeds = DenseOf({3}, {1, 0, 0}),
                         .settings = settings,
                         .accept_unconverged = true};
  const sw::StoredIteration stored = Must(client.PageRankInto("ranks", walk, {.if_generation = 0}));
  CheckValues(Must(stored.matrix.Get()), {4.0 / 7, 2.0 / 7, 1.0 / 7});
  walk.settings.k = 1;
  CheckValues(Must(client.PageRank(walk, {.timeout = kTimeout})).scores, {4.0 / 7});
}

void CheckLabelledSearch(const sw::Client& client) {
  sw::Array triangle = Triangle();
  triangle.row_labels = sw::Labels::OfTexts({"ann", "bob"});
  triangle.column_labels = sw::Labels::OfIntegers({70, 80});
  const sw::Matrix a = Must(client.Put("labelled", triangle));
  const sw::VersionLabels all = Must(a.GetLabels({.timeout = kTimeout}));
  Check(all.version == a.version() && all.rows.value().kind() == sw::LabelKind::kText);
  Check(all.rows->size() == 2 && all.rows->text(1) == "bob");
  Check(all.columns.value().integer(1) == 80 && all.columns->ToString(0) == "70");

  sw::ByLabel asked;
  asked.Add({"ann"}).Add({"ann", "bob", "zed"}, {1, 10, 1});
  Check(asked.size() == 2 && Must(asked.ToArray(sw::DType::kF64)).rows() == 2);
  CheckFails(a.TopK(asked), "UNKNOWN_LABEL");
  const sw::ByLabel seventy(std::vector<sw::Label>{int64_t{70}});
  const sw::TopKResult found =
      Must(a.TopK(asked, {.exclude_labels = seventy, .skip_unknown = true}));
  CheckValues(found.hits, {2, 32});
  Check(std::get<int64_t>(found.labels(1).at(0)) == 80 && found.hit_labels.value().size() == 2);
  const sw::TopKResult bare =
      Must(a.TopK(asked, {.allow_labels = seventy, .skip_unknown = true, .omit_labels = true}));
  CheckValues(bare.hits, {1, 1});
  Check(!bare.hit_labels.has_value());
  const sw::Search search = {
      .a = a, .queries = asked, .allow = seventy, .skip_unknown = true, .omit_labels = true};
  CheckValues(Must(client.TopK(search)).hits, {1, 1});
}

void CheckLabelledWalk(const sw::Client& client) {
  sw::Array named = Ring();
  named.row_labels = named.column_labels = sw::Labels::OfTexts({"ann", "bob", "cy"});
  const sw::Matrix ring = Must(client.Put("ring", named));
  const sw::ByLabel seeds(std::vector<sw::Label>{"cy", "zed"}, Doubles{1, 1});
  const sw::PageRankResult best = Must(
      ring.PageRank({.seed_labels = seeds, .k = 1, .skip_unknown = true, .omit_labels = false}));
  Check(best.labels.value().text(0) == "cy");
  const sw::PageRankResult bare = Must(client.PageRank({.a = ring,
                                                        .seeds = seeds,
                                                        .settings = {.damping = 0.5},
                                                        .skip_unknown = true,
                                                        .omit_labels = true}));
  CheckValues(bare.scores, {2.0 / 7, 1.0 / 7, 4.0 / 7});
  Check(!bare.labels.has_value());
}

}  // namespace

void CheckAnswers(const sw::Client& client) {
  const sw::Matrix a = Must(client.Put("a", Triangle()));
  CheckTopK(client, a);
  CheckSolve(client, a);
  CheckPageRank(client);
  CheckLabelledSearch(client);
  CheckLabelledWalk(client);
}

}  // namespace release
