// Times an iteration of CG on the large stencils, and of PageRank on the power-law graph, beside
// the same through cuSPARSE and cuBLAS. It prints Markdown, and fails if the two disagree.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/parallel.h"
#include "kernels/backends.h"
#include "kernels/iteration/iteration.h"
#include "kernels/planner/planner.h"
#include "kernels/served_kernels.h"
#include "tests/bench/iterations/vendor_loops.h"
#include "tests/bench/kernels/suite.h"

namespace sparsewire::bench {
namespace {

constexpr int64_t kIterations = 120;
constexpr int64_t kIterationsPerStep = 5;  // About what the server takes between two waits.
constexpr double kDamping = 0.85;

// `fill(row, columns, values)` sets the values of each row.
absl::StatusOr<CanonicalCsr> WithValues(const Pattern& pattern, DType dtype, auto fill) {
  std::vector<double> values(pattern.entries());
  const std::span<const int32_t> offsets = pattern.offsets.As<int32_t>();
  ParallelFor(pattern.rows, 1 << 12, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int32_t length = offsets[row + 1] - offsets[row];
      fill(row, pattern.column_indices.As<int32_t>().subspan(offsets[row], length),
           std::span(values).subspan(offsets[row], length));
    }
  });
  ASSIGN_OR_RETURN(const Elements cast, CastElements(Elements::Own(std::move(values)), dtype));
  return CanonicalCsr::From(
      CsrArray(pattern.rows, pattern.columns, pattern.offsets, pattern.column_indices, cast));
}

// From 0.5 to 1.5, and the same both ways.
double WeightOf(int64_t i, int64_t j) {
  return 0.5 + 0x1p-64 * static_cast<double>(Random(7).At(std::min(i, j) << 32 | std::max(i, j)));
}

// A weighted Laplacian, made barely definite so that CG is still at work when the timing ends.
void FillDefinite(int64_t row, std::span<const int32_t> columns, std::span<double> values) {
  double sum = 0;
  for (size_t k = 0; k < columns.size(); ++k)
    sum -= values[k] = columns[k] == row ? 0 : -WeightOf(row, columns[k]);
  values[std::ranges::find(columns, row) - columns.begin()] = sum * 1.001;
}

double SumOfWeights(int64_t row, std::span<const int32_t> columns) {
  double sum = 0;
  for (const int32_t column : columns) sum += WeightOf(row, column);
  return sum;
}

View ViewOf(const Elements& vector) {
  return {vector.data(), vector.dtype(), Layout::RowMajor(vector.size(), 1)};
}

absl::StatusOr<double> RelativeDistance(const Elements& found, const Elements& expected) {
  ASSIGN_OR_RETURN(const Elements a, CastElements(found, DType::kF64));
  ASSIGN_OR_RETURN(const Elements b, CastElements(expected, DType::kF64));
  double distance = 0;
  double norm = 0;
  for (int64_t i = 0; i < a.size(); ++i) {
    distance += std::abs(a.As<double>()[i] - b.As<double>()[i]);
    norm += std::abs(b.As<double>()[i]);
  }
  return distance / norm;
}

using VendorLoop = absl::FunctionRef<absl::StatusOr<std::optional<Timed>>(const Baseline&)>;

class Comparison {
 public:
  Comparison(Backend& backend, Lane& lane) : kernels_(ServedKernels(backend)), lane_(lane) {}

  absl::Status OfCg(const std::string& name, const Pattern& pattern, DType dtype) {
    ASSIGN_OR_RETURN(const CanonicalCsr a, WithValues(pattern, dtype, FillDefinite));
    const Elements b = RandomValues(dtype, a.rows(), /*seed=*/8);
    const ResidentCsr resident = lane_.Upload(a);
    return Compare("CG | " + name, a, Op::kNone, {Algorithm::kCg, dtype, a.rows(), {0, kSaturated}},
                   ViewOf(b), [&](const Baseline& each) {
                     return TimeVendorCg(lane_, each, resident, ViewOf(b), kIterations);
                   });
  }

