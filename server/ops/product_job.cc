#include "server/ops/product_job.h"

#include <utility>
#include <vector>

#include "core/error.h"
#include "server/ops/panels.h"

namespace sparsewire {
namespace {

class ProductJob : public Job {
 public:
  ProductJob(PlainProduct product, std::shared_ptr<const Caller> caller,
             absl::AnyInvocable<void(absl::StatusOr<PlainResult>)> done)
      : product_(std::move(product)), caller_(std::move(caller)), done_(std::move(done)) {}

  Ticket ticket() const override {
    const Share share = FirstPanel(product_.share, product_.panel_bytes);
    const int variant = static_cast<int>(product_.op) << 8 | static_cast<int>(share.x.dtype);
    return {.key = in_panels() ? BatchKey{this} : BatchKey{product_.planner.get(), variant},
            .width = share.x.columns(),
            .bytes = WorkspaceBytes(share),
            .deadline = caller_->deadline()};
  }

  bool abandoned() const override { return caller_->has_left(); }

  absl::Status Step(Lane& lane, std::span<Job* const> batch) override {
    std::vector<Share> shares;
    for (Job* job : batch) shares.push_back(static_cast<ProductJob*>(job)->ShareWithRoomForY());
    const Use use = {product_.op, in_panels() ? ticket().width : WidthOf(shares)};
    if (use.width == 0 || shares[0].y.rows() == 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(choice_, product_.planner->Choose(lane, use));
    for (Job* job : batch) static_cast<ProductJob*>(job)->kernel_ = choice_.kernel->name;
    if (in_panels()) return MultiplyInPanels(lane, *choice_.plan, shares[0], product_.panel_bytes);
    EnqueueBatchedProduct(lane, *choice_.plan, shares);
    return lane.Wait();
  }

  void Finish(absl::Status status, const Ride& ride) override {
    if (!status.ok()) return done_(std::move(status));
    done_(PlainResult{std::move(y_), kernel_, ride});
  }

 private:
  bool in_panels() const { return WorkspaceBytes(product_.share) > product_.panel_bytes; }

  Share ShareWithRoomForY() {
    Share share = product_.share;
    y_ = product_.allocate_y(share.y.layout.size() * SizeOf(share.y.dtype));
    share.y.data = y_.data();
    return share;
  }

  const PlainProduct product_;
  const std::shared_ptr<const Caller> caller_;
  absl::AnyInvocable<void(absl::StatusOr<PlainResult>)> done_;
  Planner::Choice choice_ = {};  // Outlives the lane's work even if the step is cut short.
  Buffer y_;
  const char* kernel_ = "";
};

}  // namespace

std::unique_ptr<Job> NewProductJob(PlainProduct product, std::shared_ptr<const Caller> caller,
                                   absl::AnyInvocable<void(absl::StatusOr<PlainResult>)> done) {
  return std::make_unique<ProductJob>(std::move(product), std::move(caller), std::move(done));
}

}  // namespace sparsewire
