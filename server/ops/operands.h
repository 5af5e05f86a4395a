// Where an operation's arrays come from, and where its result goes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "core/array.h"
#include "core/conv_shape.h"
#include "core/convergence.h"
#include "core/error.h"
#include "core/name.h"
#include "server/catalog/catalog.h"
#include "server/scheduler/job.h"

namespace sparsewire {

// A stored array, or one that came with the call and is not checked yet.
using Operand = std::variant<Reference, Array>;

// What messages call it.
inline std::string MentionOf(const Operand& operand, const char* field) {
  const auto* reference = std::get_if<Reference>(&operand);
  return reference != nullptr ? Quoted(reference->name) : field;
}

struct Destination {
  std::string name;
  Catalog::PutOptions options;
};

struct Delivery {
  std::optional<Destination> store_as;
  // Refuses a result that the reply could not hold. Not asked about one that is stored.
  std::function<absl::Status(int64_t bytes, DType)> check_size;

  absl::Status CheckSize(int64_t bytes, DType dtype) const {
    return store_as || !check_size ? absl::OkStatus() : check_size(bytes, dtype);
  }

  // The same, with the shape of the result in the error.
  absl::Status CheckSize(const Outline& result, int64_t bytes, DType dtype) const {
    absl::Status size = CheckSize(bytes, dtype);
    return size.ok() ? size : Prefixed("the result is " + TextOf(result) + ": ", size);
  }
};

struct OpResult {
  std::variant<Array, Catalog::PutResult> value;
  std::string version;  // Of the matrix that was used. Empty for an inline one.
  std::string kernel;
  Ride ride;
  std::optional<ConvShape> convolution;
  std::vector<Convergence> convergence;  // Of an iteration.
  std::optional<Array> ids;              // Of PageRank's best scores.
  // Of each id of a ranking, or if it has none, of each column. Unset if they are too large.
  std::optional<Labels> labels;
  bool labels_too_large = false;
};

}  // namespace sparsewire
