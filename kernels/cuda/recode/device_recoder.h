#pragma once

#include "core/recoder.h"
#include "kernels/resident_csr.h"

namespace sparsewire {

class CudaLane;

// Copies an array to the device, recodes it there, and copies it back.
class DeviceRecoder : public Recoder {
 public:
  explicit DeviceRecoder(CudaLane& lane) : lane_(lane) {}

  absl::StatusOr<Array> FromDense(View dense) const override;
  absl::StatusOr<Elements> ToDense(const Array& csr) const override;
  absl::StatusOr<Array> Transpose(const Array& csr) const override;
  absl::StatusOr<PackedParts> Pack(View dense, const Grouping& grouping,
                                   Pruning pruning) const override;
  absl::StatusOr<Elements> Unpack(const Array& packed) const override;

 private:
  absl::StatusOr<Array> DownloadAndWait(const ResidentCsr& csr) const;

  CudaLane& lane_;
};

// The device's memory for the results of Recoder::Pack, for a matrix that is not empty.
class DevicePacker {
 public:
  DevicePacker(CudaLane& lane, const Grouping& grouping);

  // `dense` is at the start of memory that the lane allocated.
  void Enqueue(View dense, Pruning pruning) const;

  absl::StatusOr<PackedParts> DownloadAndWait() const;

 private:
  CudaLane& lane_;
  const Grouping grouping_;
  const Buffer values_;
  const Buffer meta_;
  const Buffer tallies_;
};

// `csr` has 32-bit indices that are in range.
ResidentCsr UploadCsr(CudaLane& lane, const Array& csr);

// A stable sort of the entries by column, which leaves every row of the result sorted.
ResidentCsr TransposeOnDevice(CudaLane& lane, const ResidentCsr& a, bool conjugate);

}  // namespace sparsewire
