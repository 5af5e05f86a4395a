#include "kernels/planner/trial.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "core/error.h"
#include "core/product_types.h"
#include "kernels/faults.h"

namespace sparsewire {
namespace {

// A train of launches ends in one wait, which takes a GPU under 1% of this.
constexpr double kTrainSeconds = 1e-3;
constexpr double kLongestTrain = 256;

// A launch by itself may take this much longer than one in a train.
constexpr double kWaitSeconds = 30e-6;

// A first launch may load code or preprocess, but not for this long.
constexpr double kWarmUpSeconds = 1;

// No noise explains being this many times slower.
constexpr double kOutclassed = 3;

constexpr int64_t kNoiseElements = 1024;

// Hardware draws less power on zeros, and so may run faster on them.
Buffer Noise(DType dtype) {
  Buffer noise = Buffer::Allocate(kNoiseElements * SizeOf(dtype));
  VisitValueType(dtype, [&]<typename T>(T) {
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::uniform_real_distribution<double> values(1, 8);
    for (T& value : noise.As<T>()) value = Cast<T>(values(random));
  });
  return noise;
}

// x may take gigabytes, so the back end fills it with copies of a little noise.
WorkspaceMatrix Repeated(Lane& lane, const Buffer& noise, DType dtype, const Layout& layout) {
  const int64_t copies = DivideUp(layout.rows * layout.row_stride, kNoiseElements);
  const WorkspaceMatrix one = lane.Upload({noise.data(), dtype, {copies, kNoiseElements, 0, 1}});
  const WorkspaceMatrix all = lane.Allocate(dtype, Layout::RowMajor(copies, kNoiseElements));
  lane.Map(one.view, {}, all.view);
  return {all.memory, {all.view.data, dtype, layout}};
}

}  // namespace

double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int64_t TrialBytes(const Shelf& shelf, int64_t width) {
  const auto bytes = [width](DType dtype, int64_t rows) {
    return rows * OperandLayout(dtype, rows, width).row_stride * SizeOf(dtype);
  };
  return bytes(shelf.dtype(), shelf.columns()) + bytes(SumDType(shelf.dtype()), shelf.rows());
}

absl::StatusOr<double> TimeProduct(Lane& lane, const Shelf& shelf, const Plan& plan, int64_t width,
                                   double to_beat, const Clock& clock) {
  const DType dtype = shelf.dtype();
  const DType sums = SumDType(dtype);
  const Buffer noise = Noise(dtype);
  WorkspaceMatrix x;
  WorkspaceMatrix y;
  RETURN_IF_ERROR(Attempt(lane, [&] {
    x = Repeated(lane, noise, dtype, OperandLayout(dtype, shelf.columns(), width));
    y = lane.Allocate(sums, OperandLayout(sums, shelf.rows(), width));
    return lane.Wait();
  }));

  const auto train = [&](int launches) -> absl::StatusOr<double> {
    const double start = clock();
    RETURN_IF_ERROR(Attempt(lane, [&] {
      for (int i = 0; i < launches; ++i) lane.Product(plan, x.view, {}, y.view);
      return lane.Wait();
    }));
    return (clock() - start) / launches;
  };
  ASSIGN_OR_RETURN(const double cold, train(1));
  if (cold > kOutclassed * to_beat + kWarmUpSeconds) return cold;
  ASSIGN_OR_RETURN(const double warm, train(1));
  const double single = std::min(cold, warm);
  if (single >= kTrainSeconds || single > kOutclassed * to_beat + kWaitSeconds) return single;
  const double launches =
      std::ceil(kTrainSeconds / std::max(single, kTrainSeconds / kLongestTrain));
  ASSIGN_OR_RETURN(const double each, train(static_cast<int>(launches)));
  return std::min(single, each);
}

}  // namespace sparsewire
