#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

// The version of the format in docs/store.md. A store, each record and each version file state it.
inline constexpr int kStoreFormat = 1;

// kStoreTooNew if `stated` is a later format than ours, and kStoreDamaged if it is none at all.
absl::Status CheckStoreFormat(absl::string_view stated);

}  // namespace sparsewire
