// Queries, filters and seeds that are given by label. docs/labels.md has the rules.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/labels.h"

namespace sparsewire {

using Label = std::variant<int64_t, std::string>;

// `at` is below labels.size().
Label LabelAt(const Labels& labels, int64_t at);

// Lists of labels, each of which is one query, one filter or one set of seeds. An integer in it is
// always a label, and never a position. All the labels must be of one kind.
class ByLabel {
 public:
  // With no list yet.
  explicit ByLabel() = default;

  // With one list, as Add takes it.
  explicit ByLabel(std::vector<Label> labels, std::vector<double> weights = {}) {
    Add(std::move(labels), std::move(weights));
  }

  // Appends a list. It has a weight for each label, or none, which makes each 1. The weights of a
  // label that repeats add up. A filter ignores them.
  ByLabel& Add(std::vector<Label> labels, std::vector<double> weights = {}) {
    lists_.push_back({std::move(labels), std::move(weights)});
    return *this;
  }

  int64_t size() const { return std::ssize(lists_); }

  // COO with i32 indices: a row for each list, and a labelled column for each distinct label.
  absl::StatusOr<Array> ToArray(DType dtype) const;

 private:
  struct List {
    std::vector<Label> labels;
    std::vector<double> weights;
  };

  std::vector<List> lists_;
};

}  // namespace sparsewire
