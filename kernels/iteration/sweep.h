// All that an iteration does between its products: one pass over its vectors, which updates them
// and adds up each column, and then a step of each column's scalars. Those never leave the back
// end. Free of Abseil, so that CUDA files can include it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/convergence.h"
#include "core/epilogue.h"
#include "kernels/positions.h"

namespace sparsewire {

// passes.h says what each does.
enum class SweepPass : uint8_t {
  kRoundThroughUnit,
  kCgRestart,
  kCgCurvature,
  kCgResidual,
  kCgDirection,
  kBicgRestart,
  kBicgAlpha,
  kBicgHalfStep,
  kBicgOmega,
  kBicgFullStep,
  kBicgDirection,
  kRankStart,
  kRankStep,
};

// The vectors of an iteration. Each method has the first few.
namespace slot {
enum Slot : uint8_t {
  kX,       // The iterate.
  kB,       // The right-hand side, or the personalization.
  kZ,       // What the matrix multiplies.
  kQ,       // The product.
  kR,       // The residual.
  kP,       // BiCGSTAB's direction.
  kShadow,  // Its residual at the last restart.
  kT,       // Its second product.
  kCount
};
}  // namespace slot

// What one column's passes tell each other.
struct Scalars {
  // A paused column waits for a restart, which works out its true residual.
  enum class State : uint8_t { kPaused, kRunning, kStopped };

  State state = State::kPaused;
  bool ending = false;      // It is to pause once this iteration has updated x.
  bool broke_down = false;  // Since the last restart.
  bool averages = false;    // PageRank goes only half of each step.
  int32_t restarts = 0;
  int32_t fruitless = 0;  // Restarts, or steps of PageRank, since it last got closer.
  Convergence convergence;
  double unit = 1;  // The power of two that the x of a solve will be multiplied by.
  double best_residual = 0;
  double aim = 0;  // For the square of the residual's norm, as the recurrence has it.
  double shadow_norm = 0;
  double teleported = 0;  // The share of PageRank's next step that goes to the seeds.
  Scalar rho = 0;
  Scalar alpha = 0;
  Scalar beta = 0;
  Scalar omega = 0;
};

struct Goal {
  double tolerance = 0;
  int64_t max_iterations = 0;
  double damping = 0;
};

// Weights in the dtype of the vectors, with a row for each column of those. With no positions, each
// node has the same.
struct SeedSets {
  Positions positions;
  const void* weights = nullptr;
};

inline constexpr int kMostSweepColumns = 128;
inline constexpr int kMostSweepParts = 1024;
inline constexpr int kMostSweepSums = 4;
using SweepSums = std::array<double, kMostSweepSums>;

// All in a back end's memory.
struct Sweep {
  DType dtype = DType::kF64;  // f32, f64, c64 or c128.
  Layout layout;              // An OperandLayout, which all the vectors have.
  std::array<std::byte*, slot::kCount> vectors = {};
  const void* weights = nullptr;  // One for each row, or null for ones.
  SeedSets seeds;
  Goal goal;
  Scalars* scalars = nullptr;  // One for each column.

  // For the back end: sums for each of kMostSweepParts parts of each column, and a count that
  // starts and ends at 0.
  SweepSums* parts = nullptr;
  uint32_t* parts_done = nullptr;
};

}  // namespace sparsewire
