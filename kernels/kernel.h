#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/epilogue.h"
#include "core/sizes.h"
#include "core/view.h"
#include "kernels/resident_csr.h"
#include "kernels/window.h"

namespace sparsewire {

class Lane;

// A matrix laid out for one kernel. Any number of lanes may use it at once.
class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  // The memory that a product reads for the matrix.
  virtual int64_t bytes() const = 0;

  // Other ways to launch on the same memory, which are worth timing at this width. Each is a plan
  // for every width that the kernel fits, and keeps the memory alive. The same matrix, device and
  // width give the same list.
  virtual std::vector<std::shared_ptr<const Plan>> Variants(int64_t /*width*/) const { return {}; }

  // Whether its kernel can apply this epilogue and store this y. By default, only if there is no
  // gate, and y has the dtype of the sums, which x tells, and an OperandLayout. Every plan must
  // take such a y with the identity.
  virtual bool Fuses(View x, const Epilogue& epilogue, View y) const;

  // Whether its kernel can multiply by this window. It looks at no pointer.
  virtual bool Takes(const Window& /*x*/) const { return false; }

 private:
  friend class Lane;

  // See Lane::Product. The lane is ok and belongs to the kernel's back end, y is not empty, and the
  // plan fuses the epilogue.
  virtual void Enqueue(Lane& lane, View x, const Epilogue& epilogue, MutableView y) const = 0;

  // The same, for a window that the plan takes.
  virtual void Convolve(Lane& /*lane*/, const Window& /*x*/, const Epilogue& /*epilogue*/,
                        MutableView /*y*/) const {}
};

// A plan that reads the CSR matrix as it is.
class CsrPlan : public Plan {
 public:
  CsrPlan(Lane& /*lane*/, ResidentCsr a) : csr_(std::move(a)) {}

  int64_t bytes() const override { return csr_.bytes(); }

 protected:
  const ResidentCsr& csr() const { return csr_; }

 private:
  ResidentCsr csr_;
};

// A Kernel::build for a plan whose constructor does the work.
template <typename ConcretePlan, auto... kArguments>
std::shared_ptr<const Plan> NewPlan(Lane& lane, const ResidentCsr& a) {
  return std::make_shared<ConcretePlan>(lane, a, kArguments...);
}

// One way to multiply.
struct Kernel {
  const char* name = "";

  // Its plans read the CSR matrix as it is, so they cost nothing to build and can serve a new
  // matrix.
  bool instant = true;

  // The order in which it adds depends on the matrix alone, so a column of y has the same bits at
  // every width and in every variant. It fits every width, and declines no matrix.
  bool deterministic = false;

  // It declines every matrix but those with two entries in each group of four columns. Only tests
  // and benchmarks need to know.
  bool two_four_only = false;

  // Its plans take windows: every one, if it is instant.
  bool convolves = false;
  // If set, it rules windows out for a matrix of this dtype before a plan is built.
  bool (*may_take)(const Window& x, DType a) = nullptr;

  // The widths of x that it can multiply.
  int64_t min_width = 0;
  int64_t max_width = kMaxExtent;

  // The plan is good if the lane's next Wait succeeds. Null declines a matrix that the layout does
  // not suit, which an instant kernel never does. Only an instant kernel's plan holds on to `a`.
  std::shared_ptr<const Plan> (*build)(Lane& lane, const ResidentCsr& a) = nullptr;

  constexpr bool Fits(int64_t width) const { return width >= min_width && width <= max_width; }
};

}  // namespace sparsewire
