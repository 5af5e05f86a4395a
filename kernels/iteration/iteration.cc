#include "kernels/iteration/iteration.h"

#include <algorithm>

#include "core/error.h"

namespace sparsewire {
namespace {

using enum slot::Slot;

int VectorsOf(Algorithm method) {
  if (method == Algorithm::kPageRank) return kQ + 1;
  return method == Algorithm::kCg ? kR + 1 : kCount;
}

// Whole packs of 16 bytes, which a product may read and write.
int64_t VectorBytes(const Recurrence& recurrence, int64_t columns) {
  const Layout layout = OperandLayout(recurrence.dtype, recurrence.rows, columns);
  return RoundUp(SaturatingProduct(layout.rows, layout.row_stride, SizeOf(recurrence.dtype)), 16);
}

constexpr int64_t kPartsBytes = kMostSweepParts * sizeof(SweepSums);
constexpr int64_t kScalarsBytes = sizeof(Scalars);
constexpr uint32_t kNoPartsDone = 0;

}  // namespace

int64_t Iteration::Bytes(const Recurrence& recurrence, int64_t columns) {
  return SaturatingSum(
      SaturatingProduct(VectorsOf(recurrence.method), VectorBytes(recurrence, columns)),
      VectorBytes(recurrence, 1), columns * (kPartsBytes + kScalarsBytes), SizeOf(DType::kI32));
}

Iteration::Iteration(Lane& lane, const Recurrence& recurrence, int64_t columns)
    : method_(recurrence.method),
      sweep_{.dtype = recurrence.dtype,
             .layout = OperandLayout(recurrence.dtype, recurrence.rows, columns),
             .goal = recurrence.goal},
      scalars_(columns) {
  for (int i = 0; i < VectorsOf(method_); ++i)
    sweep_.vectors[i] = Keep(lane, VectorBytes(recurrence, columns));
  if (recurrence.weights != nullptr) {
    sweep_.weights = Keep(lane, recurrence.rows * SizeOf(recurrence.dtype), recurrence.weights);
  }
  sweep_.scalars = reinterpret_cast<Scalars*>(Keep(lane, columns * kScalarsBytes, scalars_.data()));
  sweep_.parts = reinterpret_cast<SweepSums*>(Keep(lane, columns * kPartsBytes));
  sweep_.parts_done = reinterpret_cast<uint32_t*>(Keep(lane, sizeof(uint32_t), &kNoPartsDone));
}

void Iteration::SetUnits(Lane& lane, std::span<const double> units) {
  for (size_t j = 0; j < units.size(); ++j) scalars_[j].unit = units[j];
  lane.Copy(scalars_.data(), sweep_.scalars, std::ssize(scalars_) * kScalarsBytes);
}

void Iteration::Seed(Lane& lane, const CanonicalCsr& seeds, int64_t first) {
  const int64_t sets = sweep_.layout.columns;
  const int32_t start = seeds.offsets()[first];
  for (const int32_t offset : seeds.offsets().subspan(first, sets + 1))
    seed_offsets_.push_back(offset - start);
  const int64_t count = seed_offsets_.back();
  const auto indices = [&](const int32_t* from, int64_t length) {
    return reinterpret_cast<const int32_t*>(Keep(lane, length * SizeOf(DType::kI32), from));
  };
  const Elements weights = seeds.values().Slice(start, count);
  sweep_.seeds = {{{sets, seeds.columns()},
                   count,
                   indices(seed_offsets_.data(), sets + 1),
                   indices(seeds.column_indices().data() + start, count)},
                  Keep(lane, weights.bytes(), weights.data())};
}

absl::Status Iteration::Advance(Lane& lane, const Plan& plan, int64_t count) {
  if (!running()) {
    Restart(lane, plan);
  } else {
    for (int64_t i = 0; i < count && lane.ok(); ++i) Iterate(lane, plan);
  }
  // Half an iteration leaves x sound, but not the directions.
  interrupted_ = true;
  lane.Copy(sweep_.scalars, scalars_.data(), std::ssize(scalars_) * kScalarsBytes);
  RETURN_IF_ERROR(lane.Wait());
  interrupted_ = false;
  return absl::OkStatus();
}

bool Iteration::Any(Scalars::State state) const {
  return std::ranges::count(scalars_, state, &Scalars::state) > 0;
}

std::byte* Iteration::Keep(Lane& lane, int64_t bytes, const void* from) {
  std::byte* data = memory_.emplace_back(lane.Allocate(bytes)).data();
  if (from != nullptr) lane.Copy(from, data, bytes);
  return data;
}

void Iteration::Restart(Lane& lane, const Plan& plan) const {
  if (method_ == Algorithm::kPageRank) return lane.Run(SweepPass::kRankStart, sweep_);
  lane.Run(SweepPass::kRoundThroughUnit, sweep_);
  lane.Product(plan, x(), {}, Vector(kQ));
  lane.Run(method_ == Algorithm::kCg ? SweepPass::kCgRestart : SweepPass::kBicgRestart, sweep_);
}

void Iteration::Iterate(Lane& lane, const Plan& plan) const {
  using enum SweepPass;
  const auto multiply_and_run = [&](slot::Slot product, std::initializer_list<SweepPass> passes) {
    lane.Product(plan, Vector(kZ), {}, Vector(product));
    for (const SweepPass pass : passes) lane.Run(pass, sweep_);
  };
  if (method_ == Algorithm::kPageRank) return multiply_and_run(kQ, {kRankStep});
  if (method_ == Algorithm::kCg)
    return multiply_and_run(kQ, {kCgCurvature, kCgResidual, kCgDirection});
  multiply_and_run(kQ, {kBicgAlpha, kBicgHalfStep});
  multiply_and_run(kT, {kBicgOmega, kBicgFullStep, kBicgDirection});
}

}  // namespace sparsewire
