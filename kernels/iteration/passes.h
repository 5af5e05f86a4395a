// The arithmetic of CG, BiCGSTAB and PageRank, once for every back end. A pass says which vectors
// it reads and writes and which columns it takes. Apply does one element, and may add to the
// column's sums. Finish then has their totals. Free of Abseil, so that CUDA files can include it.
//
// Sums are f64 whatever the vectors are. Passes that follow each other go through the rows in
// opposite directions, so that each starts with what the last left in the cache.
#pragma once

#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "kernels/iteration/sweep.h"

namespace sparsewire::pass {

using enum slot::Slot;
using State = Scalars::State;

template <typename... Slots>
constexpr uint32_t SetOf(Slots... slots) {
  return ((1U << slots) | ... | 0U);
}

// One row of one column, of each vector.
template <typename T>
struct Element {
  int64_t row;
  int32_t column;
  T weight;
  std::array<T, slot::kCount> at;
};

template <typename T>
constexpr double Square(T number) {
  if constexpr (kIsComplex<T>) {
    return Square(number.real) + Square(number.imag);
  } else {
    return static_cast<double>(number) * number;
  }
}

// Adds conj(a) b to two of the sums.
template <typename T>
SPARSEWIRE_HOST_DEVICE void AddInner(SweepSums& sums, int first, T a, T b) {
  if constexpr (kIsComplex<T>) {
    const Scalar product = Conjugate(Cast<Scalar>(a)) * Cast<Scalar>(b);
    sums[first] += product.real;
    sums[first + 1] += product.imag;
  } else {
    sums[first] += static_cast<double>(a) * b;
  }
}

// Not finite if b is 0. Neither's size alone makes it overflow.
SPARSEWIRE_HOST_DEVICE inline Scalar Quotient(Scalar a, Scalar b) {
  const double size = std::abs(b.real) + std::abs(b.imag);
  const Scalar unit = {b.real / size, b.imag / size};
  return Scalar(a.real / size, a.imag / size) * Conjugate(unit) * Scalar(1 / Square(unit));
}

SPARSEWIRE_HOST_DEVICE inline bool IsUsable(Scalar number) {
  return std::isfinite(number.real) && std::isfinite(number.imag) && number != 0;
}

constexpr void Pause(Scalars& s, bool broke_down) {
  s.state = State::kPaused;
  s.broke_down = broke_down;
}

constexpr void End(Scalars& s, Stop stop) {
  s.state = State::kStopped;
  s.convergence.stop = stop;
}

// Decides on a solve by its true residual. The recurrence's drifts away from that, so a column that
// seemed done may have to go on, and so may one that broke down, as long as it gets closer.
SPARSEWIRE_HOST_DEVICE inline void Judge(Scalars& s, double r_square, double b_square,
                                         const Goal& goal) {
  constexpr int kMostFruitlessRestarts = 3;
  const double residual = b_square == 0 ? 0 : std::sqrt(r_square / b_square);
  s.convergence.residual = residual;
  if (residual <= goal.tolerance) return End(s, Stop::kConverged);
  if (!std::isfinite(residual)) return End(s, Stop::kBreakdown);
  if (s.convergence.iterations >= goal.max_iterations) return End(s, Stop::kMaxIterations);
  if (s.restarts == 0 || residual < 0.9 * s.best_residual) {
    s.best_residual = residual;
    s.fruitless = 0;
  } else if (++s.fruitless == kMostFruitlessRestarts) {
    const bool diverged = residual > 1000 * s.best_residual;
    return End(s, s.broke_down || diverged ? Stop::kBreakdown : Stop::kStagnated);
  }
  // Once the recurrence has been wrong, it must overshoot.
  s.aim = Square(goal.tolerance / (s.restarts++ == 0 ? 1 : 2)) * b_square;
  s.state = State::kRunning;
  s.ending = s.broke_down = false;
}

struct OfRunningColumns {
  static constexpr uint32_t kWrites = 0;
  static constexpr int kSums = 0;
  static constexpr bool kWeighs = false;
  static constexpr bool kBackwards = false;
  static constexpr bool kTakesComplex = true;
  static constexpr bool Takes(const Scalars& s) { return s.state == State::kRunning; }
};

// Makes x what the caller will get, which may overflow or underflow, so that a restart judges that.
struct RoundThroughUnit : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kX);
  static constexpr uint32_t kWrites = SetOf(kX);
  static constexpr bool Takes(const Scalars& s) { return s.state != State::kStopped; }

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars& s, const Sweep&,
                                           SweepSums&) {
    e.at[kX] = Cast<T>(1 / s.unit) * (Cast<T>(s.unit) * e.at[kX]);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars&, const SweepSums&, const Sweep&) {}
};

