// Each column of b is scaled by a power of two until its largest element is about 1, and x is
// scaled back. That changes no rounding, but keeps the squares of very small or large numbers in
// range.
#include "server/ops/iteration/solve.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/cast.h"
#include "core/convergence_room.h"
#include "core/error.h"
#include "core/parallel.h"
#include "kernels/iteration/passes.h"
#include "server/ops/iteration/iteration_job.h"

namespace sparsewire {
namespace {

bool IsSingle(DType dtype) { return dtype == DType::kF32 || dtype == DType::kC64; }

// Calls `visit(T{})` for a dtype that can be solved in.
decltype(auto) VisitSolved(DType dtype, auto visit) {
  if (IsComplex(dtype)) return IsSingle(dtype) ? visit(Complex<float>{}) : visit(Complex<double>{});
  return IsSingle(dtype) ? visit(float{}) : visit(double{});
}

// The larger of its parts. Infinite for NaN.
template <typename T>
double SizeOfNumber(T number) {
  const auto [real, imag] = Cast<Scalar>(number);
  return std::isnan(real) || std::isnan(imag) ? INFINITY : std::max(std::abs(real), std::abs(imag));
}

std::vector<double> LargestOfEachColumn(View view) {
  std::vector<double> largest(view.columns());
  VisitSolved(view.dtype, [&]<typename T>(T) {
    for (int64_t i = 0; i < view.rows(); ++i) {
      for (int64_t j = 0; j < view.columns(); ++j)
        largest[j] = std::max(largest[j], SizeOfNumber(view.At<T>(i, j)));
    }
  });
  return largest;
}

absl::Status CheckFinite(const char* field, View view, const std::vector<double>& largest) {
  const int64_t column = std::ranges::find(largest, INFINITY) - largest.begin();
  if (column == view.columns()) return absl::OkStatus();
  return VisitSolved(view.dtype, [&]<typename T>(T) {
    const int64_t row = FindFirst(
        view.rows(), [&](int64_t i) { return std::isinf(SizeOfNumber(view.At<T>(i, column))); });
    return Error(reason::kInvalidField, field, "[", row,
                 view.columns() == 1 ? "" : absl::StrCat(", ", column), "] is ",
                 NumberText(Cast<Scalar>(view.At<T>(row, column))), ", but must be finite");
  });
}

// One over each element of the diagonal of op(A).
absl::StatusOr<Elements> JacobiWeights(const CanonicalCsr& a, const std::string& mention, Op op,
                                       DType dtype) {
  const auto diagonal = [&](int64_t row) {
    const auto columns =
        a.column_indices().subspan(a.offsets()[row], a.offsets()[row + 1] - a.offsets()[row]);
    const auto at = std::ranges::lower_bound(columns, row);
    if (at == columns.end() || *at != row) return Scalar(0);
    return VisitValueType(a.dtype(), [&]<typename A>(A) {
      return Cast<Scalar>(a.values().As<A>()[a.offsets()[row] + (at - columns.begin())]);
    });
  };
  const Buffer weights = Buffer::Allocate(a.rows() * SizeOf(dtype));
  const int64_t bad = VisitSolved(dtype, [&]<typename T>(T) {
    return FindFirst(a.rows(), [&](int64_t row) {
      const Scalar element = diagonal(row);
      const T weight = weights.As<T>()[row] =
          Cast<T>(pass::Quotient(1, op == Op::kAdjoint ? Conjugate(element) : element));
      return !pass::IsUsable(Cast<Scalar>(weight));
    });
  });
  if (bad == a.rows()) return Elements(dtype, weights);
  return Error(reason::kInvalidField, mention, "[", bad, ", ", bad, "] is ",
               NumberText(diagonal(bad)),
               ", but the Jacobi preconditioner divides by the diagonal");
}

absl::Status CheckOperands(const std::string& mention, const Outline& a, const Dense& b,
                           const std::optional<Dense>& x0) {
  const DType dtype = IsShortFloat(a.dtype) ? DType::kF32 : a.dtype;
  if (IsInteger(dtype)) {
    return Error(reason::kDTypeMismatch, mention, " is ", NameOf(dtype),
                 ", but a solve needs a float or complex matrix");
  }
  const Outline outline = Outline::Of(b.array());
  const std::string text = TextOf(outline);
  if (outline.dtype != dtype) {
    return Error(reason::kDTypeMismatch, "b is ", NameOf(outline.dtype), ", but ", mention, " is ",
                 NameOf(a.dtype), " and the server does not cast, so b must be ", NameOf(dtype));
  }
  if (outline.batch || outline.rows() != a.rows()) {
    return Error(reason::kShapeMismatch, "b is ", text, ", but ", mention, " is ",
                 ShapeText(a.shape), ", so b must be one vector or matrix of ", a.rows(), " rows");
  }
  if (outline.columns() > kMaxIterated) {
    return Error(reason::kTooLarge, "b is ", text, ", but may have at most ", kMaxIterated,
                 " columns");
  }
  if (!x0) return absl::OkStatus();
  if (x0->dtype() != dtype) {
    return Error(reason::kDTypeMismatch, "x0 is ", NameOf(x0->dtype()), ", but b is ",
                 NameOf(dtype));
  }
  if (!x0->batch() && x0->array().matrix() == outline.matrix()) return absl::OkStatus();
  return Error(reason::kShapeMismatch, "x0 is ", ShapeText(x0->array().shape, x0->batch()),
               ", but b is ", text);
}

class Solving : public Iterated {
 public:
  Solving(Dense b, const std::optional<Dense>& x0, std::vector<double> largest,
          ResultAllocator allocate)
      : b_(std::move(b)), x0_(x0), largest_(std::move(largest)), allocate_(std::move(allocate)) {}

