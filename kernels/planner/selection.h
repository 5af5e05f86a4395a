// Which plans to keep, when the fastest for each class of width do not all fit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sparsewire {

// A set of what may be kept for a matrix, one bit each: its CSR, and a plan for each kernel.
using PieceSet = uint32_t;
inline constexpr PieceSet kCsrPiece = 1;
constexpr PieceSet PlanPiece(size_t kernel) { return PieceSet{2} << kernel; }

// By the position of a piece's bit.
using PieceBytes = std::array<int64_t, 32>;
int64_t BytesOf(PieceSet pieces, const PieceBytes& bytes);

// One way to serve a class.
struct Offer {
  PieceSet needs = 0;
  double seconds = 0;
};

// Of the sets that hold `required` and meet an offer of every class, the one within `limit` with
// the least product of times. If none is within it, the smallest. Every class has an offer.
PieceSet Select(std::span<const std::vector<Offer>> classes, PieceSet required,
                const PieceBytes& bytes, int64_t limit);

}  // namespace sparsewire