// q is A x.
struct Restart : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kB, kQ);
  static constexpr bool kWeighs = true;
  static constexpr bool Takes(const Scalars& s) { return s.state != State::kStopped; }

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, SweepSums& sums) {
    e.at[kR] = e.at[kB] + -e.at[kQ];
    e.at[kZ] = e.weight * e.at[kR];
    sums[0] += Square(e.at[kR]);
    sums[1] += Square(e.at[kB]);
  }
};

// CG keeps its direction in z, and the weights are its preconditioner.
struct CgRestart : Restart {
  static constexpr uint32_t kWrites = SetOf(kR, kZ);
  static constexpr int kSums = 4;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars&, const Sweep&,
                                           SweepSums& sums) {
    Restart::Apply(e, sums);
    AddInner(sums, 2, e.at[kR], e.at[kZ]);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep& sweep) {
    Judge(s, sums[0], sums[1], sweep.goal);
    s.rho = {sums[2], sums[3]};
  }
};

// q is A z.
struct CgCurvature : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kZ, kQ);
  static constexpr int kSums = 2;
  static constexpr bool kBackwards = true;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars&, const Sweep&,
                                           SweepSums& sums) {
    AddInner(sums, 0, e.at[kZ], e.at[kQ]);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep&) {
    s.alpha = Quotient(s.rho, {sums[0], sums[1]});
    if (!IsUsable(s.alpha)) Pause(s, /*broke_down=*/true);
  }
};

struct CgResidual : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kR, kQ);
  static constexpr uint32_t kWrites = SetOf(kR);
  static constexpr int kSums = 3;
  static constexpr bool kWeighs = true;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars& s, const Sweep&,
                                           SweepSums& sums) {
    e.at[kR] = e.at[kR] + Cast<T>(-s.alpha) * e.at[kQ];
    sums[0] += Square(e.at[kR]);
    AddInner(sums, 1, e.at[kR], e.weight * e.at[kR]);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep& sweep) {
    s.beta = Quotient({sums[1], sums[2]}, s.rho);
    s.rho = {sums[1], sums[2]};
    const bool done = ++s.convergence.iterations >= sweep.goal.max_iterations || sums[0] <= s.aim;
    s.broke_down = !done && !IsUsable(s.beta);
    s.ending = done || s.broke_down;
  }
};

// x is updated only here, where the direction is read anyway.
struct CgDirection : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kX, kZ, kR);
  static constexpr uint32_t kWrites = SetOf(kX, kZ);
  static constexpr bool kWeighs = true;
  static constexpr bool kBackwards = true;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars& s, const Sweep&,
                                           SweepSums&) {
    e.at[kX] = e.at[kX] + Cast<T>(s.alpha) * e.at[kZ];
    e.at[kZ] = e.weight * e.at[kR] + Cast<T>(s.beta) * e.at[kZ];
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums&, const Sweep&) {
    if (s.ending) Pause(s, s.broke_down);
  }
};

// BiCGSTAB is preconditioned on the right, so that its residual is that of the system itself.
struct BicgRestart : Restart {
  static constexpr uint32_t kWrites = SetOf(kR, kZ, kP, kShadow);
  static constexpr int kSums = 2;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars&, const Sweep&,
                                           SweepSums& sums) {
    Restart::Apply(e, sums);
    e.at[kP] = e.at[kShadow] = e.at[kR];
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep& sweep) {
    Judge(s, sums[0], sums[1], sweep.goal);
    s.rho = sums[0];
    s.shadow_norm = std::sqrt(sums[0]);
  }
};

// q is A z, and z the weighted p.
struct BicgAlpha : CgCurvature {
  static constexpr uint32_t kReads = SetOf(kShadow, kQ);

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars&, const Sweep&,
                                           SweepSums& sums) {
    AddInner(sums, 0, e.at[kShadow], e.at[kQ]);
  }
};

struct BicgHalfStep : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kX, kZ, kR, kQ);
  static constexpr uint32_t kWrites = SetOf(kX, kZ, kR);
  static constexpr int kSums = 1;
  static constexpr bool kWeighs = true;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars& s, const Sweep&,
                                           SweepSums& sums) {
    e.at[kX] = e.at[kX] + Cast<T>(s.alpha) * e.at[kZ];
    e.at[kR] = e.at[kR] + Cast<T>(-s.alpha) * e.at[kQ];
    e.at[kZ] = e.weight * e.at[kR];
    sums[0] += Square(e.at[kR]);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep&) {
    ++s.convergence.iterations;
    if (sums[0] <= s.aim) Pause(s, /*broke_down=*/false);
  }
};

