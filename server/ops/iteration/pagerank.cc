#include "server/ops/iteration/pagerank.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/best_scores.h"
#include "core/convergence_room.h"
#include "core/error.h"
#include "core/parallel.h"
#include "server/ops/iteration/graph_weights.h"
#include "server/ops/iteration/iteration_job.h"

namespace sparsewire {
namespace {

// Choosing more than this is too long a job for a lane.
constexpr int64_t kMostChosenAtOnce = 4096;

class Ranks : public Iterated {
 public:
  // `result` is the outline of the scores that are returned.
  Ranks(std::optional<CanonicalCsr> seeds, int64_t nodes, Outline result, bool best_only,
        ResultAllocator allocate)
      : seeds_(std::move(seeds)),
        nodes_(nodes),
        result_(std::move(result)),
        best_only_(best_only),
        allocate_(std::move(allocate)) {}

  // Whether the scores of every set are on the host at once.
  bool keeps_all() const { return !best_only_ || k() > kMostChosenAtOnce; }

  int64_t BytesToLoad(int64_t width) const override {
    if (!seeds_) return 0;
    const std::span<const int32_t> offsets = seeds_->offsets();
    int64_t most = 0;
    for (int64_t first = 0; first < sets(); first += width) {
      most = std::max<int64_t>(most, offsets[std::min(first + width, sets())] - offsets[first]);
    }
    return (most + width + 1) * (SizeOf(DType::kI32) + SizeOf(result_.dtype));
  }

  absl::Status Load(Lane& lane, Iteration& iteration, int64_t first) override {
    if (seeds_) iteration.Seed(lane, *seeds_, first);
    return lane.Wait();
  }

  absl::Status Unload(Lane& lane, View x, int64_t first) override {
    const int64_t set_bytes = nodes_ * SizeOf(x.dtype);
    if (first == 0) all_ = allocate_((keeps_all() ? sets() : x.columns()) * set_bytes);
    const WorkspaceMatrix by_set =
        lane.Allocate(x.dtype, Layout::In(Order::kColumnMajor, x.layout.shape()));
    lane.Map(x, {}, by_set.view);
    lane.Copy(by_set.view.data, all_.data() + (keeps_all() ? first * set_bytes : 0),
              x.columns() * set_bytes);
    RETURN_IF_ERROR(lane.Wait());
    if (!keeps_all()) Choose(first, x.columns());
    return absl::OkStatus();
  }

  absl::StatusOr<Array> Conclude(OpResult& result) override {
    if (!best_only_) return Array{.shape = result_.shape, .values = {result_.dtype, all_}};
    if (keeps_all()) Choose(0, sets());
    result.ids = {.shape = result_.shape, .values = {DType::kI32, ids_}};
    return Array{.shape = result_.shape, .values = {result_.dtype, best_}};
  }

 private:
  int64_t sets() const { return seeds_ ? seeds_->rows() : 1; }
  int64_t k() const { return result_.shape.back(); }

  // Of the sets that all_ holds.
  void Choose(int64_t first, int64_t count) {
    if (first == 0) {
      ids_ = Buffer::Allocate(result_.size() * SizeOf(DType::kI32));
      best_ = Buffer::Allocate(result_.size() * SizeOf(result_.dtype));
    }
    ParallelFor(count, 1, [&](int64_t set, int64_t) {
      const auto choose = [&]<typename T>(T) {
        SelectBest<T>(all_.As<const T>().subspan(set * nodes_, nodes_),
                      ids_.As<int32_t>().subspan((first + set) * k(), k()),
                      best_.As<T>().subspan((first + set) * k(), k()));
      };
      result_.dtype == DType::kF32 ? choose(float{}) : choose(double{});
    });
  }