  // The other side is given the matrix transposed, divided by the sums of its rows, and damped.
  absl::Status OfPageRank(const std::string& name, const Pattern& pattern, DType dtype) {
    std::vector<double> inverses(pattern.rows);
    std::vector<double> nowhere(pattern.rows);
    ASSIGN_OR_RETURN(const CanonicalCsr a,
                     WithValues(pattern, dtype, [&](int64_t row, auto columns, auto values) {
                       std::ranges::transform(columns, values.begin(),
                                              [&](int32_t to) { return WeightOf(row, to); });
                       (columns.empty() ? nowhere : inverses)[row] =
                           columns.empty() ? 1 : 1 / SumOfWeights(row, columns);
                     }));
    ASSIGN_OR_RETURN(const CanonicalCsr chances,
                     WithValues(pattern, dtype, [&](int64_t row, auto columns, auto values) {
                       std::ranges::transform(columns, values.begin(), [&](int32_t to) {
                         return kDamping * WeightOf(row, to) * inverses[row];
                       });
                     }));
    ASSIGN_OR_RETURN(const Elements weights, CastElements(Elements::Borrow(inverses), dtype));
    ASSIGN_OR_RETURN(const Elements dangling, CastElements(Elements::Borrow(nowhere), dtype));
    const ResidentCsr plain = lane_.Upload(chances);
    const ResidentCsr steps = lane_.Transpose(plain, /*conjugate=*/false);
    // A tolerance that no step meets.
    return Compare(
        "PageRank | " + name, a, Op::kTranspose,
        {Algorithm::kPageRank, dtype, a.rows(), {-1, kSaturated, kDamping}, weights.data()}, {},
        [&](const Baseline& each) {
          return TimeVendorPageRank(lane_, each, steps, ViewOf(dangling), kDamping, kIterations);
        });
  }

 private:
  absl::StatusOr<Timed> TimeOurs(const Plan& plan, const Recurrence& recurrence, View b) {
    Iteration iteration(lane_, recurrence, 1);
    if (recurrence.method == Algorithm::kCg) {
      lane_.Map(lane_.Upload(b).view, {}, iteration.b());
      lane_.Map(iteration.b(), {.alpha = 0}, iteration.x());
    }
    RETURN_IF_ERROR(iteration.Advance(lane_, plan, 0));
    ASSIGN_OR_RETURN(const double seconds,
                     SecondsOfIterations(lane_, kIterations, kIterationsPerStep, [&] {
                       lane_.Fail(iteration.Advance(lane_, plan, kIterationsPerStep));
                     }));
    if (iteration.convergence(0).iterations != kIterations)
      return absl::DataLossError("it stopped early");
    ASSIGN_OR_RETURN(Elements x, Download(lane_, iteration.x()));
    return Timed{seconds, std::move(x)};
  }

  absl::Status Compare(const std::string& title, const CanonicalCsr& a, Op op,
                       const Recurrence& recurrence, View b, VendorLoop vendor) {
    RETURN_IF_ERROR(lane_.Wait());
    Planner planner(a, op, {kernels_});
    planner.Tune(lane_, 1);
    ASSIGN_OR_RETURN(const Choice choice, planner.Choose(lane_, {}));
    ASSIGN_OR_RETURN(const Timed ours, TimeOurs(*choice.plan, recurrence, b));
    std::pair<double, std::string> best = {INFINITY, ""};
    for (const Baseline& baseline : Cusparse().baselines) {
      ASSIGN_OR_RETURN(const std::optional<Timed> theirs, vendor(baseline));
      if (!theirs) continue;
      ASSIGN_OR_RETURN(const double distance, RelativeDistance(ours.x, theirs->x));
      if (!(distance <= (a.dtype() == DType::kF32 ? 1e-3 : 1e-9))) {
        return absl::DataLossError(
            absl::StrCat(title, ": off by ", distance, " from ", baseline.name));
      }
      best = std::min(best, {theirs->seconds, baseline.name});
    }
    std::cout << absl::StrFormat("| %s | %s | %.0f, %s | %.0f, %s | %.2fx |\n", title,
                                 NameOf(a.dtype()), best.first * 1e6, best.second,
                                 ours.seconds * 1e6, choice.kernel->name, best.first / ours.seconds)
              << std::flush;
    return absl::OkStatus();
  }

  const std::vector<Kernel> kernels_;
  Lane& lane_;
};

absl::Status Run() {
  ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, OpenCudaBackend());
  ASSIGN_OR_RETURN(const std::unique_ptr<Lane> lane, backend->NewLane());
  std::cout << backend->device() << ", " << Cusparse().name
            << "\n\n| Method | Matrix | Dtype | Theirs, µs | Ours, µs | Speed-up "
               "|\n|---|---|---|---|---|---|\n";
  Comparison comparison(*backend, *lane);
  for (const Subject& subject : GeneratedSet(1)) {
    const bool graph = subject.name == "rmat21";
    if (!graph && subject.name != "laplace5" && subject.name != "stencil27" &&
        subject.name != "fem81")
      continue;
    ASSIGN_OR_RETURN(const Pattern pattern, subject.make());
    for (const DType dtype : {DType::kF32, DType::kF64}) {
      RETURN_IF_ERROR(graph ? comparison.OfPageRank(subject.name, pattern, dtype)
                            : comparison.OfCg(subject.name, pattern, dtype));
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace sparsewire::bench

int main() {
  const absl::Status status = sparsewire::bench::Run();
  if (!status.ok()) std::cerr << "sparsewire-bench-iterations: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
