#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/client.h"
#include "core/canonical.h"
#include "core/dense.h"
#include "core/io/four_axes.h"

namespace sparsewire::cli {

// A dense operand as the user holds it, in a file or on the server, before it is cast.
class Input {
 public:
  // `source` is a path, or "stored:" and a name. `role`, such as "x", is its name in errors. A
  // text file is a table, and `wanted_rows` is as in ReadOptions.
  static absl::StatusOr<Input> Open(const Client& client, const std::string& role,
                                    const std::string& source,
                                    std::optional<int64_t> wanted_rows = {});

  // The same, but a file may have the four axes N, H, W and C.
  static absl::StatusOr<Input> OpenImages(const Client& client, const std::string& role,
                                          const std::string& source);

  const std::string& mention() const { return mention_; }
  const Outline& outline() const { return outline_; }
  DType dtype() const { return outline_.dtype; }
  const std::optional<std::array<int64_t, 4>>& extents() const { return extents_; }

  // These two round to a float type, but never to an integer type, and refuse a value that `dtype`
  // cannot hold. The first leaves a stored array on the server if it needs no cast.
  absl::StatusOr<Operand> ToOperand(DType dtype) const;
  absl::StatusOr<Dense> ToDense(DType dtype) const;

  // Gives the elements, in row-major order, a shape of the same size. A stored array is fetched.
  absl::Status Reshape(std::vector<int64_t> shape, std::optional<int64_t> batch = {});

 private:
  Input(std::string mention, Outline outline, Operand operand)
      : mention_(std::move(mention)), outline_(std::move(outline)), operand_(std::move(operand)) {}

  static absl::StatusOr<Input> OpenAs(FourAxes meaning, const Client& client,
                                      const std::string& role, const std::string& source,
                                      std::optional<int64_t> wanted_rows);

  std::string mention_;
  Outline outline_;
  Operand operand_;
  std::optional<std::array<int64_t, 4>> extents_;
};

// The epilogue with c cast to the dtype of the result. The server rounds the vectors itself.
absl::StatusOr<StatedEpilogue<Operand>> ForResult(const StatedEpilogue<Input>& epilogue,
                                                  DType result);

}  // namespace sparsewire::cli
