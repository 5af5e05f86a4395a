// The safetensors format: the length of a JSON header, the header, and row-major data.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/io/tensor.h"

namespace sparsewire {

struct Safetensors {
  std::map<std::string, Tensor> tensors;  // In any dtype but c128, which the format lacks.
  std::map<std::string, std::string> metadata;
};

// Tensors share `file` where they are aligned in it, and are copies where they are not.
// INVALID_FILE names the rule of the format that is broken.
absl::StatusOr<Safetensors> ParseSafetensors(const Buffer& file);

// The bytes of a file in which every tensor is aligned. They share the tensors' memory, so borrowed
// elements must outlive them. Each shape must fit its elements, and text must be UTF-8.
absl::Cord SerializeSafetensors(const Safetensors& contents);

}  // namespace sparsewire
