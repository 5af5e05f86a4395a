#include "kernels/cuda/two_four/plan.h"

#include <span>
#include <utility>
#include <vector>

#include "core/product_types.h"
#include "kernels/cuda/runtime/cuda_lane.h"

namespace sparsewire::two_four {
namespace {

class TensorPlan : public Plan {
 public:
  // A variant has its own tiling up to the width that it was made for.
  struct Preference {
    int64_t width = 0;
    Tiling tiling = {};
  };

  TensorPlan(const Job& job, Buffer memory, Preference preference)
      : job_(job), memory_(std::move(memory)), preference_(preference) {}

  int64_t bytes() const override { return memory_.size(); }

  std::vector<std::shared_ptr<const Plan>> Variants(int64_t width) const override {
    Job job = job_;
    job.width = width;
    std::vector<std::shared_ptr<const Plan>> variants;
    const std::vector<Tiling> ranked = RankTilings(job);
    for (const Tiling tiling : std::span(ranked).subspan(1)) {
      variants.push_back(std::make_shared<TensorPlan>(job_, memory_, Preference{width, tiling}));
    }
    return variants;
  }

  // The halves of a concatenated gate must be whole bands.
  bool Fuses(View x, const Epilogue& epilogue, View y) const override {
    if (x.dtype != job_.a.dtype) return epilogue.is_identity();
    if (y.dtype == DType::kF64) return false;
    if (y.dtype == DType::kI32) return epilogue.is_identity();
    return !PairsBands(epilogue) || job_.a.rows % (2 * kBandRows) == 0;
  }

  // A skipped tap is multiplied as a zero, which an infinite value would turn into NaN.
  bool Takes(const Window& x) const override {
    return job_.a.finite && MayTake(job_.family, x, job_.a.dtype);
  }

 private:
  void Convolve(Lane& any_lane, const Window& x, const Epilogue& epilogue,
                MutableView y) const override {
    CudaLane& lane = CudaLane::Of(any_lane);
    const Product product = {job_.a, {}, epilogue, y};
    if (job_.family == Family::kMma) return lane.Launch(LaunchMmaWindow, product, x);
    Job job = job_;
    job.width = y.columns();
    lane.Launch(LaunchWgmmaWindow, product, x, BestWindowTiling(job, x.split_hint),
                job_.multiprocessors);
  }

  void Enqueue(Lane& any_lane, View x, const Epilogue& epilogue, MutableView y) const override {
    CudaLane& lane = CudaLane::Of(any_lane);
    if (x.dtype != job_.a.dtype) return lane.Launch(LaunchWidened, Product(job_.a, x, {}, y));
    const WorkspaceMatrix copy = Rearranged(lane, x);
    const Product product = {job_.a, copy.view.data != nullptr ? View(copy.view) : x, epilogue, y};
    const Tiling tiling = TilingFor(product);
    if (job_.family == Family::kWgmma) {
      return lane.Launch(LaunchWgmma, product, tiling, job_.multiprocessors);
    }
    const Buffer partials = lane.Allocate(MmaPartialBytes(job_.a, y.columns(), tiling));
    lane.Launch(LaunchMma, product, tiling, partials.data());
  }

  // x as Product wants it, or nothing if it is so already.
  static WorkspaceMatrix Rearranged(CudaLane& lane, View x) {
    const bool bytes = x.dtype == DType::kI8;
    if (!bytes && x.columns() > 1) return {};
    const int64_t stride = RoundUp(x.rows(), kTransposedRows);
    const Layout layout =
        bytes ? Layout{x.rows(), x.columns(), 1, stride} : Layout{x.rows(), 1, 8, 1};
    WorkspaceMatrix copy = {lane.Allocate(bytes ? stride * x.columns() : 16 * x.rows())};
    copy.view = {copy.memory.data(), x.dtype, layout};
    if (x.columns() > 1) {
      lane.Launch(LaunchTranspose, x, copy.view);
    } else {
      lane.Map(x, {}, copy.view);
    }
    return copy;
  }

  Tiling TilingFor(const Product& product) const {
    Job job = job_;
    job.width = product.y.columns();
    job.pairs_bands = product.pairs_bands();
    const bool preferred = !job.pairs_bands && job.width <= preference_.width;
    return preferred ? preference_.tiling : BestTiling(job);
  }

  const Job job_;
  const Buffer memory_;
  const Preference preference_;
};

}  // namespace

bool MayTake(Family family, const Window& x, DType a) {
  return !x.backward && IsShortFloat(a) && x.images.dtype == a &&
         (family == Family::kMma || CopyEnginesFollow(x));
}

template <Family kFamily>
std::shared_ptr<const Plan> NewPlan(Lane& lane, const ResidentCsr& a) {
  Builder builder(CudaLane::Of(lane));
  if (kFamily == Family::kWgmma && !HasWgmma()) return nullptr;
  const std::optional<Matrix> matrix = LayOut(builder, a);
  if (!matrix.has_value()) return nullptr;
  const Job job = {.family = kFamily, .a = *matrix, .multiprocessors = builder.multiprocessors()};
  return std::make_shared<TensorPlan>(job, builder.kept().front(), TensorPlan::Preference{});
}

template std::shared_ptr<const Plan> NewPlan<Family::kMma>(Lane&, const ResidentCsr&);
template std::shared_ptr<const Plan> NewPlan<Family::kWgmma>(Lane&, const ResidentCsr&);

}  // namespace sparsewire::two_four
