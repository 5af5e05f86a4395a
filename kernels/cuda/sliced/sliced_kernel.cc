#include "kernels/cuda/sliced/sliced_kernel.h"

#include <algorithm>

#include "kernels/cuda/primitives/primitives.h"
#include "kernels/cuda/runtime/cuda_lane.h"
#include "kernels/cuda/sliced/build.h"
#include "kernels/cuda/sliced/product.h"

namespace sparsewire {
namespace sliced {
namespace {

// Each cut costs a partial sum, but there must be enough pieces for the 270,000 threads of a large
// GPU, and short ones share more of x with their neighbours.
int LongestPiece(int64_t entries) {
  constexpr int64_t kPiecesWanted = 1 << 18;
  return static_cast<int>(
      RoundUp(std::clamp<int64_t>(entries / kPiecesWanted, 32, 128), kEntriesPerStep));
}

class SlicedPlan : public Plan {
 public:
  SlicedPlan(Lane& any_lane, const ResidentCsr& a) : dtype_(a.dtype) {
    CudaLane& lane = CudaLane::Of(any_lane);
    const int longest_piece = LongestPiece(a.entries);
    const auto counts = lane.AllocateArray<int64_t>(a.rows + 1);
    lane.Launch(LaunchCountCuts, a, longest_piece, counts.data());
    cuts_ = CutCounts::Unpack(ExclusiveSum(lane, counts));

    piece_count_ = cuts_.full_pieces + a.rows;
    const auto pieces = lane.AllocateArray<Piece>(piece_count_);
    const auto keys = lane.AllocateArray<uint32_t>(piece_count_);
    cut_rows_ = lane.AllocateArray<CutRow>(cuts_.cut_rows + 1, Lifetime::kResident);
    lane.Launch(LaunchCutRows, a, longest_piece, counts.data(), pieces.data(), keys.data(),
                cut_rows_.data());
    LayOut(lane, a, pieces, keys);
  }

  int64_t bytes() const override {
    return slices_.memory.size() + entries_.size() + targets_.memory.size() +
           cut_rows_.memory.size();
  }

 private:
  void LayOut(CudaLane& lane, const ResidentCsr& a, const DeviceArray<Piece>& pieces,
              const DeviceArray<uint32_t>& keys) {
    const int64_t slice_count = DivideUp(piece_count_, kPiecesPerSlice);
    slices_ = lane.AllocateArray<Slice>(slice_count, Lifetime::kResident);
    const auto starts = lane.AllocateArray<int64_t>(slice_count + 1);
    const auto measure = [&](const PieceOrder& order) {
      lane.Launch(LaunchMeasureSlices, a, order, slices_.data(), starts.data());
      return ExclusiveSum(lane, starts);
    };

    // Sorting saves padding, but costs a target for each piece and scatters the writes of y.
    const SortedKeys by_key = SortKeys(lane, keys, UINT32_MAX);
    const PieceOrder natural = {pieces.data(), nullptr, piece_count_};
    const PieceOrder sorted = {pieces.data(), by_key.positions.data(), piece_count_};
    const int64_t target_bytes = piece_count_ * static_cast<int64_t>(sizeof(Target));
    const bool sort = cuts_.cut_rows > 0 || measure(sorted) + 2 * target_bytes < measure(natural);

    const PieceOrder& order = sort ? sorted : natural;
    entries_ = lane.Allocate(measure(order), Lifetime::kResident);
    if (sort) targets_ = lane.AllocateArray<Target>(piece_count_, Lifetime::kResident);
    lane.Launch(LaunchFillSlices, a, order, starts.data(), slices_.data(), entries_.data(),
                targets_.data());
  }

  void Enqueue(Lane& lane, View x, const Epilogue& epilogue, MutableView y) const override {
    const Matrix matrix = {dtype_,          piece_count_,    cuts_.cut_rows,  slices_.data(),
                           entries_.data(), targets_.data(), cut_rows_.data()};
    const int64_t pass = std::min(kPassBytes / SizeOf(y.dtype), y.columns());
    const WorkspaceMatrix partials =
        lane.Allocate(y.dtype, OperandLayout(y.dtype, cuts_.partials(), pass));
    for (int64_t first = 0; first < y.columns(); first += pass) {
      const int64_t width = std::min(pass, y.columns() - first);
      CudaLane::Of(lane).Launch(LaunchProduct, matrix, x.Columns(first, width),
                                epilogue.Columns(first, width), partials.view,
                                y.Columns(first, width));
    }
  }

  const DType dtype_;
  CutCounts cuts_ = {};
  int64_t piece_count_ = 0;
  DeviceArray<Slice> slices_;
  Buffer entries_;
  DeviceArray<Target> targets_;
  DeviceArray<CutRow> cut_rows_;
};

}  // namespace
}  // namespace sliced

constinit const Kernel kSlicedKernel = {
    .name = "sliced", .instant = false, .build = NewPlan<sliced::SlicedPlan>};

}  // namespace sparsewire
