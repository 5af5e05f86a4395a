// The soak's products.
#include <algorithm>
#include <array>

#include "absl/strings/str_split.h"
#include "core/dense.h"
#include "core/product_types.h"
#include "tests/load/soak/scene.h"

namespace sparsewire::load {
namespace {

constexpr std::array kOps = {Op::kNone, Op::kNone, Op::kTranspose, Op::kAdjoint};

Verdict ByName(Scene& scene, Dice& dice, Pin pin) {
  Subject& subject = dice.AnySubject(scene);
  Probe x = dice.ProbeFor(subject.first);
  if (IsShortFloat(x.dtype) && dice.OneIn(2)) x.dtype = DType::kF32;
  const History::Reading reading(subject.history, pin);
  ASSIGN_OR_RETURN(const Matrix a, scene.client.Open(reading.reference()));
  Product product = {a, x.ToArray(), dice.Among(kOps), {}, /*deterministic=*/dice.OneIn(20)};
  if (dice.OneIn(8)) {
    ASSIGN_OR_RETURN(const Dense dense, Dense::From(std::get<Array>(product.x)));
    product.x = InOrder(dense, product.epilogue.order = Order::kColumnMajor);
  }
  return Judge(scene.client.Multiply(product), reading, x, product.op);
}

Verdict Latest(Scene& scene, Dice& dice) { return ByName(scene, dice, Pin::kNone); }

Verdict Pinned(Scene& scene, Dice& dice) {
  return ByName(scene, dice, dice.OneIn(2) ? Pin::kCurrent : Pin::kPrevious);
}

// The numbers stay below 256, so that bf16 holds them too.
Verdict WithEpilogue(Scene& scene, Dice& dice) {
  Subject& subject = dice.AnySubject(scene);
  const Probe x = dice.ProbeFor(subject.first);
  const Probe c = {UsualResultDType(x.dtype), x.rows, x.columns, dice.Bits()};
  const Probe bias = {DType::kF32, x.rows, 1, dice.Bits()};
  const auto alpha = static_cast<double>(dice.Below(7) - 3);
  const auto beta = static_cast<double>(dice.Below(3));
  const bool relu = !IsComplex(x.dtype) && dice.OneIn(2);
  const History::Reading reading(subject.history);
  ASSIGN_OR_RETURN(const Matrix a, scene.client.Open(reading.reference()));
  const absl::StatusOr<Result> y = scene.client.Multiply(
      {.a = a,
       .x = x.ToArray(),
       .epilogue = {.alpha = alpha,
                    .beta = beta,
                    .c = c.ToArray(),
                    .bias_per_row = bias.ToArray(),
                    .activation = relu ? Activation::kRelu : Activation::kNone}});
  if (!y.ok()) return AllowedByWrites(reading, y.status());
  ASSIGN_OR_RETURN(const Rotation matrix, reading.Served(y->info.version));
  const Turn turn = matrix.TurnOf(Op::kNone);
  return RightIf(CheckProduct(y->array, x, [&](int64_t row, int64_t column) {
    const Scalar z = Scalar(alpha) * x.At(row, column, turn) + Scalar(beta) * c.At(row, column) +
                     bias.At(row, 0);
    return relu ? Scalar(std::max(z.real, 0.0)) : z;
  }));
}

// Two names of one dtype take turns.
Verdict Chained(Scene& scene, Dice& dice) {
  size_t first = dice.SubjectIndex(scene);
  if (scene.subjects[first].first.dtype == DType::kI8) --first;
  const size_t second = (first + kSoakDTypes.size()) % scene.subjects.size();
  const std::array readings = {History::Reading(scene.subjects[first].history),
                               History::Reading(scene.subjects[second].history)};
  const Probe x = dice.ProbeFor(scene.subjects[first].first);
  ProductChain chain = {.x = x.ToArray()};
  for (int64_t step = 0, steps = 2 + dice.Below(3); step < steps; ++step) {
    ASSIGN_OR_RETURN(const Matrix a, scene.client.Open(readings[step % 2].reference()));
    chain.steps.push_back({a, dice.Among(kOps)});
  }
  const absl::StatusOr<Result> y = scene.client.Chain(chain);
  if (!y.ok())
    return AllowedByWrites(readings[readings[0].Explains(y.status()) ? 0 : 1], y.status());
  std::vector<std::string> versions = absl::StrSplit(y->info.version, ',');
  versions.resize(chain.steps.size());
  Turn turn;
  for (size_t step = 0; step < versions.size(); ++step) {
    if (versions[step] != versions[step % 2]) {
      return absl::DataLossError("a chain used two versions of one name: " + y->info.version);
    }
    ASSIGN_OR_RETURN(const Rotation matrix, readings[step % 2].Served(versions[step]));
    turn = turn.Then(matrix.TurnOf(chain.steps[step].op));
  }
  return RightIf(CheckProduct(y->array, x, turn));
}

Verdict Inline(Scene& scene, Dice& dice) {
  const Rotation matrix = {dice.Among(kSoakDTypes), 4 + 2 * dice.Below(40), 8, dice.Bits()};
  const Probe x = dice.ProbeFor(matrix);
  const Op op = dice.Among(kOps);
  ASSIGN_OR_RETURN(const Result y, scene.client.Multiply({matrix.ToArray(), x.ToArray(), op}));
  return RightIf(CheckProduct(y.array, x, matrix.TurnOf(op)));
}

Verdict Doubled(Scene& scene, Dice& dice) {
  const Probe x = dice.ProbeFor(dice.AnySubject(scene).first);
  ASSIGN_OR_RETURN(const Result y,
                   scene.client.Elementwise({.x = x.ToArray(), .epilogue = {.alpha = 2}}));
  return RightIf(CheckProduct(y.array, x, Turn{.gain = 2}));
}

// The result goes under a name of its own, is fetched, and is deleted.
Verdict Stored(Scene& scene, Dice& dice) {
  // As a version it must fit the cache, which --tight makes about 1 MiB on the CPU.
  constexpr int64_t kMostColumns = 32;
  Probe x = dice.ProbeFor(kSteady);
  x.columns = std::min(x.columns, kMostColumns);
  const std::string name = absl::StrCat("result-", dice.Bits());
  ASSIGN_OR_RETURN(const Matrix a, scene.client.Open(kSteadyName));
  ASSIGN_OR_RETURN(const Matrix stored, scene.client.MultiplyInto(name, {a, x.ToArray()}));
  ASSIGN_OR_RETURN(const Array y, stored.Get());
  RETURN_IF_ERROR(scene.client.Delete(name));
  return RightIf(CheckProduct(y, x, kSteady.TurnOf(Op::kNone)));
}

}  // namespace

std::vector<Kind> ProductKinds() {
  return {{"product", 900, Latest},
          {"product, pinned", 120, Pinned},
          {"product, epilogue", 200, WithEpilogue},
          {"product, inline", 60, Inline},
          {"product, stored", 1, Stored},
          {"chain", 100, Chained},
          {"elementwise", 60, Doubled}};
}

}  // namespace sparsewire::load
