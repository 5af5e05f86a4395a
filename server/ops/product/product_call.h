// What Multiply, Chain and Elementwise have in common: the way from checked operands to a job.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/ops/computation.h"
#include "server/ops/product/product_job.h"

namespace sparsewire {

// How the items of a batch make the one matrix that a lane works on.
enum class Joining : uint8_t { kSideBySide, kStacked };

// An operation opens and checks its operands, and then calls TakeX, AddStage for each product,
// AdmitWork and Submit.
class ProductCall {
 public:
  explicit ProductCall(Computation& call) : call_(call) {}

  // `last` is the stage that gives the result.
  absl::Status TakeX(const Dense& x, const CheckedStage& last, Joining joining);
  absl::Status AddStage(const CheckedStage& stage);

  // Admits all that the lane will need, and the result.
  absl::Status AdmitWork(bool deterministic);

  // `version` is for the result. A matrix that has none is not tuned.
  void Submit(std::vector<Operator> operators, std::string version);

 private:
  absl::StatusOr<View> Joined(Dense dense);

  Computation& call_;
  Outline x_;
  Outline y_;
  Order order_ = Order::kRowMajor;
  Joining joining_ = Joining::kSideBySide;
  Share share_;
  Panel panel_;
};

}  // namespace sparsewire
