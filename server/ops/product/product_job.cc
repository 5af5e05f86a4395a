#include "server/ops/product/product_job.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "core/error.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

class ProductJob : public CallerJob {
 public:
  ProductJob(PlainProduct product, std::shared_ptr<const Caller> caller, PlainCallback done)
      : CallerJob(std::move(caller), std::move(done)), product_(std::move(product)) {
    ticket_ = {.key = Key(),
               .width = product_.panel.share.x.columns(),
               .bytes = product_.panel.workspace_bytes};
  }

  Ticket Needs() const override { return ticket_; }

  absl::StatusOr<StepOutcome> Work(Lane& lane, std::span<Job* const> batch) override {
    if (panels_) return NextPanel(lane);
    std::vector<Share> shares;
    shares.reserve(batch.size());
    for (Job* job : batch) shares.push_back(static_cast<ProductJob*>(job)->ShareWithRoomForY());
    use_ = {in_panels() ? ticket_.width : WidthOf(shares), shares[0].deterministic};
    if (use_.width == 0 || shares[0].stages.back().rows == 0) return StepOutcome::kDone;
    if (in_panels()) {
      panels_.emplace(shares[0], product_.panel.share);
      return NextPanel(lane);
    }
    const std::optional<MergedShares> merged = MergedShares::Of(shares, product_.allocate_y);
    RETURN_IF_ERROR(Compute(lane, merged ? merged->shares() : shares));
    if (merged) merged->Scatter();
    for (Job* job : batch.subspan(1)) static_cast<ProductJob*>(job)->kernels_ = kernels_;
    return Done();
  }

  PlainResult TakeResult() override { return {std::move(y_), std::move(kernels_)}; }

 private:
  bool in_panels() const { return !product_.panel.whole; }

  // No plan is held from one step to the next, since other calls may be waiting for its room.
  absl::Status Compute(Lane& lane, std::span<const Share> shares) {
    if (product_.operators.empty()) {
      kernels_ = "map";
      EnqueueElementwise(lane, shares[0]);
      return lane.Wait();
    }
    return product_.operators[0].planner().residency().Run(lane,
                                                           [&] { return Multiply(lane, shares); });
  }

  absl::Status Multiply(Lane& lane, std::span<const Share> shares) {
    ASSIGN_OR_RETURN(const std::vector<Choice> choices, ChoosePlans(lane));
    std::vector<const Plan*> plans;
    kernels_.clear();
    for (const Choice& choice : choices) {
      absl::StrAppend(&kernels_, plans.empty() ? "" : ",", choice.plan ? choice.kernel->name : "");
      plans.push_back(choice.plan.get());
    }
    return Attempt(lane, [&] {
      EnqueueBatchedProduct(lane, plans, shares);
      return lane.Wait();
    });
  }

  // A small request can ask for hours of panels. With one in each step, other calls have their
  // turns meanwhile, and the work stops when its caller leaves.
  absl::StatusOr<StepOutcome> NextPanel(Lane& lane) {
    RETURN_IF_ERROR(
        panels_->RunNext([&](std::span<const Share> panel) { return Compute(lane, panel); }));
    if (panels_->done()) return Done();
    return StepOutcome::kAgain;
  }

  StepOutcome Done() const {
    for (size_t i = 0; i < product_.operators.size() && product_.tuner != nullptr; ++i) {
      if (product_.share.stages[i].rows > 0) product_.tuner->Note(product_.operators[i], use_);
    }
    return StepOutcome::kDone;
  }

  BatchKey Key() const {
    const std::vector<Operator>& operators = product_.operators;
    const Share& share = product_.share;
    // A batch with no columns is not arranged, so its x may not have the rows that others' have.
    const bool unarranged = share.x.columns() == 0 && share.stages[0].items != 1;
    if (in_panels() || operators.empty() || unarranged) return {this};
    BatchKey key = {&operators[0].planner(),
                    static_cast<int>(share.x.dtype) << 1 | static_cast<int>(share.deterministic)};
    for (size_t i = 1; i < operators.size(); ++i) {
      absl::StrAppend(&key.detail, NameOf(share.stages[i - 1].dtype), " ",
                      absl::Hex(&operators[i].planner()), " ");
    }
    return key;
  }

  // A stage without rows has no plan. A matrix that comes twice is on the back end once.
  absl::StatusOr<std::vector<Choice>> ChoosePlans(Lane& lane) const {
    const std::vector<Operator>& operators = product_.operators;
    std::vector<Choice> choices(operators.size());
    for (size_t i = 0; i < operators.size(); ++i) {
      if (product_.share.stages[i].rows == 0) continue;
      Planner& planner = operators[i].planner();
      const auto is_same = [&](const Operator& each) { return &each.planner() == &planner; };
      choices[i] = choices[std::ranges::find_if(operators, is_same) - operators.begin()];
      if (choices[i].plan == nullptr) {
        ASSIGN_OR_RETURN(choices[i], planner.Choose(lane, use_));
      }
    }
    return choices;
  }

  Share ShareWithRoomForY() {
    Share share = product_.share;
    y_ = product_.allocate_y(share.y.bytes());
    share.y.data = y_.data();
    return share;
  }

  const PlainProduct product_;
  Ticket ticket_;
  Use use_;
  std::optional<Panels> panels_;
  Buffer y_;
  std::string kernels_;
};

}  // namespace

std::unique_ptr<Job> NewProductJob(PlainProduct product, std::shared_ptr<const Caller> caller,
                                   PlainCallback done) {
  return std::make_unique<ProductJob>(std::move(product), std::move(caller), std::move(done));
}

}  // namespace sparsewire