// t is A z, and z the weighted r.
struct BicgOmega : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kT, kR);
  static constexpr int kSums = 3;
  static constexpr bool kBackwards = true;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars& s, const Sweep&,
                                           SweepSums& sums) {
    // Unlike t, this is about as large as r, however large A is.
    const T scaled = Cast<T>(s.alpha) * e.at[kT];
    sums[0] += Square(scaled);
    AddInner(sums, 1, scaled, e.at[kR]);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep&) {
    s.omega = s.alpha * Quotient({sums[1], sums[2]}, sums[0]);
    if (!IsUsable(s.omega)) Pause(s, /*broke_down=*/true);
  }
};

struct BicgFullStep : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kX, kZ, kR, kT, kShadow);
  static constexpr uint32_t kWrites = SetOf(kX, kR);
  static constexpr int kSums = 3;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars& s, const Sweep&,
                                           SweepSums& sums) {
    e.at[kX] = e.at[kX] + Cast<T>(s.omega) * e.at[kZ];
    e.at[kR] = e.at[kR] + Cast<T>(-s.omega) * e.at[kT];
    sums[0] += Square(e.at[kR]);
    AddInner(sums, 1, e.at[kShadow], e.at[kR]);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep& sweep) {
    // A residual this near to right angles with the shadow leaves nothing of rho but rounding.
    constexpr double kLeastCosine = Square(std::numeric_limits<double>::epsilon());
    const Scalar rho = {sums[1], sums[2]};
    s.beta = Quotient(rho, s.rho) * Quotient(s.alpha, s.omega);
    s.rho = rho;
    if (s.convergence.iterations >= sweep.goal.max_iterations || sums[0] <= s.aim) {
      Pause(s, /*broke_down=*/false);
    } else if (!IsUsable(s.beta) ||
               std::hypot(rho.real, rho.imag) < kLeastCosine * s.shadow_norm * std::sqrt(sums[0])) {
      Pause(s, /*broke_down=*/true);
    }
  }
};

struct BicgDirection : OfRunningColumns {
  static constexpr uint32_t kReads = SetOf(kP, kR, kQ);
  static constexpr uint32_t kWrites = SetOf(kP, kZ);
  static constexpr bool kWeighs = true;
  static constexpr bool kBackwards = true;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars& s, const Sweep&,
                                           SweepSums&) {
    e.at[kP] = e.at[kR] + Cast<T>(s.beta) * (e.at[kP] + Cast<T>(-s.omega) * e.at[kQ]);
    e.at[kZ] = e.weight * e.at[kP];
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars&, const SweepSums&, const Sweep&) {}
};

// A node's weight is one over all that goes out of it, or 0 if nothing does. z is then what it
// sends along each unit of an edge, and the first sum is the score that has no edge to take.
struct Rank : OfRunningColumns {
  static constexpr bool kWeighs = true;
  static constexpr bool kTakesComplex = false;
  static constexpr int kSums = 2;

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Send(Element<T>& e, T score, SweepSums& sums) {
    e.at[kX] = score;
    e.at[kZ] = e.weight * score;
    sums[0] += e.weight == 0 ? score : 0;
  }
  static constexpr double Teleported(const SweepSums& sums, const Goal& goal) {
    return goal.damping * sums[0] + (1 - goal.damping);
  }
};

// It starts from the seeds, so a node that they never reach keeps a score of exactly 0.
struct RankStart : Rank {
  static constexpr uint32_t kReads = 0;
  static constexpr uint32_t kWrites = SetOf(kX, kB, kZ);
  static constexpr bool Takes(const Scalars& s) { return s.state == State::kPaused; }

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars&, const Sweep& sweep,
                                           SweepSums& sums) {
    const Positions& seeds = sweep.seeds.positions;
    e.at[kB] = static_cast<T>(1 / static_cast<double>(sweep.layout.rows));
    if (seeds.offsets != nullptr) {
      const int64_t at = seeds.Find(e.column, static_cast<int32_t>(e.row));
      const bool is_seed = at < seeds.RowStart(e.column + 1) && seeds.columns[at] == e.row;
      e.at[kB] = is_seed ? static_cast<const T*>(sweep.seeds.weights)[at] : 0;
    }
    Send(e, e.at[kB], sums);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep& sweep) {
    s.state = State::kRunning;
    s.teleported = Teleported(sums, sweep.goal);
  }
};

