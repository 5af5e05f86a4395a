#pragma once

#include <cstdint>

#include "absl/status/status.h"

namespace sparsewire {

// What the outcome of an attempt says about the replica that it went to.
enum class Setback : uint8_t {
  kNone,       // It succeeded, or failed as it would on any replica.
  kBusy,       // Refused with a retry hint. It did nothing.
  kUnreached,  // There was no connection, so nothing was sent.
  kDraining,   // Refused as NOT_SERVING. It did nothing.
  kBroken,     // The connection or the device was lost under it. It may have run.
  kNoStore,    // The replica cannot use the store. It may have run.
  kSilent,     // The deadline passed with no word from the replica.
};

Setback SetbackOf(const absl::Status& outcome);

}  // namespace sparsewire
