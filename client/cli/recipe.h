#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/compress_command.h"
#include "core/io/checkpoint_tensor.h"

namespace sparsewire::cli {

// What `compress` does to one matrix.
class Recipe {
 public:
  // `matrix` is as the model knows it, and `packing` is how its file has it. The error is why that
  // matrix cannot be compressed. With four axes it is a filter [K, C, R, S], whose matrix is
  // [K, R S C].
  static absl::StatusOr<Recipe> For(const CompressArguments& arguments, Outline matrix,
                                    const std::optional<Packing>& packing);

  // How the result is stored as a tensor.
  CheckpointTensor Result(const std::string& name) const;

  // `held` is the matrix as its file has it, and is let go as early as can be. The result is packed
  // as Result says, or else dense or CSR, in the matrix's own orientation.
  absl::StatusOr<Compressed> Apply(Array held) const;

  CompressedTensor Describe(const std::string& name, const CompressionReport& report) const;

 private:
  Recipe() = default;

  bool packs() const { return pattern_ && compression_.layout != GroupLayout::kDense; }
  absl::StatusOr<Compressed> CompressRows(Array held) const;
  absl::Status Explained(const absl::Status& status) const;  // In the terms of the command line.

  DType dtype_ = DType::kF32;   // Of the result.
  std::vector<int64_t> shape_;  // As the model knows it.
  std::optional<Format> pattern_;
  Compression compression_;
  int axis_ = 1;
  int held_axis_ = 1;  // The axis along which the rows run in the file.
};

}  // namespace sparsewire::cli
