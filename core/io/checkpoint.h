// A safetensors file of any size, read and written one tensor at a time. Errors about what a file
// holds do not name the file.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/io/checkpoint_tensor.h"
#include "core/io/file.h"
#include "core/io/four_axes.h"
#include "core/io/gzip.h"

namespace sparsewire {

class Checkpoint {
 public:
  // Reads only the header, unless the file is gzipped: then all of it is held in memory.
  static absl::StatusOr<Checkpoint> Open(InputFile& file);

  const CheckpointContents& contents() const { return contents_; }
  int64_t bytes() const { return bytes_; }

  // Whether its metadata makes its tensors the parts of one array, for ReadSafetensorsArray.
  bool IsOneArray() const;

  // The tensor of that name, or without one the only tensor. The error lists the nearest names.
  absl::StatusOr<CheckpointTensor> Find(const std::optional<std::string>& name) const;

  // A whole tensor is dense. A packed one is checked and comes in the plain layout, as it was
  // packed: along axis 0, that is its transpose. The file has a filter in PyTorch's order,
  // [K, C, R, S], and images as NHWC.
  absl::StatusOr<FoldedArray> Read(const CheckpointTensor& tensor, FourAxes meaning) const;

  // A range that lies in the file.
  absl::StatusOr<Buffer> ReadBytes(int64_t offset, int64_t size) const {
    return read_(offset, size);
  }

 private:
  Checkpoint() = default;

  std::function<absl::StatusOr<Buffer>(int64_t offset, int64_t size)> read_;
  int64_t bytes_ = 0;
  CheckpointContents contents_;
};

// Takes the data of the tensors, in any order.
class CheckpointWriter {
 public:
  // Has `fill` copy or write each tensor of `contents`, and returns the size of the file, which
  // appears whole or not at all.
  static absl::StatusOr<int64_t> WriteFile(
      const std::filesystem::path& path, const CheckpointContents& contents,
      absl::FunctionRef<absl::Status(const CheckpointWriter&)> fill);

  // Copies a tensor of `source` unchanged, holding little of it at a time.
  absl::Status Copy(const CheckpointTensor& tensor, const Checkpoint& source) const;

  // `array` is row-major, or is packed as `tensor` is. A filter comes as [K, R S C].
  absl::Status Write(const CheckpointTensor& tensor, const Array& array) const;

 private:
  CheckpointWriter(const SafetensorsHeader& placed, PlacedByteSink sink);

  std::map<std::string, int64_t> offsets_;
  PlacedByteSink sink_;
};

// Writes a checkpoint whose only tensor is a 2:4 or 1:2 array that is not in the dense layout.
// `filter_shape` is as in Packing.
absl::Status WritePackedArray(const Array& packed, const std::vector<int64_t>& filter_shape,
                              ByteSink sink);

}  // namespace sparsewire