  absl::Status Load(Lane& lane, Iteration& iteration, int64_t first) override {
    const int64_t count = iteration.x().columns();
    RETURN_IF_ERROR(lane.Wait());
    std::vector<double> inverses = Units(first, count);
    iteration.SetUnits(lane, inverses);
    // A zero b has the answer zero, wherever it starts.
    for (int64_t j = first; double& each : inverses) each = largest_[j++] == 0 ? 0 : 1 / each;
    ASSIGN_OR_RETURN(const Elements scales,
                     CastElements(Elements::Own(std::move(inverses)), b_.dtype()));
    const Scalar zero = 0;
    const View zeros(reinterpret_cast<const std::byte*>(&zero), b_.dtype(),
                     {b_.view().rows(), count, 0, 0});
    RETURN_IF_ERROR(UploadScaled(lane, b_.view().Columns(first, count), scales, iteration.b()));
    return UploadScaled(lane, x0_ ? x0_->view().Columns(first, count) : zeros, scales,
                        iteration.x());
  }

  absl::Status Unload(Lane& lane, View x, int64_t first) override {
    if (first == 0) x_ = allocate_(b_.size() * SizeOf(x.dtype));
    ASSIGN_OR_RETURN(const Elements scales,
                     CastElements(Elements::Own(Units(first, x.columns())), x.dtype));
    const WorkspaceMatrix columns =
        lane.Allocate(x.dtype, Layout::In(Order::kColumnMajor, x.layout.shape()));
    lane.Map(x, {.scale_per_column = Uploaded(lane, scales).view.data}, columns.view);
    lane.Copy(columns.view.data, x_.data() + first * x.rows() * SizeOf(x.dtype), x.bytes());
    return lane.Wait();
  }

  absl::StatusOr<Array> Conclude(OpResult& /*result*/) override {
    const Array& b = b_.array();
    std::vector<int64_t> strides = {1, b.rows()};
    strides.resize(b.shape.size());
    ASSIGN_OR_RETURN(
        const Dense x,
        Dense::From({.shape = b.shape, .strides = strides, .values = {b.dtype(), x_}}));
    return InOrder(x, Order::kRowMajor);
  }

 private:
  // The powers of two that some columns are counted in. The dtype also holds their inverses.
  std::vector<double> Units(int64_t first, int64_t count) const {
    const int most = IsSingle(b_.dtype()) ? 126 : 1022;
    std::vector<double> units(largest_.begin() + first, largest_.begin() + first + count);
    for (double& unit : units)
      unit = unit == 0 ? 1 : std::ldexp(1, std::clamp(std::ilogb(unit), -most, most));
    return units;
  }

  static WorkspaceMatrix Uploaded(Lane& lane, const Elements& vector) {
    return lane.Upload({vector.data(), vector.dtype(), Layout::RowMajor(vector.size(), 1)});
  }

