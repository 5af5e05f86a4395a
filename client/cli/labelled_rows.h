// Queries, filters and seeds that the user gives by label: on the line, or in a file.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/client.h"
#include "core/io/read_options.h"

namespace sparsewire::cli {

inline constexpr std::array kOperandNodes = {Nodes::kPositions, Nodes::kBipartite};

// How the user wants operands read.
struct Matching {
  std::optional<Nodes> nodes;  // If unset, bipartite where the matrix has labels.
  std::optional<bool> header;
  std::optional<char> separator;
  bool skip_unknown = false;
};

// Words that each name a node, as the options --query and --seed gather them.
struct TypedNodes {
  // `flag` is that option.
  absl::Status CheckWeights(const char* flag) const;

  double weight(size_t at) const { return weights.empty() ? 1 : weights[at]; }

  std::vector<std::string> words;
  std::vector<double> weights;  // One for each word, or none.
};

// Makes operands for one axis of a matrix. Those with labels are COO, with labels of its kind.
class AxisReader {
 public:
  // `mention` is such as: the rows of "web".
  AxisReader(LabelKind kind, std::string mention, Matching matching)
      : kind_(kind), mention_(std::move(mention)), matching_(matching) {}

  bool has_labels() const { return kind_ != LabelKind::kNone; }

  // One row.
  absl::StatusOr<Array> Typed(const char* flag, const TypedNodes& nodes) const;
  absl::StatusOr<Array> Typed(const char* flag, const std::vector<std::string>& labels) const;

  // Any file of an array. An edge list has a row for each source.
  absl::StatusOr<Array> File(const std::string& path, std::optional<DType> dtype = {}) const;

  // One row, or nothing if the file is not a list of labels.
  absl::StatusOr<std::optional<Array>> LabelFile(const std::string& path) const;

  // As File, or where the axis has no labels, a vector if it is a text file of one column.
  absl::StatusOr<Array> FileOrColumn(const std::string& path) const;

 private:
  absl::StatusOr<Array> OneRow(const std::string& source, const ByLabel& list) const;
  absl::StatusOr<Array> InKind(const std::string& source, Array coo) const;

  LabelKind kind_;
  std::string mention_;
  Matching matching_;
};

// `filter`, which an AxisReader has made of the edge list `path`, with a row for each query.
absl::StatusOr<Array> InOrderOfQueries(const std::string& path, const Array& filter,
                                       const Labels& queries, bool skip_unknown);

}  // namespace sparsewire::cli
