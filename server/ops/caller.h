#pragma once

#include "absl/time/time.h"

namespace sparsewire {

// Whoever waits for an operation's result.
class Caller {
 public:
  virtual ~Caller() = default;

  virtual absl::Time deadline() const = 0;
  virtual bool has_left() const = 0;
};

}  // namespace sparsewire
