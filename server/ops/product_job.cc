#include "server/ops/product_job.h"

#include <utility>
#include <vector>

#include "core/error.h"

namespace sparsewire {
namespace {

class ProductJob : public Job {
 public:
  ProductJob(PlainProduct product, std::shared_ptr<const Caller> caller,
             absl::AnyInvocable<void(absl::StatusOr<PlainResult>)> done)
      : product_(std::move(product)), caller_(std::move(caller)), done_(std::move(done)) {
    ticket_ = {.key = Key(),
               .width = product_.panel.share.x.columns(),
               .bytes = product_.panel.workspace_bytes,
               .deadline = caller_->deadline()};
  }

  Ticket ticket() const override { return ticket_; }

  bool abandoned() const override { return caller_->has_left(); }

  absl::StatusOr<Progress> Step(Lane& lane, std::span<Job* const> batch) override {
    std::vector<Share> shares;
    shares.reserve(batch.size());
    for (Job* job : batch) shares.push_back(static_cast<ProductJob*>(job)->ShareWithRoomForY());
    const Use use = {in_panels() ? ticket_.width : WidthOf(shares), shares[0].deterministic};
    if (use.width == 0 || shares[0].stages.back().rows == 0) return Progress::kDone;
    ASSIGN_OR_RETURN(const std::vector<const Plan*> plans, ChoosePlans(lane, use));
    for (Job* job : batch.subspan(1)) static_cast<ProductJob*>(job)->kernels_ = kernels_;
    const auto enqueue = [&](std::span<const Share> some) {
      plans.empty() ? EnqueueElementwise(lane, some[0]) : EnqueueBatchedProduct(lane, plans, some);
      return lane.Wait();
    };
    RETURN_IF_ERROR(in_panels() ? RunInPanels(shares[0], product_.panel.share, enqueue)
                                : enqueue(shares));
    for (size_t i = 0; i < plans.size() && product_.tuner != nullptr; ++i) {
      if (plans[i] != nullptr) product_.tuner->Note(product_.operators[i], use);
    }
    return Progress::kDone;
  }

  void Finish(absl::Status status, const Ride& ride) override {
    if (!status.ok()) return done_(std::move(status));
    done_(PlainResult{std::move(y_), std::move(kernels_), ride});
  }

 private:
  bool in_panels() const { return !product_.panel.whole; }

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

  // Also notes their kernels.
  absl::StatusOr<std::vector<const Plan*>> ChoosePlans(Lane& lane, Use use) {
    std::vector<const Plan*> plans;
    for (size_t i = 0; i < product_.operators.size(); ++i) {
      Choice& choice = choices_.emplace_back();
      if (product_.share.stages[i].rows > 0) {
        ASSIGN_OR_RETURN(choice, product_.operators[i].planner().Choose(lane, use));
      }
      plans.push_back(choice.plan.get());
      absl::StrAppend(&kernels_, i > 0 ? "," : "", choice.plan ? choice.kernel->name : "");
    }
    if (plans.empty()) kernels_ = "map";
    return plans;
  }

  Share ShareWithRoomForY() {
    Share share = product_.share;
    y_ = product_.allocate_y(share.y.layout.size() * SizeOf(share.y.dtype));
    share.y.data = y_.data();
    return share;
  }

  const PlainProduct product_;
  const std::shared_ptr<const Caller> caller_;
  absl::AnyInvocable<void(absl::StatusOr<PlainResult>)> done_;
  Ticket ticket_;
  std::vector<Choice> choices_;  // These outlive the lane's work even if the step is cut short.
  Buffer y_;
  std::string kernels_;
};

}  // namespace

std::unique_ptr<Job> NewProductJob(PlainProduct product, std::shared_ptr<const Caller> caller,
                                   absl::AnyInvocable<void(absl::StatusOr<PlainResult>)> done) {
  return std::make_unique<ProductJob>(std::move(product), std::move(caller), std::move(done));
}

}  // namespace sparsewire
