// Which plans to keep, when the fastest for each class of width do not all fit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sparsewire {

// A set of what may be kept for a matrix, one bit each: its CSR, and a plan for each kernel.
using Pieces = uint32_t;
inline constexpr Pieces kCsrPiece = 1;
constexpr Pieces PlanPiece(size_t kernel) { return Pieces{2} << kernel; }

// By the position of a piece's bit.
using PieceBytes = std::array<int64_t, 32>;
int64_t BytesOf(Pieces pieces, const PieceBytes& bytes);

// One way to serve a class.
struct Offer {
  Pieces needs = 0;
  double seconds = 0;
};

// Of the sets that hold `required` and meet an offer of every class, the one within `limit` with
// the least product of times. If none is within it, the smallest. Every class has an offer.
Pieces Select(std::span<const std::vector<Offer>> classes, Pieces required, const PieceBytes& bytes,
              int64_t limit);

}  // namespace sparsewire
