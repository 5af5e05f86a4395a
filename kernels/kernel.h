#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "core/epilogue.h"
#include "core/sizes.h"
#include "core/view.h"
#include "kernels/resident_csr.h"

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

 private:
  friend class Lane;

  // See Lane::Product. The lane is ok and belongs to the kernel's back end, and y is not empty.
  virtual void Enqueue(Lane& lane, View x, const Epilogue& epilogue, MutableView y) const = 0;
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

  // The widths of x that it can multiply.
  int64_t min_width = 0;
  int64_t max_width = kMaxExtent;

  // The plan is good if the lane's next Wait succeeds.
  std::shared_ptr<const Plan> (*build)(Lane& lane, const ResidentCsr& a) = nullptr;

  constexpr bool Fits(int64_t width) const { return width >= min_width && width <= max_width; }
};

}  // namespace sparsewire
