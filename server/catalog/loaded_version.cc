#include "server/catalog/loaded_version.h"

#include <utility>

#include "core/arrangements.h"
#include "core/error.h"

namespace sparsewire {
namespace {

// Its planners and its place in the catalog, so that many tiny versions are bounded too.
constexpr int64_t kBookkeepingBytes = 8 * kKiB;

int64_t BytesNotShared(const CanonicalCsr& made, const Array& from) {
  int64_t bytes = 0;
  for (Elements Array::*part : {&Array::offsets, &Array::column_indices, &Array::values}) {
    const Elements& elements = made.array().*part;
    if (elements.data() != (from.*part).data()) bytes += elements.bytes();
  }
  return bytes;
}

}  // namespace

LoadedVersion::LoadedVersion(std::string version, Canonical array, Planner::Options planning)
    : version_(std::move(version)), array_(std::move(array)), planning_(std::move(planning)) {
  if (array_.dense() == nullptr) Fill(Arrangement::kStacked, *array_.ToCsr());
}

int64_t LoadedVersion::BytesToLoad(const Outline& outline, int64_t entries,
                                   const LabelOutline& labels) {
  constexpr int64_t kIndex = SizeOf(DType::kI32);
  const int64_t beside = SaturatingSum(kBookkeepingBytes, labels.BytesToIndex(outline.matrix()));
  const int64_t values = SaturatingProduct(entries, SizeOf(outline.dtype));
  if (outline.format == Format::kDense) return SaturatingSum(beside, values);
  const int64_t rows = SaturatingProduct(outline.items(), outline.rows());
  const int64_t indices = SaturatingProduct(SaturatingSum(rows, 1, entries), kIndex);
  const int64_t csr = SaturatingSum(beside, indices, values);
  if (!IsGrouped(outline.format)) return csr;
  const Grouping packed = {rows, outline.columns(), GroupWidthOf(outline.format), outline.dtype};
  return SaturatingSum(csr, values, packed.meta_bytes());
}

void LoadedVersion::CountIn(std::shared_ptr<CacheBudget> budget, ByteBudget::Reservation room) {
  budget_ = std::move(budget);
  Count(std::move(room));
}

bool LoadedVersion::IsOnlyUser(const MatrixHandle& matrix) {
  return matrix != nullptr && matrix.use_count() <= 1 + matrix->visits_;
}

bool LoadedVersion::Free(MatrixHandle matrix, std::chrono::seconds patience) {
  const std::future<void> freed = matrix->alive_.get_future();
  matrix.reset();
  return freed.wait_for(patience) == std::future_status::ready;
}

absl::Status LoadedVersion::Arrange(Arrangement arrangement) {
  const std::lock_guard once(arranging_);
  if (IsArranged(arrangement)) return absl::OkStatus();
  ASSIGN_OR_RETURN(CanonicalCsr matrix, array_.ToCsr());
  if (arrangement != Arrangement::kStacked) {
    const auto arrange = arrangement == Arrangement::kSideBySide ? SideBySide : BlockDiagonal;
    ASSIGN_OR_RETURN(matrix, arrange(matrix, array_.outline()));
  }
  // Only now is the size known. Until here, the memory was the caller's to account for.
  if (budget_ != nullptr) {
    const int64_t bytes = BytesNotShared(matrix, array_.parts());
    RETURN_IF_ERROR(Prefixed("as a matrix, ", budget_->CheckFits(counted_bytes_ + bytes)));
    ASSIGN_OR_RETURN(ByteBudget::Reservation room, budget_->Reserve(bytes));
    Count(std::move(room));
  }
  Fill(arrangement, matrix);
  return absl::OkStatus();
}

absl::StatusOr<Elements> LoadedVersion::OutWeights(
    Op op, absl::FunctionRef<absl::StatusOr<Elements>()> work_out) {
  const std::lock_guard once(arranging_);
  std::optional<Elements>& kept = out_weights_[Index(op)];
  if (kept) return *kept;
  ASSIGN_OR_RETURN(Elements weights, work_out());
  if (budget_ == nullptr) return weights;
  if (absl::StatusOr<ByteBudget::Reservation> room = budget_->Reserve(weights.bytes()); room.ok()) {
    Count(*std::move(room));
    kept = weights;
  }
  return weights;
}

void LoadedVersion::Count(ByteBudget::Reservation room) {
  room_.Absorb(std::move(room));
  counted_bytes_ = room_.bytes();
}

void LoadedVersion::Fill(Arrangement arrangement, const CanonicalCsr& matrix) {
  Slot& slot = slots_[Index(arrangement)];
  for (const Op op : kOps) {
    const Planner* plain = op == Op::kNone ? nullptr : &planner(arrangement, Op::kNone);
    slot.planners[Index(op)] = std::make_unique<Planner>(matrix, op, planning_, plain);
  }
  slot.ready = true;
}

Visit::Visit(const std::weak_ptr<LoadedVersion>& matrix) : matrix_(matrix.lock()) {
  if (matrix_ != nullptr) ++matrix_->visits_;
}

Visit::~Visit() {
  if (matrix_ != nullptr) --matrix_->visits_;
}

}  // namespace sparsewire
