#include "kernels/cuda/runtime/for_each.cuh"
#include "kernels/cuda/sliced/build.h"

namespace sparsewire::sliced {
namespace {

// Rows are sorted by length only within windows, which keeps a block's reads of x and writes of y
// close together. A key is a flag, 19 bits of window and 12 bits of length.
constexpr int kWindowBits = 12;

// Full pieces come first, because they take longest. Ordered by their first column, all that run at
// one time read the same part of x.
__device__ uint32_t KeyOfFullPiece(int32_t first_column) { return first_column; }

__device__ uint32_t KeyOfLastPiece(int64_t row, int shortfall) {
  return 1U << 31 | static_cast<uint32_t>(row >> kWindowBits) << kWindowBits | shortfall;
}

__device__ int32_t FullPiecesOf(int32_t length, int longest_piece) {
  return max(length - 1, 0) / longest_piece;
}

// The last slice is made up with empty pieces.
__device__ Piece PieceAt(const PieceOrder& order, int64_t index) {
  if (index >= order.count) return {};
  return order.pieces[order.positions != nullptr ? order.positions[index] : index];
}

template <typename T>
__device__ T WarpMax(T value) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value = max(value, __shfl_xor_sync(kWholeWarp, value, distance));
  }
  return value;
}

template <typename T, typename Gap>
__device__ void FillPiece(const int32_t* columns, const T* values, int length, int piece,
                          const Slice& slice, std::byte* entries) {
  int32_t previous = slice.base;
  for (int k = 0; k < slice.length; ++k) {
    const Position at = PositionOf(piece, k, slice.length, sizeof(T), sizeof(Gap));
    const int32_t column = k < length ? columns[k] : previous;
    *reinterpret_cast<T*>(entries + at.value) = k < length ? values[k] : T{};
    *reinterpret_cast<Gap*>(entries + at.gap) = column - previous;
    previous = column;
  }
}

template <typename T>
cudaError_t FillSlices(const ResidentCsr& a, PieceOrder order, const int64_t* starts, Slice* slices,
                       std::byte* entries, Target* targets, cudaStream_t stream) {
  const int32_t* columns = a.column_indices.As<int32_t>().data();
  const T* values = a.values.As<T>().data();
  return ForEach(RoundUp(order.count, kPiecesPerSlice), stream, [=] __device__(int64_t index) {
    const Piece piece = PieceAt(order, index);
    const int64_t number = index / kPiecesPerSlice;
    const int place = index % kPiecesPerSlice;
    const Slice slice = slices[number];
    __syncwarp();
    if (place == 0) slices[number].start = starts[number];
    if (targets != nullptr && index < order.count) targets[index] = piece.target;
    const auto fill = [&]<typename Gap>(Gap) {
      FillPiece<T, Gap>(columns + piece.first_entry, values + piece.first_entry, piece.length,
                        place, slice, entries + starts[number]);
    };
    slice.gap_size == sizeof(uint16_t) ? fill(uint16_t{}) : fill(uint32_t{});
  });
}

}  // namespace

cudaError_t LaunchCountCuts(const ResidentCsr& a, int longest_piece, int64_t* counts,
                            cudaStream_t stream) {
  const int64_t rows = a.rows;
  const int32_t* offsets = a.offsets.As<int32_t>().data();
  return ForEach(rows + 1, stream, [=] __device__(int64_t row) {
    const int32_t full =
        row < rows ? FullPiecesOf(offsets[row + 1] - offsets[row], longest_piece) : 0;
    counts[row] = CutCounts{full, full > 0}.Pack();
  });
}

cudaError_t LaunchCutRows(const ResidentCsr& a, int longest_piece, const int64_t* counts,
                          Piece* pieces, uint32_t* keys, CutRow* cut_rows, cudaStream_t stream) {
  const int64_t rows = a.rows;
  const int32_t* offsets = a.offsets.As<int32_t>().data();
  const int32_t* columns = a.column_indices.As<int32_t>().data();
  return ForEach(rows + 1, stream, [=] __device__(int64_t index) {
    const auto row = static_cast<int32_t>(index);
    const CutCounts before = CutCounts::Unpack(counts[row]);
    if (row == rows) {
      cut_rows[before.cut_rows] = {row, before.partials()};
      return;
    }
    const int32_t full = FullPiecesOf(offsets[row + 1] - offsets[row], longest_piece);
    if (full > 0) cut_rows[before.cut_rows] = {row, before.partials()};
    int32_t entry = offsets[row];
    for (int32_t k = 0; k < full; ++k, entry += longest_piece) {
      pieces[before.full_pieces + k] = {entry, longest_piece, ~(before.partials() + k)};
      keys[before.full_pieces + k] = KeyOfFullPiece(columns[entry]);
    }
    const int64_t last = CutCounts::Unpack(counts[rows]).full_pieces + index;
    const int32_t length = offsets[row + 1] - entry;
    pieces[last] = {entry, length, full > 0 ? ~(before.partials() + full) : row};
    keys[last] = KeyOfLastPiece(row, longest_piece - length);
  });
}

cudaError_t LaunchMeasureSlices(const ResidentCsr& a, PieceOrder order, Slice* slices,
                                int64_t* bytes, cudaStream_t stream) {
  const int32_t* all_columns = a.column_indices.As<int32_t>().data();
  const int value_size = SizeOf(a.dtype);
  const int64_t slice_count = DivideUp(order.count, kPiecesPerSlice);
  return ForEach((slice_count + 1) * kPiecesPerSlice, stream, [=] __device__(int64_t index) {
    const Piece piece = PieceAt(order, index);
    const int32_t* columns = all_columns + piece.first_entry;
    const int32_t base = -WarpMax(piece.length > 0 ? -columns[0] : -INT32_MAX) - 1;
    int32_t widest_gap = 0;
    for (int k = 0; k < piece.length; ++k) {
      widest_gap = max(widest_gap, columns[k] - (k > 0 ? columns[k - 1] : base));
    }
    const auto length = static_cast<int16_t>(WarpMax(piece.length));
    const int16_t gap_size = WarpMax(widest_gap) <= UINT16_MAX ? 2 : 4;
    if (index % kPiecesPerSlice != 0) return;
    const int64_t number = index / kPiecesPerSlice;
    bytes[number] = BytesOfSlice(length, value_size, gap_size);
    if (number < slice_count) slices[number] = {0, base, length, gap_size};
  });
}

cudaError_t LaunchFillSlices(const ResidentCsr& a, PieceOrder order, const int64_t* starts,
                             Slice* slices, std::byte* entries, Target* targets,
                             cudaStream_t stream) {
  return VisitValueType(a.dtype, [&]<typename T>(T) {
    return FillSlices<T>(a, order, starts, slices, entries, targets, stream);
  });
}

}  // namespace sparsewire::sliced
