#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/planner/ranking.h"
#include "kernels/planner/selection.h"
#include "kernels/planner/shelf.h"
#include "kernels/planner/width_class.h"

namespace sparsewire {

struct Choice {
  const Kernel* kernel = nullptr;
  int variant = 0;
  PlanHandle plan;
};

// What serves one use now, and why.
struct Standing {
  std::optional<WidthClass> widths;  // None for deterministic products, and for convolutions.
  bool convolution = false;
  const Kernel* kernel = nullptr;
  int variant = 0;
  int64_t bytes = 0;
  bool pending = false;            // Tuning may yet change it.
  std::optional<Ranking> ranking;  // None until the class has been timed.
};

// The planner's policy, with neither lanes nor locks: which classes of width are used, how the
// kernels rank in each, and so what the shelf should hold. Not thread-safe.
class Standings {
 public:
  // The shelf may hold twice the bytes of the CSR, or this much if that is more.
  static constexpr int64_t kLeastLimit = kMiB;

  // A class whose ranking has a failure is due again after this many uses, and then after twice as
  // many each time.
  static constexpr int64_t kUsesBeforeRetry = 1000;

  explicit Standings(Shelf& shelf) : shelf_(shelf) {}

  // The fastest plan on the shelf, or else a default. Its plan is null if that has yet to be built.
  Choice Serving(int64_t width) const;

  void NoteUse(size_t index);
  void Enter(Ranking ranking);

  // A use that is not tuned needs its kernel's plan.
  void Require(const Standing& untuned);
  void RequireCsr();

  // A selected plan could not be built.
  void Disqualify(const Failure& failure);

  // The first class that is to be timed.
  std::optional<size_t> due() const;

  // A kernel whose plan is selected, but not on the shelf. Null if there is none.
  const Kernel* missing() const;

  // Takes off the shelf what is not selected. The CSR stays if there is room or work for it.
  void Trim();
  bool overfull() const { return shelf_.bytes() > limit(); }

  // Whether its class has no ranking, or has one with more failures.
  bool WouldGainBy(const Ranking& ranking) const;
  std::vector<Ranking> rankings() const;

  Standing Of(size_t index) const;
  std::vector<Standing> used() const;

 private:
  struct Class {
    bool used = false;
    std::optional<Ranking> ranking;
    int64_t uses_since_failure = 0;
    int64_t uses_before_retry = kUsesBeforeRetry;

    bool due() const { return used && (!ranking || uses_since_failure >= uses_before_retry); }
  };

  std::vector<Offer> OffersOf(size_t index) const;
  void NoteBytes(const Kernel& kernel, int64_t bytes);
  void Reselect();
  int64_t limit() const;

  Shelf& shelf_;
  std::array<Class, kWidthClasses.size()> classes_;
  PieceBytes bytes_ = {shelf_.csr_bytes()};
  std::vector<Standing> untuned_;
  bool needs_csr_ = false;
  PieceSet selected_ = 0;
};

}  // namespace sparsewire
