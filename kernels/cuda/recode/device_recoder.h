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

 private:
  Elements Download(DType dtype, const Buffer& device) const;
  absl::StatusOr<Array> DownloadAndWait(const ResidentCsr& csr) const;

  CudaLane& lane_;
};

// `csr` has 32-bit indices that are in range.
ResidentCsr UploadCsr(CudaLane& lane, const Array& csr);

// A stable sort of the entries by column, which leaves every row of the result sorted.
ResidentCsr TransposeOnDevice(CudaLane& lane, const ResidentCsr& a, bool conjugate);

}  // namespace sparsewire
