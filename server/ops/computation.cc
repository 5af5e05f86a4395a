#include "server/ops/computation.h"

#include <utility>

#include "core/cast.h"
#include "core/convergence_room.h"
#include "core/error.h"
#include "server/ops/put.h"

namespace sparsewire {
namespace {

Scalar ScalarOf(std::complex<double> number) { return {number.real(), number.imag()}; }

}  // namespace

void Computation::Run(bool quick, absl::AnyInvocable<absl::Status(Computation&)> step) {
  auto run = [self = shared_from_this(), step = std::move(step)]() mutable {
    absl::Status status = self->call_.caller->CheckStillWaits();
    if (status.ok()) status = CatchBadAlloc([&] { return step(*self); });
    if (!status.ok()) self->call_.done(std::move(status));
  };
  quick ? run() : context_.workers.Run(std::move(run), call_.caller->principal());
}

absl::Status Computation::CheckResultSize(const Outline& result, int64_t bytes) const {
  return call_.delivery.CheckSize(result, bytes, result.dtype);
}

absl::StatusOr<MatrixHandle> Computation::OpenMatrix(const char* field, const Operand& operand) {
  if (const auto* reference = std::get_if<Reference>(&operand)) return operands_.Open(*reference);
  RETURN_IF_ERROR(Admit(Canonical::BytesToBuild(std::get<Array>(operand))));
  absl::StatusOr<Canonical> canonical = Canonical::From(std::get<Array>(operand));
  RETURN_IF_ERROR(Prefixed(absl::StrCat(field, ".array."), canonical.status()));
  return std::make_shared<LoadedVersion>("", *std::move(canonical), context_.planning);
}

absl::StatusOr<Operator> Computation::Arrange(const MatrixHandle& matrix, Arrangement arrangement,
                                              Op op) {
  if (!matrix->IsArranged(arrangement)) {
    RETURN_IF_ERROR(Admit(CanonicalCsr::BytesToBuild(matrix->array().parts())));
    RETURN_IF_ERROR(matrix->Arrange(arrangement));
  }
  const bool as_transpose = op == Op::kAdjoint && !IsComplex(matrix->array().outline().dtype);
  return Operator{matrix, arrangement, as_transpose ? Op::kTranspose : op};
}

absl::StatusOr<CanonicalCsr> Computation::HostCsr(const LoadedVersion& matrix) {
  const Canonical& array = matrix.array();
  if (array.csr() == nullptr) RETURN_IF_ERROR(Admit(CanonicalCsr::BytesToBuild(array.parts())));
  return array.ToCsr();
}

absl::StatusOr<Stage> Computation::PlainStage(const CheckedStage& stage, MatrixShape items) {
  const StatedEpilogue<Dense>& stated = stage.epilogue;
  Stage plain = {.epilogue = {.alpha = ScalarOf(stated.alpha),
                              .beta = ScalarOf(stated.beta),
                              .activation = stated.activation,
                              .gate = stated.gate,
                              .pairing = stated.pairing},
                 .rows = items.rows * stage.p.rows(),
                 .sums = stage.p.dtype,
                 .dtype = stage.y.dtype,
                 .items = items.rows};
  Epilogue& epilogue = plain.epilogue;
  const DType dtype = plain.working();
  ASSIGN_OR_RETURN(epilogue.scale_per_row,
                   Vector("scale_per_row", stated.scale_per_row, dtype, items.rows));
  ASSIGN_OR_RETURN(epilogue.bias_per_row,
                   Vector("bias_per_row", stated.bias_per_row, dtype, items.rows));
  ASSIGN_OR_RETURN(epilogue.scale_per_column,
                   Vector("scale_per_column", stated.scale_per_column, dtype, items.columns));
  ASSIGN_OR_RETURN(epilogue.bias_per_column,
                   Vector("bias_per_column", stated.bias_per_column, dtype, items.columns));
  return plain;
}

absl::StatusOr<const void*> Computation::Vector(const char* field,
                                                const std::optional<Dense>& vector, DType dtype,
                                                int64_t copies) {
  if (!vector) return nullptr;
  RETURN_IF_ERROR(Admit(
      SaturatingProduct(vector->size(), SizeOf(vector->dtype()) + (1 + copies) * SizeOf(dtype))));
  const absl::StatusOr<Elements> cast = CastElements(vector->Packed().array().values, dtype);
  RETURN_IF_ERROR(Prefixed(absl::StrCat("epilogue.", field), cast.status()));
  ASSIGN_OR_RETURN(
      const Dense repeated,
      Dense::From({.shape = {copies, vector->size()}, .strides = {0, 1}, .values = *cast}));
  return Hold(repeated.Packed()).data;
}

ResultAllocator Computation::result_allocator() const {
  // A result that is stored must not keep a block of the staging pool.
  if (stores()) return Buffer::Allocate;
  return [&staging = context_.backend.staging()](int64_t bytes) { return staging.Lend(bytes); };
}

PlainCallback Computation::Ending(
    bool quick, OpResult result,
    absl::AnyInvocable<absl::StatusOr<Array>(const Buffer&, OpResult&)> shape) {
  return [self = shared_from_this(), quick, result = std::move(result),
          shape = std::move(shape)](absl::StatusOr<PlainResult> plain) mutable {
    if (!plain.ok()) return self->call_.done(plain.status());
    result.kernel = std::move(plain->kernels);
    result.ride = plain->ride;
    result.convergence = std::move(plain->convergence);
    self->Run(quick && !self->stores() && !self->labels_.columns,
              [y = std::move(plain->y), result = std::move(result),
               shape = std::move(shape)](Computation& call) mutable -> absl::Status {
                ASSIGN_OR_RETURN(Array array, shape(y, result));
                return call.Deliver(std::move(array), std::move(result));
              });
  };
}

absl::Status Computation::AddLabels(const Array& y, OpResult& result) {
  if (!labels_.columns) return absl::OkStatus();
  const Labels& all = labels_.columns->labels();
  const bool selects = result.ids || y.format == Format::kCsr;
  const std::span<const int32_t> ids =
      (result.ids ? result.ids->values : y.column_indices).As<int32_t>();
  const int64_t bytes = selects ? all.BytesToSelect(ids) : all.bytes();
  const int64_t beside = y.bytes() + (result.ids ? result.ids->bytes() : 0) +
                         std::ssize(result.convergence) * kConvergenceBytes;
  // Counted as i32, they have room in lists too, where every four bytes may take eight.
  result.labels_too_large =
      !call_.delivery.CheckSize(SaturatingSum(bytes, beside), DType::kI32).ok();
  if (result.labels_too_large) return absl::OkStatus();
  RETURN_IF_ERROR(Admit(bytes));
  result.labels = selects ? all.Select(ids) : all;
  return absl::OkStatus();
}

absl::Status Computation::Deliver(Array y, OpResult result) {
  if (stores()) {
    y = (y.shape.size() == 1 ? AxisLabels{labels_.columns} : labels_).On(std::move(y));
    RETURN_IF_ERROR(Admit(LabelOutline::Of(y).BytesToIndex(y.matrix())));
    ASSIGN_OR_RETURN(result.value, Put(context_, *call_.delivery.store_as, y));
  } else {
    RETURN_IF_ERROR(AddLabels(y, result));
    result.value = std::move(y);
  }
  call_.done(std::move(result));
  return absl::OkStatus();
}

}  // namespace sparsewire
