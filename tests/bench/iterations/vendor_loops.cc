#include "tests/bench/iterations/vendor_loops.h"

#include <cublas_v2.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "core/error.h"
#include "kernels/cuda/runtime/cuda_lane.h"
#include "kernels/cuda/runtime/owned.h"
#include "tests/bench/kernels/stopwatch.h"

namespace sparsewire::bench {
namespace {

// On vectors of f32 or f64. Errors go to the lane.
class Blas {
 public:
  explicit Blas(Lane& lane) : lane_(lane) {
    cublasHandle_t handle = nullptr;
    Check(cublasCreate(&handle));
    handle_.reset(handle);
    Check(cublasSetStream(handle, CudaLane::Of(lane).stream()));
  }

  double Dot(View x, View y) {
    return Reduce(x, [&]<typename T>(T* result) {
      return std::get<IndexOf<T>()>(std::make_tuple(cublasSdot, cublasDdot))(
          handle_.get(), Size(x), &x.At<T>(0, 0), 1, &y.At<T>(0, 0), 1, result);
    });
  }

  double SumOfMagnitudes(View x) {
    return Reduce(x, [&]<typename T>(T* result) {
      return std::get<IndexOf<T>()>(std::make_tuple(cublasSasum, cublasDasum))(
          handle_.get(), Size(x), &x.At<T>(0, 0), 1, result);
    });
  }

  void Axpy(double alpha, View x, MutableView y) {
    WithScalar(x, alpha, [&]<typename T>(const T* factor) {
      return std::get<IndexOf<T>()>(std::make_tuple(cublasSaxpy, cublasDaxpy))(
          handle_.get(), Size(x), factor, &x.At<T>(0, 0), 1, &y.At<T>(0, 0), 1);
    });
  }

  void Scale(double alpha, MutableView x) {
    WithScalar(x, alpha, [&]<typename T>(const T* factor) {
      return std::get<IndexOf<T>()>(std::make_tuple(cublasSscal, cublasDscal))(
          handle_.get(), Size(x), factor, &x.At<T>(0, 0), 1);
    });
  }

 private:
  template <typename T>
  static constexpr size_t IndexOf() {
    return std::is_same_v<T, double> ? 1 : 0;
  }
  static int Size(View x) { return static_cast<int>(x.rows()); }

  double WithScalar(View like, double scalar, auto call) {
    auto single = static_cast<float>(scalar);
    Check(like.dtype == DType::kF32 ? call(&single) : call(&scalar));
    return like.dtype == DType::kF32 ? single : scalar;
  }
  double Reduce(View like, auto call) { return WithScalar(like, 0, call); }

  void Check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
      lane_.Fail(absl::InternalError(cublasGetStatusString(status)));
  }

  Lane& lane_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
};

WorkspaceMatrix Filled(Lane& lane, View like, double number) {
  WorkspaceMatrix vector = lane.Allocate(like.dtype, like.layout);
  const auto single = static_cast<float>(number);
  const Layout everywhere = {like.rows(), 1, 0, 0};
  lane.Map(
      lane.Upload(like.dtype == DType::kF32 ? View(&single, everywhere) : View(&number, everywhere))
          .view,
      {}, vector.view);
  lane.Fail(lane.Wait());
  return vector;
}

}  // namespace

absl::StatusOr<Elements> Download(Lane& lane, View vector) {
  const Buffer host = Buffer::Allocate(vector.rows() * SizeOf(vector.dtype));
  lane.Copy(vector.data, host.data(), host.size());
  RETURN_IF_ERROR(lane.Wait());
  return Elements(vector.dtype, host);
}

absl::StatusOr<std::optional<Timed>> TimeVendorCg(Lane& lane, const Baseline& product,
                                                  const ResidentCsr& a, View b,
                                                  int64_t iterations) {
  const WorkspaceMatrix x = Filled(lane, b, 0);
  const WorkspaceMatrix q = Filled(lane, b, 0);
  const WorkspaceMatrix r = lane.Upload(b);
  const WorkspaceMatrix p = lane.Upload(b);
  const Product multiply = product.prepare({lane, a, Op::kNone, p.view, q.view});
  RETURN_IF_ERROR(lane.Wait());
  if (!multiply) return std::nullopt;
  Blas blas(lane);
  double rho = blas.Dot(r.view, r.view);
  const auto iterate = [&] {
    multiply();
    const double alpha = rho / blas.Dot(p.view, q.view);
    blas.Axpy(alpha, p.view, x.view);
    blas.Axpy(-alpha, q.view, r.view);
    const double next = blas.Dot(r.view, r.view);
    blas.Scale(next / std::exchange(rho, next), p.view);
    blas.Axpy(1, r.view, p.view);
  };
  ASSIGN_OR_RETURN(const double seconds, SecondsOfIterations(lane, iterations, 1, iterate));
  ASSIGN_OR_RETURN(Elements answer, Download(lane, x.view));
  return Timed{seconds, std::move(answer)};
}

absl::StatusOr<std::optional<Timed>> TimeVendorPageRank(Lane& lane, const Baseline& product,
                                                        const ResidentCsr& steps, View dangling,
                                                        double damping, int64_t iterations) {
  const double share = 1 / static_cast<double>(steps.rows);
  const WorkspaceMatrix seeds = Filled(lane, dangling, share);
  const WorkspaceMatrix nowhere = lane.Upload(dangling);
  std::array x = {Filled(lane, dangling, share), Filled(lane, dangling, 0)};
  std::array multiply = {product.prepare({lane, steps, Op::kNone, x[0].view, x[1].view}),
                         product.prepare({lane, steps, Op::kNone, x[1].view, x[0].view})};
  RETURN_IF_ERROR(lane.Wait());
  if (!multiply[0]) return std::nullopt;
  Blas blas(lane);
  const auto iterate = [&] {
    const double teleported = damping * blas.Dot(nowhere.view, x[0].view) + 1 - damping;
    multiply[0]();
    blas.Axpy(teleported, seeds.view, x[1].view);
    blas.Axpy(-1, x[1].view, x[0].view);
    blas.SumOfMagnitudes(x[0].view);
    std::swap(x[0], x[1]);
    std::swap(multiply[0], multiply[1]);
  };
  ASSIGN_OR_RETURN(const double seconds, SecondsOfIterations(lane, iterations, 1, iterate));
  ASSIGN_OR_RETURN(Elements answer, Download(lane, x[0].view));
  return Timed{seconds, std::move(answer)};
}

absl::StatusOr<double> SecondsOfIterations(Lane& lane, int64_t iterations, int64_t at_once,
                                           absl::FunctionRef<void()> iterate) {
  constexpr int64_t kTrains = 6;
  std::vector<double> seconds;
  for (int64_t train = 0; train < kTrains; ++train) {
    ASSIGN_OR_RETURN(seconds.emplace_back(), SecondsOnce(lane, [&] {
                       for (int64_t i = 0; i < iterations / kTrains; i += at_once) iterate();
                     }));
  }
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[kTrains / 2] * kTrains / static_cast<double>(iterations);
}

}  // namespace sparsewire::bench
