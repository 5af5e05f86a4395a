#include "kernels/planner/standings.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/served_kernels.h"

namespace sparsewire {

Choice Standings::Serving(int64_t width) const {
  if (const std::optional<Ranking>& ranking = classes_[ClassOf(width)].ranking) {
    for (const Timing& timing : ranking->timings) {
      if (!timing.kernel->Fits(width)) continue;
      if (PlanHandle plan = shelf_.Find(*timing.kernel, timing.variant, ranking->width)) {
        return {timing.kernel, timing.variant, std::move(plan)};
      }
    }
  }
  // Any plan is better than waiting for the CSR to be moved again.
  if ((shelf_.held() & kCsrPiece) == 0) {
    for (const Kernel& kernel : shelf_.kernels()) {
      PlanHandle plan = shelf_.Find(kernel);
      if (plan != nullptr && kernel.Fits(width)) return {&kernel, 0, std::move(plan)};
    }
  }
  const Kernel& kernel = DefaultKernel(shelf_.kernels(), width);
  return {&kernel, 0, shelf_.Find(kernel)};
}

void Standings::NoteUse(size_t index) {
  Class& each = classes_[index];
  if (each.ranking && !each.ranking->failures.empty()) ++each.uses_since_failure;
  if (!std::exchange(each.used, true)) Reselect();
}

void Standings::Enter(Ranking ranking) {
  for (const Timing& timing : ranking.timings) NoteBytes(*timing.kernel, timing.bytes);
  Class& each = classes_[ClassOf(ranking.width)];
  if (each.ranking && each.due()) each.uses_before_retry *= 2;
  each.uses_since_failure = 0;
  each.ranking = std::move(ranking);
  Reselect();
}

void Standings::Require(const Standing& untuned) {
  const auto is_same = [&](const Standing& each) {
    return each.kernel == untuned.kernel && each.convolution == untuned.convolution;
  };
  if (std::ranges::any_of(untuned_, is_same)) return;
  untuned_.push_back(untuned);
  NoteBytes(*untuned.kernel, untuned.bytes);
  Reselect();
}

void Standings::RequireCsr() {
  if (!std::exchange(needs_csr_, true)) Reselect();
}

void Standings::Disqualify(const Failure& failure) {
  const auto is_its = [&](const Timing& timing) { return timing.kernel == failure.kernel; };
  for (Class& each : classes_) {
    if (each.ranking && std::erase_if(each.ranking->timings, is_its) > 0) {
      each.ranking->failures.push_back(failure);
    }
  }
  // The next use requires it again.
  std::erase_if(untuned_, [&](const Standing& each) { return each.kernel == failure.kernel; });
  Reselect();
}

std::optional<size_t> Standings::due() const {
  const auto* first = std::ranges::find_if(classes_, &Class::due);
  if (first == classes_.end()) return std::nullopt;
  return first - classes_.begin();
}

const Kernel* Standings::missing() const {
  const PieceSet absent = selected_ & ~shelf_.held();
  for (const Kernel& kernel : shelf_.kernels()) {
    if ((absent & shelf_.PieceOf(kernel)) != 0) return &kernel;
  }
  return nullptr;
}

void Standings::Trim() {
  PieceSet kept = selected_;
  if (due() || missing() != nullptr || BytesOf(kept | kCsrPiece, bytes_) <= limit()) {
    kept |= kCsrPiece;
  }
  for (size_t i = 0; i < classes_.size(); ++i) {
    if (classes_[i].due())
      kept |= shelf_.PieceOf(DefaultKernel(shelf_.kernels(), kWidthClasses[i].timed));
  }
  shelf_.KeepOnly(kept);
}

bool Standings::WouldGainBy(const Ranking& ranking) const {
  const std::optional<Ranking>& known = classes_[ClassOf(ranking.width)].ranking;
  return !known || known->failures.size() > ranking.failures.size();
}

std::vector<Ranking> Standings::rankings() const {
  std::vector<Ranking> rankings;
  for (const Class& each : classes_) {
    if (each.ranking) rankings.push_back(*each.ranking);
  }
  return rankings;
}

Standing Standings::Of(size_t index) const {
  const Class& each = classes_[index];
  const Choice choice = Serving(each.ranking ? each.ranking->width : kWidthClasses[index].timed);
  return {.widths = kWidthClasses[index],
          .kernel = choice.kernel,
          .variant = choice.variant,
          .bytes = choice.plan != nullptr ? choice.plan->bytes() : shelf_.csr_bytes(),
          .pending = each.due() || missing() != nullptr,
          .ranking = each.ranking};
}

std::vector<Standing> Standings::used() const {
  std::vector<Standing> all;
  for (size_t i = 0; i < classes_.size(); ++i) {
    if (classes_[i].used) all.push_back(Of(i));
  }
  all.insert(all.end(), untuned_.begin(), untuned_.end());
  return all;
}

std::vector<Offer> Standings::OffersOf(size_t index) const {
  const WidthClass& widths = kWidthClasses[index];
  std::vector<Offer> offers;
  for (const Timing& timing : classes_[index].ranking->timings) {
    const Kernel& kernel = *timing.kernel;
    // The default serves the widths of the class that a kernel does not fit.
    const bool alone = !kernel.instant && kernel.Fits(widths.least) && kernel.Fits(widths.most);
    const PieceSet needs = shelf_.PieceOf(kernel) | (alone ? 0 : kCsrPiece);
    if (std::ranges::count(offers, needs, &Offer::needs) == 0) {
      offers.push_back({needs, timing.seconds});
    }
  }
  if (offers.empty()) offers.push_back({kCsrPiece, 1});
  return offers;
}

void Standings::NoteBytes(const Kernel& kernel, int64_t bytes) {
  if (!kernel.instant) bytes_[std::countr_zero(shelf_.PieceOf(kernel))] = bytes;
}

void Standings::Reselect() {
  std::vector<std::vector<Offer>> offers;
  for (size_t i = 0; i < classes_.size(); ++i) {
    if (classes_[i].used && classes_[i].ranking) offers.push_back(OffersOf(i));
  }
  PieceSet required = needs_csr_ ? kCsrPiece : 0;
  for (const Standing& each : untuned_) {
    required |= shelf_.PieceOf(*each.kernel) | (each.kernel->instant ? kCsrPiece : 0);
  }
  selected_ = Select(offers, required, bytes_, limit());
}

int64_t Standings::limit() const { return std::max(2 * shelf_.csr_bytes(), kLeastLimit); }

}  // namespace sparsewire