  const std::optional<CanonicalCsr> seeds_;
  const int64_t nodes_;
  const Outline result_;
  const bool best_only_;
  const ResultAllocator allocate_;
  Buffer all_;
  Buffer best_;
  Buffer ids_;
};

absl::StatusOr<Axis> NodesOf(const Canonical& graph, const PageRankInputs& request) {
  const std::string mention = MentionOf(request.a, "a");
  const auto& [rows, columns] = graph.labels();
  if (rows && columns && !rows->IsSameAs(*columns)) {
    return Error(reason::kShapeMismatch, "the rows and the columns of ", mention,
                 " have different labels, but in a graph row i and column i are one node");
  }
  return Axis{graph.outline().rows(), rows ? rows : columns, "the nodes of " + mention,
              request.skip_unknown};
}

struct OpenedSeeds {
  CanonicalCsr sets;
  bool is_vector;
  std::optional<LabelIndex> labels;  // Of the sets.
};

absl::StatusOr<OpenedSeeds> OpenSeeds(Computation& call, const Operand& operand, const Axis& nodes,
                                      DType scores) {
  ASSIGN_OR_RETURN(const MatrixHandle seeds, call.OpenMatrix("seeds", operand));
  const Outline& outline = seeds->array().outline();
  const std::string mention = MentionOf(operand, "seeds");
  const std::string text = TextOf(outline);
  const bool is_vector = outline.shape.size() == 1;
  if (!RunsAlong(seeds->array(), nodes)) {
    return Error(reason::kShapeMismatch, mention, " is ", text, ", but must be a vector of ",
                 nodes.length, ", or one matrix with a row of ", nodes.length, " for each set");
  }
  if (!is_vector && outline.rows() > kMaxIterated) {
    return Error(reason::kTooLarge, mention, " is ", text, ", but may have at most ", kMaxIterated,
                 " sets");
  }
  if (IsComplex(outline.dtype) || !IsValue(outline.dtype)) {
    return Error(reason::kDTypeMismatch, mention, " is ", NameOf(outline.dtype),
                 ", but weights must be real floats or i8");
  }
  ASSIGN_OR_RETURN(const CanonicalCsr rows, MatchedRows(call, *seeds, mention, nodes));
  // The weights in f64 twice, and as shares.
  RETURN_IF_ERROR(call.Admit(3 * rows.entries() * SizeOf(DType::kF64)));
  ASSIGN_OR_RETURN(CanonicalCsr sets, NormalizedSeeds(rows, mention, nodes, scores));
  return OpenedSeeds{std::move(sets), is_vector, LabelsOfRows(seeds->array())};
}

// They take a pass over the whole matrix on the host, so its version remembers them.
absl::StatusOr<View> WeightsOf(Computation& call, const PageRankInputs& request,
                               LoadedVersion& graph, const Axis& nodes, DType scores) {
  const Op op = request.op == Op::kNone ? Op::kNone : Op::kTranspose;
  ASSIGN_OR_RETURN(const Elements weights, graph.OutWeights(op, [&]() -> absl::StatusOr<Elements> {
    RETURN_IF_ERROR(call.Admit(2 * nodes.length * SizeOf(DType::kF64)));
    ASSIGN_OR_RETURN(const CanonicalCsr csr, call.HostCsr(graph));
    return InverseOutWeights(csr, op, MentionOf(request.a, "a"), nodes, scores);
  }));
  ASSIGN_OR_RETURN(Dense held, Dense::From({.shape = {nodes.length}, .values = weights}));
  return call.Hold(std::move(held));
}

absl::Status Submit(Computation& call, const PageRankInputs& request) {
  const PageRankSettings& settings = request.settings;
  RETURN_IF_ERROR(CheckSettings(settings));
  if (settings.k && call.stores())
    return Error(reason::kInvalidField, "k is set, but store_as takes all the scores");
  ASSIGN_OR_RETURN(const MatrixHandle graph, OpenSquareMatrix(call, request.a));
  const Outline& outline = graph->array().outline();
  if (!IsRealFloat(outline.dtype)) {
    return Error(reason::kDTypeMismatch, MentionOf(request.a, "a"), " is ", NameOf(outline.dtype),
                 ", but PageRank needs f32, f64, f16 or bf16");
  }
  ASSIGN_OR_RETURN(const Axis axis, NodesOf(graph->array(), request));
  const int64_t nodes = axis.length;
  AxisLabels labels = {.columns = axis.labels};
  Outline result = {
      Format::kDense, SumDType(outline.dtype), {std::min(settings.k.value_or(nodes), nodes)}};
  std::optional<CanonicalCsr> seeds;
  if (request.seeds) {
    ASSIGN_OR_RETURN(const OpenedSeeds opened, OpenSeeds(call, *request.seeds, axis, result.dtype));
    seeds = opened.sets;
    labels.rows = opened.labels;
    if (!opened.is_vector) result.shape.insert(result.shape.begin(), opened.sets.rows());
  }
  if (!request.omit_labels) call.LabelResult(std::move(labels));
  const int64_t sets = seeds ? seeds->rows() : 1;
  const int64_t bytes = SaturatingProduct(
      result.size(), SizeOf(result.dtype) + (settings.k ? SizeOf(DType::kI32) : 0));
  RETURN_IF_ERROR(CheckConvergenceFits(sets, "sets of seeds", call.context().max_message_bytes));
  RETURN_IF_ERROR(call.CheckResultSize(result, bytes + sets * kConvergenceBytes));
  const auto ranks = std::make_shared<Ranks>(seeds, nodes, result, settings.k.has_value(),
                                             call.result_allocator());
  const bool chooses_late = settings.k && ranks->keeps_all();
  RETURN_IF_ERROR(call.Admit(bytes + (chooses_late ? sets * nodes * SizeOf(result.dtype) : 0)));

  ASSIGN_OR_RETURN(const View weights, WeightsOf(call, request, *graph, axis, result.dtype));
  const Goal goal = {settings.tolerance.value_or(result.dtype == DType::kF32 ? 1e-6 : 1e-8),
                     settings.max_iterations, settings.damping};
  ASSIGN_OR_RETURN(Operator a, call.Arrange(graph, Arrangement::kStacked,
                                            request.op == Op::kNone ? Op::kTranspose : Op::kNone));
  return SubmitIteration(
      call, {.a = std::move(a),
             .recurrence = {Algorithm::kPageRank, result.dtype, nodes, goal, weights.data},
             .columns = sets,
             .each = "set of seeds",
             .store_unconverged = request.store_unconverged,
             .operation = ranks});
}

}  // namespace

void PageRank(const Context& context, PageRankInputs request, AdmittedCall call) {
  std::make_shared<Computation>(context, std::move(call))
      ->Run(/*quick=*/false,
            [request = std::move(request)](Computation& self) { return Submit(self, request); });
}

}  // namespace sparsewire
