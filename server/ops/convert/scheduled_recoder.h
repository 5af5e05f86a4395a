#pragma once

#include <string>

#include "core/recoder.h"
#include "server/ops/context.h"

namespace sparsewire {

// Runs each step of one call's conversion on a lane, evicting plans if it needs their room, and
// blocks until it is done.
class ScheduledRecoder : public Recoder {
 public:
  ScheduledRecoder(const Context& context, const Caller& caller)
      : context_(context), caller_(caller) {}

  absl::StatusOr<Array> FromDense(View dense) const override;
  absl::StatusOr<Elements> ToDense(const Array& csr) const override;
  absl::StatusOr<Array> Transpose(const Array& csr) const override;
  absl::StatusOr<PackedParts> Pack(View dense, const Grouping& grouping,
                                   Pruning pruning) const override;
  absl::StatusOr<Elements> Unpack(const Array& packed) const override;

  // The names of the steps so far, with commas between, and their times together.
  const std::string& steps() const { return steps_; }
  const Ride& ride() const { return ride_; }

 private:
  template <typename Output, typename... Inputs>
  absl::StatusOr<Output> Run(const char* name,
                             absl::StatusOr<Output> (Recoder::*step)(Inputs...) const,
                             std::type_identity_t<Inputs>... inputs) const;

  const Context& context_;
  const Caller& caller_;
  mutable std::string steps_;
  mutable Ride ride_ = {.batch_size = 1};
};

}  // namespace sparsewire
