#include "client/cpp/iterations.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/cpp/best_nodes.h"
#include "client/cpp/by_name.h"
#include "client/cpp/iteration_terms.h"
#include "client/cpp/pinning.h"
#include "client/cpp/result_labels.h"
#include "client/cpp/slices.h"
#include "client/cpp/sparse_rows.h"
#include "client/cpp/views.h"
#include "core/convergence_room.h"
#include "proto/iteration_codec.h"

namespace sparsewire {
namespace {

absl::Status WithHowToAccept(const absl::Status& status) {
  return ReasonOf(status) == reason::kNotConverged.name ? Suffixed(status, kHowToAccept) : status;
}

// `count` is how many columns or rows the result has. One with no word on its convergence must not
// pass for an answer.
absl::StatusOr<IterationInfo> Judge(const auto& call, const auto& response, int64_t count,
                                    absl::string_view each) {
  if (response.convergence_size() != count) {
    return BlameServer(Error(reason::kWrongLength, "convergence has ", response.convergence_size(),
                             " elements, but needs ", count, ", one for each ", each));
  }
  IterationInfo outcome = {.info = Decode(response.info())};
  for (const v1::Convergence& one : response.convergence()) {
    outcome.convergence.push_back(DecodeConvergence(one));
  }
  // The version of a temporary name means nothing to the caller.
  if (std::holds_alternative<Array>(call.a)) outcome.info.version.clear();
  if (!call.accept_unconverged) {
    RETURN_IF_ERROR(WithHowToAccept(CheckConverged(outcome.convergence, each)));
  }
  return outcome;
}

absl::StatusOr<Array> RowMajor(absl::StatusOr<Array> array) {
  RETURN_IF_ERROR(array.status());
  ASSIGN_OR_RETURN(const Dense dense, BlameServer(Dense::From(*std::move(array))));
  return dense.Packed().array();
}

// Fills in `response`, and returns its payloads.
template <typename AnyTerms>
absl::StatusOr<std::vector<Buffer>> Send(Session& session, AnyTerms& terms,
                                         absl::StatusOr<absl::Cord> request,
                                         typename AnyTerms::Response& response,
                                         absl::Time deadline) {
  ASSIGN_OR_RETURN(const auto payloads, session.Send(AnyTerms::kMethod, std::move(request),
                                                     response, deadline, IntentOf(terms)));
  return GatherPayloads(payloads);
}

template <typename AnyTerms>
absl::StatusOr<Array> ByName(Session& session, AnyTerms& terms, Temporaries& temporaries,
                             typename AnyTerms::Response& response) {
  absl::StatusOr<Result> result = FetchByName(session, terms, temporaries, response);
  RETURN_IF_ERROR(WithHowToAccept(result.status()));
  return std::move(result->array);
}

absl::StatusOr<Array> FetchX(Session& session, SolveTerms& terms, absl::Time deadline,
                             v1::SolveResponse& response) {
  const auto payloads =
      Send(session, terms, terms.Request(session.server.max_message_bytes), response, deadline);
  if (payloads.ok()) return Decode(response.x(), *payloads);
  Temporaries temporaries(session, deadline);
  if (!temporaries.NoteTooLarge(payloads.status())) return payloads.status();
  return ByName(session, terms, temporaries, response);
}

absl::StatusOr<PageRankResult> DecodeScores(const v1::PageRankResponse& response,
                                            std::span<const Buffer> payloads, bool has_ids) {
  PageRankResult result;
  ASSIGN_OR_RETURN(result.scores, RowMajor(Decode(response.scores(), payloads)));
  if (result.scores.dtype() != DType::kF32 && result.scores.dtype() != DType::kF64) {
    return BlameServer(Error(reason::kDTypeMismatch, "scores must be f32 or f64"));
  }
  if (has_ids) {
    ASSIGN_OR_RETURN(result.ids, RowMajor(Decode(response.ids(), payloads)));
    if (result.ids->dtype() != DType::kI32 || result.ids->shape != result.scores.shape) {
      return BlameServer(Error(reason::kShapeMismatch, "ids must have an i32 for each score"));
    }
  }
  if (response.has_labels()) {
    const int64_t count = has_ids ? result.ids->values.size() : result.scores.shape.back();
    ASSIGN_OR_RETURN(result.labels, Decode(response.labels(), payloads, count));
  }
  return result;
}

// What a reply would have held, from all the scores as they are stored.
absl::StatusOr<PageRankResult> FromStored(const Array& stored, std::optional<int64_t> k) {
  PageRankResult result = {.labels =
                               stored.shape.size() == 1 ? stored.row_labels : stored.column_labels};
  ASSIGN_OR_RETURN(result.scores, RowMajor(WithoutLabels(stored)));
  if (!k) return result;
  ASSIGN_OR_RETURN(BestNodes best, BlameServer(BestNodes::Of(result.scores, *k)));
  if (result.labels) result.labels = result.labels->Select(best.ids.values.As<int32_t>());
  result.scores = std::move(best.scores);
  result.ids = std::move(best.ids);
  return result;
}

// For a reply that had no room for them.
absl::StatusOr<Labels> FetchNodeLabels(Session& session, const Operand& a,
                                       const PageRankResult& result, absl::Time deadline) {
  ASSIGN_OR_RETURN(const VersionLabels all, LabelsOf(session, a, result.info, deadline));
  const std::optional<Labels>& nodes = all.rows ? all.rows : all.columns;
  if (result.ids) return LabelsOfIds(nodes, result.ids->values);
  if (nodes && nodes->size() == result.scores.shape.back()) return *nodes;
  return BlameServer(Error(reason::kWrongLength, "a has not a label for each score"));
}

absl::StatusOr<PageRankResult> FetchScores(Session& session, WalkTerms& terms, absl::Time deadline,
                                           v1::PageRankResponse& response) {
  const std::optional<int64_t> k = terms.settings.k;
  Temporaries temporaries(session, deadline);
  // A large graph or many seeds may well have a small reply.
  ASSIGN_OR_RETURN(absl::Cord request, RequestThatFits(session, terms, temporaries));
  const auto payloads = Send(session, terms, std::move(request), response, deadline);
  if (payloads.ok()) return DecodeScores(response, *payloads, k.has_value());
  if (!temporaries.NoteTooLarge(payloads.status())) return payloads.status();

  // The server stores all the scores or none, so the best are picked here.
  terms.settings.k.reset();
  ASSIGN_OR_RETURN(const Array stored, ByName(session, terms, temporaries, response));
  return FromStored(stored, k);
}

template <typename AnyTerms>
absl::StatusOr<StoredVersion> StoreOutcome(Session& session, absl::string_view name,
                                           const auto& call, const StoreOptions& options,
                                           absl::string_view each, IterationInfo& outcome) {
  ASSIGN_OR_RETURN(const v1::Destination destination, DestinationOf(name, options));
  ASSIGN_OR_RETURN(AnyTerms terms, AnyTerms::Of(call));
  Temporaries temporaries(session, session.TransferDeadline(options.timeout));
  const auto response = StoreAs(session, terms, destination, temporaries);
  RETURN_IF_ERROR(WithHowToAccept(response.status()));
  ASSIGN_OR_RETURN(outcome, Judge(call, *response, response->convergence_size(), each));
  return Decode(response->stored());
}

absl::StatusOr<SolveResult> SolveWhole(Session& session, const LinearSystem& system,
                                       SolveTerms terms, absl::Time deadline) {
  v1::SolveResponse response;
  ASSIGN_OR_RETURN(Array x, RowMajor(FetchX(session, terms, deadline, response)));
  ASSIGN_OR_RETURN(IterationInfo outcome, Judge(system, response, x.columns(), kRightHandSide));
  return SolveResult{std::move(x), std::move(outcome.convergence), std::move(outcome.info)};
}

absl::StatusOr<PageRankResult> Rank(Session& session, const RandomWalk& walk, WalkTerms terms,
                                    absl::Time deadline) {
  v1::PageRankResponse response;
  ASSIGN_OR_RETURN(PageRankResult result, FetchScores(session, terms, deadline, response));
  const int64_t sets = result.scores.shape.size() == 1 ? 1 : result.scores.rows();
  ASSIGN_OR_RETURN(IterationInfo outcome, Judge(walk, response, sets, kSetOfSeeds));
  result.convergence = std::move(outcome.convergence);
  result.info = std::move(outcome.info);
  if (response.labels_too_large()) {
    ASSIGN_OR_RETURN(result.labels, FetchNodeLabels(session, walk.a, result, deadline));
  }
  return result;
}

// An inline matrix with more columns, or rows, than a reply can tell the convergence of. Or null.
const Array* IfTooMany(const Session& session, const Source& source, int axis) {
  const auto* array = std::get_if<Array>(&source);
  if (array == nullptr || array->batch || array->shape.size() != 2) return nullptr;
  return array->shape[axis] > MostConvergences(session.server.max_message_bytes) ? array : nullptr;
}

// Calls `fetch` on runs of `count` columns or sets, with `a` held at one version, and gathers their
// convergence and info in `whole`.
absl::Status InRuns(Session& session, Source& a, int64_t count, absl::string_view what,
                    absl::Time deadline, auto& whole, auto fetch) {
  const int64_t limit = session.server.max_message_bytes;
  Temporaries temporaries(session, deadline);
  RETURN_IF_ERROR(PinSource(session, a, deadline).status());
  if (InlineBytes(a) > limit / 2) RETURN_IF_ERROR(temporaries.Put(a));
  for (Run run; run.end() < count;) {
    run = {run.end(), std::min(MostConvergences(limit), count - run.end())};
    const std::string place = absl::StrCat("in the part with ", what, " ", run.first, " to ",
                                           run.end() - 1, ", counted here from 0: ");
    ASSIGN_OR_RETURN(auto part, Prefixed(place, fetch(run)));
    whole.convergence.insert(whole.convergence.end(), part.convergence.begin(),
                             part.convergence.end());
    part.info.queue_time += whole.info.queue_time;
    part.info.compute_time += whole.info.compute_time;
    whole.info = std::move(part.info);
  }
  return absl::OkStatus();
}

// Copies a row-major `part` to a run along `axis` of `whole`, which the first run allocates.
absl::Status Place(const Array& part, Run run, int axis, int64_t count, Array& whole) {
  Outline outline = {.dtype = part.dtype(), .shape = {part.rows(), part.columns()}};
  if (run.first == 0) {
    outline.shape[axis] = count;
    ASSIGN_OR_RETURN(const Buffer memory, AllocateResult(outline));
    whole = {.shape = outline.shape, .values = {outline.dtype, memory}};
  }
  outline = Outline::Of(whole);
  outline.shape[axis] = run.count;
  if (part.batch || part.shape != outline.shape || part.dtype() != outline.dtype) {
    return BlameServer(Error(reason::kShapeMismatch, "the parts of the result do not match"));
  }
  const Layout layout = {part.rows(), part.columns(), whole.columns(), 1};
  const int64_t first = axis == 0 ? layout.Offset(run.first, 0) : layout.Offset(0, run.first);
  CopyElements({part.values.data(), part.dtype(), LayoutOf(part)},
               {whole.values.buffer().data() + first * SizeOf(part.dtype()), part.dtype(), layout});
  return absl::OkStatus();
}

absl::StatusOr<SolveResult> SolveInRuns(Session& session, LinearSystem system, SolveTerms terms,
                                        absl::Time deadline) {
  const Array b = std::get<Array>(terms.b);
  const Array* x0 = terms.x0 ? std::get_if<Array>(&*terms.x0) : nullptr;
  // Convergence is judged at the end, so that an error counts columns in the whole.
  const bool accepts = std::exchange(system.accept_unconverged, true);
  terms.accept_unconverged = true;
  SolveResult whole;
  const auto fetch = [&](Run run) -> absl::StatusOr<SolveResult> {
    SolveTerms some = terms;
    some.b = ColumnsOf(b, run);
    if (x0 != nullptr) some.x0 = ColumnsOf(*x0, run);
    ASSIGN_OR_RETURN(SolveResult part, SolveWhole(session, system, std::move(some), deadline));
    RETURN_IF_ERROR(Place(part.x, run, 1, b.columns(), whole.x));
    return part;
  };
  RETURN_IF_ERROR(
      InRuns(session, terms.a, b.columns(), "right-hand sides", deadline, whole, fetch));
  if (!accepts) RETURN_IF_ERROR(WithHowToAccept(CheckConverged(whole.convergence, kRightHandSide)));
  return whole;
}

absl::StatusOr<PageRankResult> RankInRuns(Session& session, RandomWalk walk, WalkTerms terms,
                                          absl::Time deadline) {
  ASSIGN_OR_RETURN(const SparseRows seeds,
                   Prefixed("seeds.", SparseRows::From(std::get<Array>(*terms.seeds))));
  const bool accepts = std::exchange(walk.accept_unconverged, true);
  terms.accept_unconverged = true;
  PageRankResult whole;
  if (terms.settings.k) whole.ids.emplace();
  std::vector<Labels> labels;
  const auto fetch = [&](Run run) -> absl::StatusOr<PageRankResult> {
    WalkTerms some = terms;
    some.seeds = seeds.Cut(run);
    ASSIGN_OR_RETURN(PageRankResult part, Rank(session, walk, std::move(some), deadline));
    RETURN_IF_ERROR(Place(part.scores, run, 0, seeds.size(), whole.scores));
    if (whole.ids) RETURN_IF_ERROR(Place(*part.ids, run, 0, seeds.size(), *whole.ids));
    // Without k, each part has the labels of all the nodes.
    if (part.labels && (whole.ids || run.first == 0)) labels.push_back(*part.labels);
    return part;
  };
  RETURN_IF_ERROR(InRuns(session, terms.a, seeds.size(), "sets of seeds", deadline, whole, fetch));
  if (!accepts) RETURN_IF_ERROR(WithHowToAccept(CheckConverged(whole.convergence, kSetOfSeeds)));
  ASSIGN_OR_RETURN(whole.labels, JoinLabels(labels));
  if (whole.ids && whole.labels && whole.labels->size() != whole.ids->values.size()) {
    return BlameServer(Error(reason::kWrongLength, "only some parts of the ids have labels"));
  }
  return whole;
}

}  // namespace

absl::StatusOr<Array> RowOfSeeds(const std::vector<Seed>& seeds, const std::string& name,
                                 const Outline& graph) {
  std::vector<int64_t> nodes;
  std::vector<double> weights;
  for (const auto& [node, weight] : seeds) {
    if (node < 0 || node >= graph.rows()) {
      return Error(reason::kIndexOutOfRange, "a seed is node ", node, ", but ", Quoted(name),
                   " has ", graph.rows(), " nodes, counted from 0");
    }
    if (!(weight >= 0 && std::isfinite(weight))) {
      return Error(reason::kInvalidField, "the weight of seed ", node, " is ", weight,
                   ", but must be finite and not negative");
    }
    nodes.push_back(node);
    weights.push_back(weight);
  }
  return CooArray(1, graph.rows(), Elements::Own(std::vector<int64_t>(seeds.size())),
                  Elements::Own(std::move(nodes)), Elements::Own(std::move(weights)));
}

absl::StatusOr<SolveResult> Fetch(Session& session, const LinearSystem& system,
                                  const CallOptions& options) {
  ASSIGN_OR_RETURN(SolveTerms terms, SolveTerms::Of(system));
  const absl::Time deadline = session.TransferDeadline(options.timeout);
  const Array* b = IfTooMany(session, terms.b, 1);
  // An x0 that cannot be cut like b is the server's to refuse.
  const Array* x0 = terms.x0 ? IfTooMany(session, *terms.x0, 1) : b;
  const bool splits = b != nullptr && x0 != nullptr && x0->shape == b->shape;
  if (splits) return SolveInRuns(session, system, std::move(terms), deadline);
  return SolveWhole(session, system, std::move(terms), deadline);
}

absl::StatusOr<PageRankResult> Fetch(Session& session, const RandomWalk& walk,
                                     const CallOptions& options) {
  ASSIGN_OR_RETURN(WalkTerms terms, WalkTerms::Of(walk));
  const absl::Time deadline = session.TransferDeadline(options.timeout);
  if (terms.seeds && IfTooMany(session, *terms.seeds, 0) != nullptr) {
    return RankInRuns(session, walk, std::move(terms), deadline);
  }
  return Rank(session, walk, std::move(terms), deadline);
}

absl::StatusOr<StoredVersion> Store(Session& session, absl::string_view name,
                                    const LinearSystem& system, const StoreOptions& options,
                                    IterationInfo& outcome) {
  return StoreOutcome<SolveTerms>(session, name, system, options, kRightHandSide, outcome);
}

absl::StatusOr<StoredVersion> Store(Session& session, absl::string_view name,
                                    const RandomWalk& walk, const StoreOptions& options,
                                    IterationInfo& outcome) {
  return StoreOutcome<WalkTerms>(session, name, walk, options, kSetOfSeeds, outcome);
}

absl::StatusOr<IterationInfo> SolveViews(Session& session, const Matrix& a, View b, MutableView x,
                                         const SolveOptions& options) {
  RETURN_IF_ERROR(CheckDestination("x", x));
  const auto is_like_x = [&](DType dtype, MatrixShape shape) {
    return dtype == x.dtype && shape == x.layout.shape();
  };
  if (!is_like_x(b.dtype, b.layout.shape())) {
    return Error(b.dtype == x.dtype ? reason::kShapeMismatch : reason::kDTypeMismatch, "x is ",
                 x.rows(), " x ", x.columns(), " ", NameOf(x.dtype), ", but b is ", b.rows(), " x ",
                 b.columns(), " ", NameOf(b.dtype));
  }
  const LinearSystem system = {
      .a = a,
      .b = DenseView(b),
      .op = options.op,
      .x0 = IfSet(options.x0),
      .settings = {options.method, options.preconditioner, options.rtol, options.max_iterations},
      .accept_unconverged = options.accept_unconverged};
  ASSIGN_OR_RETURN(SolveResult result, Fetch(session, system, {options.timeout}));
  if (!is_like_x(result.x.dtype(), result.x.matrix())) {
    return BlameServer(Error(reason::kShapeMismatch, "x has not the shape and dtype of b"));
  }
  CopyElements({result.x.values.data(), x.dtype, LayoutOf(result.x)}, x);
  return IterationInfo{std::move(result.convergence), std::move(result.info)};
}

absl::StatusOr<PageRankResult> RankNodes(Session& session, const Matrix& a,
                                         const PageRankOptions& options) {
  if (options.seeds && options.seed_labels) {
    return Error(reason::kInvalidField, "seeds and seed_labels are both set; give one");
  }
  if (options.seed_labels && options.seed_labels->size() != 1) {
    return Error(reason::kShapeMismatch, "seed_labels has ", options.seed_labels->size(),
                 " lists, but must have one; a RandomWalk takes many");
  }
  const absl::Time deadline = session.TransferDeadline(options.timeout);
  const RandomWalk walk = {
      .a = a,
      .op = options.op,
      .seeds = options.seed_labels,
      .settings = {options.damping, options.tolerance, options.max_iterations, options.k},
      .accept_unconverged = options.accept_unconverged,
      .skip_unknown = options.skip_unknown,
      .omit_labels = options.omit_labels};
  ASSIGN_OR_RETURN(WalkTerms terms, WalkTerms::Of(walk));
  if (options.seeds) {
    ASSIGN_OR_RETURN(const Outline graph, PinSource(session, terms.a, deadline));
    ASSIGN_OR_RETURN(terms.seeds, RowOfSeeds(*options.seeds, a.name(), graph));
  }
  ASSIGN_OR_RETURN(PageRankResult result, Rank(session, walk, std::move(terms), deadline));
  result.scores.shape = {result.scores.values.size()};
  if (result.ids) result.ids->shape = result.scores.shape;
  return result;
}

}  // namespace sparsewire