// q is the transpose of A times z.
struct RankStep : Rank {
  static constexpr int kMostFruitlessSteps = 200;
  static constexpr uint32_t kReads = SetOf(kX, kB, kQ);
  static constexpr uint32_t kWrites = SetOf(kX, kZ);

  template <typename T>
  SPARSEWIRE_HOST_DEVICE static void Apply(Element<T>& e, const Scalars& s, const Sweep& sweep,
                                           SweepSums& sums) {
    const T score =
        static_cast<T>(sweep.goal.damping) * e.at[kQ] + static_cast<T>(s.teleported) * e.at[kB];
    sums[1] += std::abs(score - e.at[kX]);
    Send(e, s.averages ? (score + e.at[kX]) / 2 : score, sums);
  }
  SPARSEWIRE_HOST_DEVICE static void Finish(Scalars& s, const SweepSums& sums, const Sweep& sweep) {
    s.teleported = Teleported(sums, sweep.goal);
    const Goal& goal = sweep.goal;
    const bool first = ++s.convergence.iterations == 1;
    // But for rounding, each change is at most `damping` of the last. Rounding can keep scores
    // going back and forth, which an average cancels.
    s.averages |= !first && sums[1] > (1 + goal.damping) / 2 * s.convergence.residual;
    s.convergence.residual = sums[1];
    s.fruitless = first || sums[1] < s.best_residual ? 0 : s.fruitless + (s.averages ? 1 : 0);
    if (first || sums[1] < s.best_residual) s.best_residual = sums[1];
    if (s.fruitless == kMostFruitlessSteps) End(s, Stop::kStagnated);
    if (s.convergence.iterations >= goal.max_iterations) End(s, Stop::kMaxIterations);
    if (sums[1] <= goal.tolerance) End(s, Stop::kConverged);
    if (!std::isfinite(sums[1])) End(s, Stop::kBreakdown);
  }
};

template <typename P, typename T>
SPARSEWIRE_HOST_DEVICE Element<T> Load(const Sweep& sweep, int64_t row, int32_t column) {
  Element<T> e = {row, column, T(1)};
  if (P::kWeighs && sweep.weights != nullptr) e.weight = static_cast<const T*>(sweep.weights)[row];
  const int64_t offset = row * sweep.layout.row_stride + column;
  const auto load = [&]<size_t... kSlots>(std::index_sequence<kSlots...>) {
    ((P::kReads >> kSlots & 1
          ? void(e.at[kSlots] = reinterpret_cast<const T*>(sweep.vectors[kSlots])[offset])
          : void()),
     ...);
  };
  load(std::make_index_sequence<slot::kCount>());
  return e;
}

template <typename P, typename T>
SPARSEWIRE_HOST_DEVICE void Store(const Sweep& sweep, const Element<T>& e) {
  const int64_t offset = e.row * sweep.layout.row_stride + e.column;
  const auto store = [&]<size_t... kSlots>(std::index_sequence<kSlots...>) {
    ((P::kWrites >> kSlots & 1
          ? void(reinterpret_cast<T*>(sweep.vectors[kSlots])[offset] = e.at[kSlots])
          : void()),
     ...);
  };
  store(std::make_index_sequence<slot::kCount>());
}

// In the order of SweepPass.
using All = std::tuple<RoundThroughUnit, CgRestart, CgCurvature, CgResidual, CgDirection,
                       BicgRestart, BicgAlpha, BicgHalfStep, BicgOmega, BicgFullStep, BicgDirection,
                       RankStart, RankStep>;

// Calls `visit(P{}, T{})`.
template <size_t kIndex = 0, typename Visitor>
decltype(auto) Visit(SweepPass pass, DType dtype, Visitor&& visit) {
  if constexpr (kIndex + 1 < std::tuple_size_v<All>) {
    if (static_cast<size_t>(pass) != kIndex) return Visit<kIndex + 1>(pass, dtype, visit);
  }
  using P = std::tuple_element_t<kIndex, All>;
  if constexpr (P::kTakesComplex) {
    if (dtype == DType::kC64) return visit(P{}, Complex<float>{});
    if (dtype == DType::kC128) return visit(P{}, Complex<double>{});
  }
  return dtype == DType::kF32 ? visit(P{}, float{}) : visit(P{}, double{});
}

}  // namespace sparsewire::pass
