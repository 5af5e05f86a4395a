#pragma once

#include <string>
#include <utility>

#include "client/cpp/client.h"
#include "core/dense.h"

namespace sparsewire::cli {

// A dense operand as the user holds it, in a file or on the server, before it is cast.
class Input {
 public:
  // `source` is a path, or "stored:" and a name. `role`, such as "x", is its name in errors.
  static absl::StatusOr<Input> Open(const Client& client, const std::string& role,
                                    const std::string& source);

  DType dtype() const { return dtype_; }

  // These two round to a float type, but never to an integer type, and refuse a value that `dtype`
  // cannot hold. The first leaves a stored array on the server if it needs no cast.
  absl::StatusOr<Operand> ToOperand(DType dtype) const;
  absl::StatusOr<Dense> ToDense(DType dtype) const;

 private:
  Input(std::string label, DType dtype, Operand operand)
      : label_(std::move(label)), dtype_(dtype), operand_(std::move(operand)) {}

  std::string label_;
  DType dtype_;
  Operand operand_;
};

}  // namespace sparsewire::cli
