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
    const Share& share = product_.share;
    const int variant =
        static_cast<int>(share.x.dtype) << 1 | static_cast<int>(share.deterministic);
    ticket_ = {.key = in_panels() ? BatchKey{this} : BatchKey{&product_.a.planner(), variant},
               .width = product_.panel.share.x.columns(),
               .bytes = product_.panel.workspace_bytes,
               .deadline = caller_->deadline()};
  }

  Ticket ticket() const override { return ticket_; }

  bool abandoned() const override { return caller_->has_left(); }

  absl::StatusOr<Progress> Step(Lane& lane, std::span<Job* const> batch) override {
    std::vector<Share> shares;
    for (Job* job : batch) shares.push_back(static_cast<ProductJob*>(job)->ShareWithRoomForY());
    const Use use = {in_panels() ? ticket_.width : WidthOf(shares), shares[0].deterministic};
    if (use.width == 0 || shares[0].y.rows() == 0) return Progress::kDone;
    ASSIGN_OR_RETURN(choice_, product_.a.planner().Choose(lane, use));
    for (Job* job : batch) static_cast<ProductJob*>(job)->kernel_ = choice_.kernel->name;
    if (in_panels()) {
      RETURN_IF_ERROR(MultiplyInPanels(lane, *choice_.plan, shares[0], product_.panel.share));
    } else {
      EnqueueBatchedProduct(lane, *choice_.plan, shares);
      RETURN_IF_ERROR(lane.Wait());
    }
    if (product_.tuner != nullptr) product_.tuner->Note(product_.a, use);
    return Progress::kDone;
  }

  void Finish(absl::Status status, const Ride& ride) override {
    if (!status.ok()) return done_(std::move(status));
    done_(PlainResult{std::move(y_), kernel_, ride});
  }

 private:
  bool in_panels() const { return !product_.panel.whole; }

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
  Choice choice_;  // Outlives the lane's work even if the step is cut short.
  Buffer y_;
  const char* kernel_ = "";
};

}  // namespace

std::unique_ptr<Job> NewProductJob(PlainProduct product, std::shared_ptr<const Caller> caller,
                                   absl::AnyInvocable<void(absl::StatusOr<PlainResult>)> done) {
  return std::make_unique<ProductJob>(std::move(product), std::move(caller), std::move(done));
}

}  // namespace sparsewire
