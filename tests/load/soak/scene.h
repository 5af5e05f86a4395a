// What the calls of a soak have to work with, and the kinds of them.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "client/cpp/transport.h"
#include "tests/load/history.h"
#include "tests/load/tally.h"

namespace sparsewire::load {

// i8 is last, as it alone cannot be chained.
inline constexpr std::array kSoakDTypes = {DType::kF32, DType::kF64,  DType::kF16, DType::kBF16,
                                           DType::kC64, DType::kC128, DType::kI8};

// It is never written again. As a dense array it is a download of eight messages.
inline constexpr const char* kSteadyName = "steady";
inline constexpr Rotation kSteady = {DType::kF64, 1024, 8};

struct Scene {
  Client client;
  Transport& transport;          // For what the SDK would refuse to send.
  std::deque<Subject> subjects;  // Their dtypes go round kSoakDTypes.
};

// One call's share of chance. It depends on the seed and the call's number alone.
class Dice {
 public:
  Dice(uint64_t seed, int64_t call) : call_(call), random_(Random(seed).At(call)) {}

  uint64_t Bits() { return random_(); }
  int64_t Below(int64_t bound) { return static_cast<int64_t>(Bits() % bound); }
  bool OneIn(int64_t count) { return Below(count) == 0; }
  auto Among(const auto& choices) { return choices[Below(std::ssize(choices))]; }

  // Most calls go to a few subjects, and which those are drifts, so a cache both hits and misses.
  size_t SubjectIndex(const Scene& scene) {
    constexpr int64_t kCallsPerDrift = 2000;
    const int64_t count = std::ssize(scene.subjects);
    return (call_ / kCallsPerDrift + Below(OneIn(50) ? count : 3)) % count;
  }
  Subject& AnySubject(Scene& scene) { return scene.subjects[SubjectIndex(scene)]; }

  Probe ProbeFor(const Rotation& matrix) {
    constexpr std::array kWidths = {1, 1, 1, 1, 1, 2, 3, 4, 8, 13};
    return {matrix.dtype, matrix.rows, OneIn(100) ? 17 + Below(150) : Among(kWidths), Bits()};
  }

 private:
  int64_t call_;
  Random random_;
};

// How a call ended, if that is allowed: kRight, or the name of a failure. Otherwise the fault.
using Verdict = absl::StatusOr<std::string>;
inline constexpr const char* kRight = "right";

inline Verdict RightIf(const absl::Status& check) { return check.ok() ? Verdict(kRight) : check; }

inline Verdict Allowed(const absl::Status& failure) { return NameOfFailure(failure); }

inline Verdict AllowedByWrites(const History::Reading& reading, const absl::Status& failure) {
  return reading.Explains(failure) ? Allowed(failure) : failure;
}

// Checks op(A) x against the version that it names.
inline Verdict Judge(const absl::StatusOr<Result>& y, const History::Reading& reading,
                     const Probe& x, Op op = Op::kNone) {
  if (!y.ok()) return AllowedByWrites(reading, y.status());
  ASSIGN_OR_RETURN(const Rotation matrix, reading.Served(y->info.version));
  return RightIf(CheckProduct(y->array, x, matrix.TurnOf(op)));
}

struct Kind {
  std::string name;
  int weight = 1;
  std::function<Verdict(Scene&, Dice&)> call;  // Thread-safe.
};

std::vector<Kind> ProductKinds();
std::vector<Kind> AnswerKinds();
std::vector<Kind> CatalogKinds();
std::vector<Kind> BadKinds();
std::vector<Kind> BrokenOffKinds(const std::string& address);

}  // namespace sparsewire::load
