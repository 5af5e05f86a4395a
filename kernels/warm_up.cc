#include "kernels/warm_up.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/error.h"
#include "kernels/faults.h"
#include "kernels/served_kernels.h"

namespace sparsewire {
namespace {

// [[1, 2], [0, 3]] times [[1, 10], [100, 1000]], of which a vector is the first column.
constexpr std::array<int32_t, 3> kOffsets = {0, 2, 3};
constexpr std::array<int32_t, 3> kColumns = {0, 1, 1};
template <typename T>
constexpr std::array<T, 3> kValues = {1, 2, 3};
template <typename T>
constexpr std::array<T, 4> kXByColumn = {1, 100, 10, 1000};
template <typename T>
constexpr std::array<T, 4> kYByColumn = {201, 300, 2010, 3000};

// Takes the path of a batch: from staging memory, through Map and the default kernel, and back.
template <typename T>
absl::Status CheckProduct(Backend& backend, Lane& lane, int64_t width) {
  const Kernel& kernel = DefaultKernel(backend.kernels(), width);
  ASSIGN_OR_RETURN(const CanonicalCsr a,
                   CanonicalCsr::From(CsrView(2, 2, kOffsets, kColumns, kValues<T>)));
  const Layout columns = Layout::ColumnMajor(2, width);
  const Buffer host = backend.staging().Lend(columns.size() * SizeOf(a.dtype()));
  std::copy_n(kXByColumn<T>.begin(), columns.size(), host.As<T>().begin());

  const ResidentCsr resident = lane.Upload(a);
  RETURN_IF_ERROR(lane.Wait());
  const std::shared_ptr<const Plan> plan = kernel.build(lane, resident);
  const WorkspaceMatrix in_columns = lane.Upload({host.data(), a.dtype(), columns});
  const WorkspaceMatrix x = lane.Allocate(a.dtype(), OperandLayout(a.dtype(), 2, width));
  lane.Map(in_columns.view, {}, x.view);
  lane.Product(*plan, x.view, {}, in_columns.view);
  lane.Copy(in_columns.view.data, host.data(), host.size());
  RETURN_IF_ERROR(lane.Wait());
  if (std::ranges::equal(host.As<T>(), std::span(kYByColumn<T>).first(columns.size()))) {
    return absl::OkStatus();
  }
  return Error(reason::kDeviceFailure, kernel.name, " gave a wrong product");
}

}  // namespace

absl::Status WarmUp(Backend& backend, std::span<const std::unique_ptr<Lane>> lanes) {
  for (const std::unique_ptr<Lane>& lane : lanes) {
    for (const auto check : {CheckProduct<float>, CheckProduct<double>}) {
      for (const int64_t width : {1, 2}) {
        const absl::Status status = check(backend, *lane, width);
        if (Shortage::Of(status) || ReasonOf(status) == reason::kTooLarge.name) continue;
        RETURN_IF_ERROR(Prefixed(absl::StrCat("cannot warm up ", backend.device(), ": "), status));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace sparsewire