  static absl::Status UploadScaled(Lane& lane, View host, const Elements& scales, MutableView to) {
    Buffer packed;
    if (host.layout.reach() > host.layout.size()) {
      packed = Buffer::Allocate(host.bytes());
      const MutableView copy(packed.data(), host.dtype,
                             Layout::In(Order::kRowMajor, host.layout.shape()));
      CopyElements(host, copy);
      host = copy;
    }
    lane.Map(lane.Upload(host).view, {.scale_per_column = Uploaded(lane, scales).view.data}, to);
    return lane.Wait();
  }

  const Dense b_;
  const std::optional<Dense> x0_;
  const std::vector<double> largest_;
  const ResultAllocator allocate_;
  Buffer x_;  // Column-major.
};

absl::StatusOr<Recurrence> RecurrenceOf(Computation& call, const SolveInputs& request,
                                        const LoadedVersion& a, DType dtype) {
  const SolveSettings& settings = request.settings;
  const int64_t rows = a.array().outline().rows();
  Recurrence recurrence = {
      settings.method == SolveMethod::kCg ? Algorithm::kCg : Algorithm::kBicgstab,
      dtype,
      rows,
      {settings.rtol.value_or(IsSingle(dtype) ? 1e-5 : 1e-8),
       settings.max_iterations.value_or(10 * rows)}};
  if (settings.preconditioner == Preconditioner::kNone) return recurrence;
  RETURN_IF_ERROR(call.Admit(rows * SizeOf(dtype)));
  ASSIGN_OR_RETURN(const CanonicalCsr csr, call.HostCsr(a));
  ASSIGN_OR_RETURN(const Elements weights,
                   JacobiWeights(csr, MentionOf(request.a, "a"), request.op, dtype));
  ASSIGN_OR_RETURN(Dense held, Dense::From({.shape = {rows}, .values = weights}));
  recurrence.weights = call.Hold(std::move(held)).data;
  return recurrence;
}

absl::Status Submit(Computation& call, const SolveInputs& request) {
  RETURN_IF_ERROR(CheckSettings(request.settings));
  ASSIGN_OR_RETURN(const MatrixHandle matrix, OpenSquareMatrix(call, request.a));
  ASSIGN_OR_RETURN(const Dense b, call.operands().OpenDense("b", request.b));
  std::optional<Dense> x0;
  if (request.x0) {
    ASSIGN_OR_RETURN(x0, call.operands().OpenDense("x0", *request.x0));
  }
  RETURN_IF_ERROR(CheckOperands(MentionOf(request.a, "a"), matrix->array().outline(), b, x0));
  const int64_t bytes = SaturatingProduct(b.size(), SizeOf(b.dtype()));
  RETURN_IF_ERROR(CheckConvergenceFits(b.array().columns(), "right-hand sides",
                                       call.context().max_message_bytes));
  RETURN_IF_ERROR(call.CheckResultSize(
      Outline::Of(b.array()), SaturatingSum(bytes, b.array().columns() * kConvergenceBytes)));
  // Several columns come back column-major, and are then turned.
  RETURN_IF_ERROR(call.Admit(SaturatingProduct(bytes, b.array().columns() > 1 ? 2 : 1)));

  std::vector<double> largest = LargestOfEachColumn(b.view());
  RETURN_IF_ERROR(CheckFinite("b", b.view(), largest));
  if (x0) RETURN_IF_ERROR(CheckFinite("x0", x0->view(), LargestOfEachColumn(x0->view())));
  ASSIGN_OR_RETURN(const Recurrence recurrence, RecurrenceOf(call, request, *matrix, b.dtype()));
  ASSIGN_OR_RETURN(Operator a, call.Arrange(matrix, Arrangement::kStacked, request.op));
  return SubmitIteration(call, {.a = std::move(a),
                                .recurrence = recurrence,
                                .columns = b.array().columns(),
                                .each = "right-hand side",
                                .store_unconverged = request.store_unconverged,
                                .operation = std::make_shared<Solving>(b, x0, std::move(largest),
                                                                       call.result_allocator())});
}

}  // namespace

void Solve(const Context& context, SolveInputs request, AdmittedCall call) {
  std::make_shared<Computation>(context, std::move(call))
      ->Run(/*quick=*/false,
            [request = std::move(request)](Computation& self) { return Submit(self, request); });
}

}  // namespace sparsewire
