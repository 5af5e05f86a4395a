#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/canonical_csr.h"
#include "kernels/kernel.h"
#include "kernels/lane.h"

namespace sparsewire {

// What a product asks of a matrix.
struct Use {
  Op op = Op::kNone;  // The adjoint of a real matrix is asked for as its transpose.
  int64_t width = 1;
};

// Builds and keeps the plans of one matrix, and chooses among them. The rule is simple: of the
// kernels that fit, the first is wanted, and until its plan is built the first instant one serves.
// Thread-safe.
class Planner {
 public:
  struct Choice {
    Op op;
    const Kernel* kernel;
    std::shared_ptr<const Plan> plan;
  };

  // `kernels` outlives the planner, has the best first, and has an instant one for every width.
  Planner(CanonicalCsr matrix, std::span<const Kernel> kernels);

  const CanonicalCsr& matrix() const { return matrix_; }

  // The plan to serve with now. The first use of an op moves the matrix to the back end.
  absl::StatusOr<Choice> Choose(Lane& lane, Use use);

  // Whether the wanted plan is missing and nobody has set out to build it. True once for each plan;
  // that caller should see that BuildWanted runs, in the background.
  bool ClaimWanted(Use use);

  // If this fails, the instant kernel goes on serving, and the plan can be claimed again after
  // kClaimsBetweenTries refusals.
  static constexpr int64_t kClaimsBetweenTries = 10'000;
  absl::Status BuildWanted(Lane& lane, Use use);

  // The plans that are built. One that Choose would no longer return is let go.
  std::vector<Choice> serving() const;

  // The back end's memory that the matrix and its plans take.
  int64_t resident_bytes() const;

 private:
  struct Slot {
    int64_t claims_to_refuse = 0;
    std::shared_ptr<const Plan> plan;
  };
  struct Side {
    std::optional<ResidentCsr> csr;
    std::vector<Slot> slots;  // One for each kernel.
  };

  size_t WantedKernel(int64_t width) const;
  size_t ServingKernel(Use use) const;  // The caller holds mutex_.
  absl::StatusOr<Choice> Build(Lane& lane, Op op, size_t kernel);
  absl::StatusOr<ResidentCsr> Resident(Lane& lane, Op op);
  void DropSuperseded(Op op);  // The caller holds mutex_.
  std::optional<ResidentCsr> IfResident(Op op) const;

  Side& side(Op op) { return sides_[static_cast<size_t>(op)]; }
  const Side& side(Op op) const { return sides_[static_cast<size_t>(op)]; }

  const CanonicalCsr matrix_;
  const std::span<const Kernel> kernels_;
  std::mutex moving_;  // Held while an op's CSR is made, so that it is made once.
  mutable std::mutex mutex_;
  std::array<Side, 3> sides_;  // By op. Guarded by mutex_.
};

}  // namespace sparsewire
