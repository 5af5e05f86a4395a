#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/compress.h"
#include "core/io/read_options.h"

namespace sparsewire::cli {

struct CompressArguments {
  std::string input;
  std::string output;
  ReadOptions reading;  // Its dtype is only for the tensors that are compressed.

  // Without a pattern or an axis, a packed tensor keeps its own.
  std::optional<Format> pattern;
  std::optional<int> axis;
  std::optional<GroupLayout> layout;  // Unset is dense.
  Pruning prune = Pruning::kNone;
  std::optional<double> threshold;
  std::optional<int64_t> top_n;

  // Names, or globs for whole names. No `include` is every tensor.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
};

struct CompressedTensor {
  std::string name;
  std::vector<int64_t> shape;
  DType dtype;
  std::optional<Format> pattern;
  GroupLayout layout;
  int axis;
  CompressionReport report;
};

struct CopiedTensor {
  std::string name;
  std::vector<int64_t> shape;
  std::string dtype;  // It may be one that we lack.
  std::string reason;
};

struct CompressOutcome {
  std::string output;
  int64_t input_bytes = 0;
  int64_t output_bytes = 0;
  std::vector<CompressedTensor> compressed;  // Never empty.
  std::vector<CopiedTensor> copied;
  // The includes and excludes that match no tensor, as happens in one shard of a model.
  std::vector<std::string> unmatched;
  int64_t labels_left_out = 0;
};

// Needs no server. From one .safetensors file to another it takes a whole checkpoint, and otherwise
// one matrix.
absl::StatusOr<CompressOutcome> Run(const CompressArguments& arguments);

}  // namespace sparsewire::cli
