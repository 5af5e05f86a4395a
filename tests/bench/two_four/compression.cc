#include "tests/bench/two_four/compression.h"

#include <cstring>
#include <utility>
#include <vector>

#include "core/error.h"
#include "tests/bench/kernels/contenders.h"
#ifdef SPARSEWIRE_WITH_CUDA
#include "kernels/cuda/runtime/cuda_lane.h"
#endif

namespace sparsewire::bench {
namespace {

struct Timed {
  double seconds = 0;
  PackedParts parts;
};

absl::StatusOr<Timed> TimePacking(const Rig& rig, View dense, const Grouping& grouping,
                                  Pruning pruning) {
  std::vector<WorkspaceMatrix> copies(
      Turns(rig.rotated_bytes, dense.layout.size() * SizeOf(dense.dtype)));
  for (WorkspaceMatrix& copy : copies) copy = rig.lane.Upload(dense);
  RETURN_IF_ERROR(rig.lane.Wait());
  const auto time = [&](auto pack, auto result) -> absl::StatusOr<Timed> {
    ASSIGN_OR_RETURN(const double round, MedianSeconds(rig.lane, rig.effort, [&] {
                       for (const WorkspaceMatrix& copy : copies) pack(copy.view);
                     }));
    ASSIGN_OR_RETURN(PackedParts parts, result());
    return Timed{round / static_cast<double>(copies.size()), std::move(parts)};
  };
#ifdef SPARSEWIRE_WITH_CUDA
  if (auto* const cuda = dynamic_cast<CudaLane*>(&rig.lane)) {
    const DevicePacker packer(*cuda, grouping);
    return time([&](View copy) { packer.Enqueue(copy, pruning); },
                [&] { return packer.DownloadAndWait(); });
  }
#endif
  absl::StatusOr<PackedParts> last;
  return time([&](View copy) { last = rig.lane.recoder().Pack(copy, grouping, pruning); },
              [&] { return last; });
}

absl::Status Verify(const PackedParts& ours, View dense, const Grouping& grouping,
                    Pruning pruning) {
  ASSIGN_OR_RETURN(const PackedParts host, Recoder::Host().Pack(dense, grouping, pruning));
  const auto same = [](const Elements& a, const Elements& b) {
    return a.bytes() == b.bytes() && std::memcmp(a.data(), b.data(), a.bytes()) == 0;
  };
  if (!same(ours.values, host.values)) return absl::DataLossError("the values are not the host's");
  if (!same(ours.meta, host.meta)) return absl::DataLossError("the codes are not the host's");
  if (ours.loss.non_zeros != host.loss.non_zeros || ours.loss.dropped != host.loss.dropped) {
    return absl::DataLossError("the counts are not the host's");
  }
  return absl::OkStatus();
}

}  // namespace

Measurement MeasureCompression(const Rig& rig, std::string work, View dense, Pruning pruning) {
  const Grouping grouping = {dense.rows(), dense.columns(), 4, dense.dtype, GroupLayout::kCutlass};
  const absl::StatusOr<Timed> timed = TimePacking(rig, dense, grouping, pruning);
  const absl::Status status =
      timed.ok() ? Verify(timed->parts, dense, grouping, pruning) : timed.status();
  const Timing timing = {
      .kernel = "pack",
      .seconds = status.ok() ? timed->seconds : 0,
      .plan_bytes = grouping.value_count() * SizeOf(dense.dtype) + grouping.meta_bytes(),
      .failure = std::string(status.message())};
  return {.work = std::move(work),
          .entries = grouping.value_count(),
          .operand_bytes = dense.layout.size() * SizeOf(dense.dtype),
          .bandwidth = rig.bandwidth,
          .ours = {timing}};
}

}  // namespace sparsewire::bench
