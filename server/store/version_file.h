// The safetensors file that holds a version of a matrix.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/canonical.h"
#include "server/store/record.h"
#include "server/store/store.h"
#include "server/store/version_hash.h"

namespace sparsewire {

// Writes `array`, whose VersionOf is `version`, under a new key. No key is used twice, so a
// collector that is removing an earlier copy of the same content cannot take this one.
absl::StatusOr<StoredVersion> WriteVersion(Store& store, const Canonical& array,
                                           absl::string_view version, absl::Time now);

// kStoreDamaged unless the file holds a valid matrix with the right hash.
absl::StatusOr<Canonical> ReadVersion(Store& store, const StoredVersion& stored);

// Whether WriteVersion could have chosen `key` for `version`. If so, it is safe in a path.
bool IsKeyOf(absl::string_view version, absl::string_view key);

// The same, for any version.
bool IsVersionKey(absl::string_view key);

}  // namespace sparsewire
