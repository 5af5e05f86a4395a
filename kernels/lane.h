#pragma once

#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "core/buffer.h"
#include "core/byte_budget.h"
#include "core/canonical_csr.h"
#include "core/epilogue.h"
#include "core/recoder.h"
#include "core/view.h"
#include "kernels/iteration/sweep.h"
#include "kernels/kernel.h"
#include "kernels/positions.h"
#include "kernels/queries.h"

namespace sparsewire {

// How long a piece of a back end's memory lives.
enum class Lifetime : uint8_t {
  // Belongs to one lane, whose user may drop it as soon as its last use is enqueued.
  kWorkspace,
  // The same, while a matrix is being laid out. No call has asked for it, so it counts as resident.
  kScratch,
  // Any lane may use it after a Wait. It must be held until the Wait that follows its last use.
  kResident,
};

// What all the lanes of a back end have allocated.
struct Budgets {
  ByteBudget workspace;
  ByteBudget resident;
  // Not allocated, but promised: the part of the workspace that iterations keep between steps.
  ByteBudget iterations;
};

// A dense matrix in a lane's workspace.
struct WorkspaceMatrix {
  Buffer memory;
  MutableView view;
};

// An ordered queue of work on a back end, with one user at a time. Calls enqueue, and host memory
// that they name must live until Wait. The first error is held until Wait, and the calls between
// do nothing, so a caller checks once.
class Lane {
 public:
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  virtual ~Lane() = default;

  // Uninitialised, and aligned for any kernel. Empty once the lane has failed.
  Buffer Allocate(int64_t bytes, Lifetime lifetime = Lifetime::kWorkspace);
  WorkspaceMatrix Allocate(DType dtype, const Layout& layout);

  // Between host memory and the back end's, in either direction.
  void Copy(const void* from, void* to, int64_t bytes);

  // A copy of a view on host memory, with the same strides.
  WorkspaceMatrix Upload(View host);

  // y = epilogue(p), in the back end's memory, with any strides, and between dtypes that pass Maps.
  // Unless there is a gate, y may be p, or the epilogue's c.
  void Map(View p, const Epilogue& epilogue, MutableView y);

  // y = epilogue(A x), in the back end's memory. x has an OperandLayout. y has any result dtype and
  // any strides, and if they are an OperandLayout, its padding may be written. What the plan does
  // not fuse goes through sums in workspace. The plan must live until Wait. Neither x nor c may
  // overlap y.
  void Product(const Plan& plan, View x, const Epilogue& epilogue, MutableView y);

  // The same, by a window that the plan takes, with no workspace. y has a row for each channel of
  // the result and a column for each pixel, and is column-major. The epilogue has no gate.
  void Product(const Plan& plan, const Window& x, const Epilogue& epilogue, MutableView y);

  // The product of dy and the transpose of a forward window, at some positions only: the gradient
  // of a filter. dy is like the y above, but not empty, in the images' dtype. `sums` is a
  // contiguous vector in the dtype of the sums. It takes no more workspace than the images and dy
  // do.
  void Sample(const Positions& positions, View dy, const Window& x, MutableView sums);

  // One pass over the vectors of an iteration, and the step of its scalars.
  void Run(SweepPass pass, const Sweep& sweep);

  // The best of each query times `a`, whose dtype is a real float. A score is the sum of its terms
  // in the order of their rows, so it has the same bits in any batch.
  void TopK(const ResidentCsr& a, const Queries& queries);

  virtual ResidentCsr Upload(const CanonicalCsr& host) = 0;
  virtual ResidentCsr Transpose(const ResidentCsr& a, bool conjugate) = 0;

  // Converts arrays in host memory on this back end. Each of its calls ends with a Wait.
  virtual const Recoder& recoder() const = 0;

  // Returns when all that was enqueued has finished. The lane is then ready for use again.
  absl::Status Wait();

  bool ok() const { return error_.ok(); }
  void Fail(const absl::Status& status) { error_.Update(status); }

 protected:
  explicit Lane(Budgets& budgets) : budgets_(budgets) {}

  // Charges a budget, or fails the lane.
  ByteBudget::Reservation Reserve(int64_t bytes, Lifetime lifetime);

 private:
  // These are called only while the lane is ok, and never for zero bytes or elements.
  virtual Buffer DoAllocate(int64_t bytes, Lifetime lifetime) = 0;
  virtual void DoCopy(const void* from, void* to, int64_t bytes) = 0;
  virtual void DoMap(View p, const Epilogue& epilogue, MutableView y) = 0;
  virtual void DoSample(const Positions& positions, View dy, const Window& x, MutableView sums) = 0;
  virtual void DoRun(SweepPass pass, const Sweep& sweep) = 0;
  virtual void DoTopK(const ResidentCsr& a, const Queries& queries) = 0;
  // Called even after an error.
  virtual void DoWait() = 0;

  Budgets& budgets_;
  absl::Status error_;
};

// The most columns of a product. Kernels count the bytes of a row in 32 bits.
inline constexpr int64_t kWidestProduct = 1 << 27;

// Row-major, with each row of a matrix padded to 16 bytes, the widest load that a GPU thread can
// issue. A vector has no padding.
constexpr Layout OperandLayout(DType dtype, int64_t rows, int64_t width) {
  return {rows, width, width == 1 ? 1 : RoundUp(width, 16 / SizeOf(dtype)), 1};
}

}  // namespace sparsewire
