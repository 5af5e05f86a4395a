// The files that hold the labels of an array whose own file cannot.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/array.h"

namespace sparsewire::cli {

struct LabelFiles {
  bool any() const { return both || rows || columns; }

  // The first excludes the others. For a vector it stands for the rows.
  std::optional<std::string> both;
  std::optional<std::string> rows;
  std::optional<std::string> columns;
};

// Gives `array`, which was read from `source`, the labels in the files.
absl::Status AttachLabels(const LabelFiles& files, const std::string& source, Array& array);

// What has become of an array's labels, beside the file of its entries.
struct LabelFate {
  std::vector<std::string> files;  // Those that were written.
  int64_t left_out = 0;            // Labels that both axes share count once.
  bool in_edge_list = false;       // Which holds the others.
};

// Writes those of `array`, whose entries go to `output`. Writes nothing if it lacks any of them.
absl::StatusOr<LabelFate> SaveLabels(const LabelFiles& files, const std::string& output,
                                     const Array& array);

}  // namespace sparsewire::cli
