#include "tests/bench/conv/run.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "core/error.h"
#include "core/io/file.h"
#include "kernels/backends.h"
#include "kernels/planner/planner.h"
#include "kernels/reference/reference_kernel.h"
#include "tests/bench/conv/layers.h"
#include "tests/bench/kernels/stopwatch.h"
#include "tests/bench/two_four/weights.h"

#ifdef SPARSEWIRE_WITH_CUDA
#include "kernels/cuda/runtime/cuda_lane.h"
#endif

namespace sparsewire::bench {
namespace {

// These are those of cudnn.py.
constexpr Effort kEffort = {5, 0.01, 0.1};
constexpr int64_t kRotatedBytes = 400'000'000;  // Eight times the L2 cache of an H100.
constexpr int64_t kCallsPerGraph = 48;

// One copy of a layer's filter, images and result.
struct Copy {
  std::unique_ptr<Planner> planner;
  Choice choice;
  WorkspaceMatrix images;
  WorkspaceMatrix y;
  Window x;
};

// On a GPU the calls are replayed from a graph, as cuDNN's are, so that neither waits for its host.
absl::StatusOr<double> SecondsOfAll([[maybe_unused]] const Backend& backend, Lane& lane,
                                    absl::FunctionRef<void()> enqueue) {
#ifdef SPARSEWIRE_WITH_CUDA
  if (backend.name() == absl::string_view("cuda")) {
    CudaLane& cuda = CudaLane::Of(lane);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    RETURN_IF_ERROR(ToStatus(cudaStreamBeginCapture(cuda.stream(), cudaStreamCaptureModeRelaxed)));
    enqueue();
    RETURN_IF_ERROR(ToStatus(cudaStreamEndCapture(cuda.stream(), &graph)));
    RETURN_IF_ERROR(ToStatus(cudaGraphInstantiate(&replay, graph)));
    absl::StatusOr<double> seconds =
        MedianSeconds(lane, kEffort, [&] { cuda.Launch(cudaGraphLaunch, replay); });
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    return seconds;
  }
#endif
  return MedianSeconds(lane, kEffort, enqueue);
}

// Compares some pixels, from the first to the last, with the reference's.
absl::Status Check(Lane& lane, const CanonicalCsr& filter, Window x, View y) {
  constexpr int64_t kPixels = 24;
  const std::unique_ptr<Backend> host = OpenCpuBackend();
  ASSIGN_OR_RETURN(const std::unique_ptr<Lane> host_lane, host->NewLane());
  const auto reference = kReferenceKernel.build(*host_lane, host_lane->Upload(filter));
  std::vector<float> expected(y.columns());
  std::vector<Float16> found(y.columns());
  for (int64_t i = 0; i < kPixels; ++i) {
    x.first_pixel = static_cast<int32_t>((y.rows() - 1) * i / (kPixels - 1));
    host_lane->Product(*reference, x, {}, expected);
    lane.Copy(y.Rows(x.first_pixel, 1).data, found.data(), y.columns() * SizeOf(y.dtype));
    RETURN_IF_ERROR(lane.Wait());
    double error = 0;
    double norm = 0;
    for (size_t k = 0; k < found.size(); ++k) {
      error = std::hypot(error, found[k] - expected[k]);
      norm = std::hypot(norm, expected[k]);
    }
    if (!(error <= 1e-3 * norm)) {
      return absl::DataLossError(
          absl::StrCat("pixel ", x.first_pixel, " is off by ", error / norm));
    }
  }
  return host_lane->Wait();
}

absl::StatusOr<nlohmann::json> Time(Backend& backend, Lane& lane, std::span<const Kernel> kernels,
                                    const Layer& layer, int64_t images) {
  const ConvShape shape = layer.Shape(images);
  const WeightShape weights = {shape.filters, shape.filter().columns};
  ASSIGN_OR_RETURN(const CanonicalCsr filter,
                   weights.RandomTwoFour().WithRandomValues(DType::kF16));
  const Elements values = RandomValues(DType::kF16, shape.x().size(), /*seed=*/6);
  const Window on_host =
      Window::Of(shape, ConvKind::kFprop,
                 {values.data(), DType::kF16, Layout::In(Order::kRowMajor, shape.x())});
  const bool on_gpu = backend.name() == absl::string_view("cuda");
  const int64_t bytes = 2 * (shape.x().size() + shape.filter().size() + shape.y().size());
  std::vector<Copy> copies(on_gpu ? std::min(kCallsPerGraph, DivideUp(kRotatedBytes, bytes)) : 1);
  for (Copy& copy : copies) {
    copy.planner = std::make_unique<Planner>(filter, Op::kNone, Planner::Options{kernels});
    ASSIGN_OR_RETURN(copy.choice, copy.planner->ChooseForWindow(lane, on_host));
    copy.images = lane.Upload(on_host.images);
    copy.y = lane.Allocate(DType::kF16, Layout::In(Order::kRowMajor, shape.y()));
    copy.x = Window::Of(shape, ConvKind::kFprop, copy.images.view);
  }
  RETURN_IF_ERROR(lane.Wait());
  const int64_t calls = on_gpu ? RoundUp(kCallsPerGraph, std::ssize(copies)) : 1;
  const auto all = [&] {
    for (int64_t call = 0; call < calls; ++call) {
      const Copy& copy = copies[call % copies.size()];
      lane.Product(*copy.choice.plan, copy.x, {}, copy.y.view.Transposed());
    }
  };
  ASSIGN_OR_RETURN(const double seconds, SecondsOfAll(backend, lane, all));
  RETURN_IF_ERROR(Check(lane, filter, on_host, copies.back().y.view));
  return nlohmann::json{{"name", layer.name()},
                        {"x", shape.x_extents()},
                        {"filter", shape.filter_extents()},
                        {"stride", layer.stride},
                        {"kernel", copies[0].choice.kernel->name},
                        {"multiply_adds", shape.ImplicitGemm(ConvKind::kFprop).multiply_adds()},
                        {"seconds", seconds / static_cast<double>(calls)}};
}

}  // namespace

absl::Status TimeConvolutions(const ConvOptions& options) {
  ASSIGN_OR_RETURN(const OpenedBackend opened, OpenBackend(options.backend, {}));
  Backend& backend = *opened.backend;
  ASSIGN_OR_RETURN(const std::unique_ptr<Lane> lane, backend.NewLane());
  std::vector<Kernel> kernels(backend.kernels().begin(), backend.kernels().end());
  for (Kernel& each : kernels)
    each.convolves &= options.kernel.empty() || options.kernel == each.name;
  std::cout << backend.device() << '\n';
  nlohmann::json layers = nlohmann::json::array();
  for (const Layer& layer : ResNet50Layers()) {
    if (!absl::StrContains(layer.name(), options.filter)) continue;
    const absl::StatusOr<nlohmann::json> timed =
        Time(backend, *lane, kernels, layer, options.images);
    RETURN_IF_ERROR(Prefixed(layer.name() + ": ", timed.status()));
    const double seconds = timed->at("seconds");
    std::cout << absl::StrFormat("%-24s %-12s %10.1f us %8.2f dense TFLOP/s\n", layer.name(),
                                 timed->at("kernel").get<std::string>(), seconds * 1e6,
                                 2e-12 * timed->at("multiply_adds").get<double>() / seconds)
              << std::flush;
    layers.push_back(*timed);
  }
  if (layers.empty()) return absl::InvalidArgumentError(Quoted(options.filter) + " names no layer");
  if (options.json.empty()) return absl::OkStatus();
  const nlohmann::json run = {{"device", backend.device()}, {"layers", layers}};
  return WriteFile(options.json, absl::Cord(run.dump() + "\n"));
}

}  // namespace sparsewire::bench
