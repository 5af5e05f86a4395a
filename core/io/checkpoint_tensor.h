// The tensors of a checkpoint as its model knows them. A packed one is several in the file, and a
// record in __metadata__; docs/formats.md has their names.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/array.h"
#include "core/io/safetensors_header.h"

namespace sparsewire {

struct Packing {
  Grouping grouping;  // Not in the dense layout.
  int axis = 1;       // That the groups run along. If it is 0, what is packed is the transpose.
  std::vector<int64_t> filter_shape;  // [K, C, R, S], if what is packed is [K, R S C]. Or empty.

  // `shape` is that of the tensor: of a matrix, whatever the axis, or of a filter, with axis 1.
  static Packing Of(Format pattern, GroupLayout layout, DType dtype,
                    const std::vector<int64_t>& shape, int axis);

  Format pattern() const { return GroupedArray(grouping, {}, {}).format; }
};

struct CheckpointTensor {
  std::string name;
  std::vector<int64_t> shape;
  std::optional<Packing> packing;
  // The tensor itself. If it is packed: its values, its meta and, with a bitmask, its shape.
  std::vector<TensorEntry> parts;

  static CheckpointTensor Whole(const TensorEntry& entry);
  static CheckpointTensor Packed(const std::string& name, const Packing& packing);

  const std::string& code() const { return parts[0].code; }
  std::optional<DType> dtype() const { return parts[0].dtype(); }
  int64_t bytes() const;

  // The bytes of each part. `array` is row-major, or is packed as this tensor is.
  std::vector<absl::Cord> PartsOf(const Array& array) const;
};

struct CheckpointContents {
  std::vector<CheckpointTensor> tensors;
  std::map<std::string, std::string> metadata;  // Without the record of packing.
};

// Joins the parts of the packed tensors: those on record, and those that are named as
// compressed-tensors names them, whose shapes it has to `read`. The order is by name, with
// "h.2" before "h.10".
absl::StatusOr<CheckpointContents> JoinParts(SafetensorsHeader header, ReadRange read);

// The way back, with offsets still to be given. Refuses two parts of one name.
absl::StatusOr<SafetensorsHeader> SplitIntoParts(const CheckpointContents& contents);

}  // namespace sparsewire
