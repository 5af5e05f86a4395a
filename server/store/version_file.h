// A version of a matrix: its identity, and the safetensors file that holds it.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/canonical_csr.h"
#include "server/store/record.h"
#include "server/store/store.h"

namespace sparsewire {

// The SHA-256, in lower-case hex, of these bytes with nothing between them:
//   1. the ASCII line "csr DTYPE ROWS COLUMNS ENTRIES\n" in decimal, such as "csr f32 2 3 4\n";
//   2. the ROWS + 1 offsets, and then the ENTRIES column indices, as little-endian int32;
//   3. the ENTRIES values, little-endian and bit for bit, so that 0 and -0 differ.
// Users keep versions as pins, so this never changes, whatever becomes of the file's layout.
std::string VersionOf(const CanonicalCsr& csr);

// Writes `csr`, whose VersionOf is `version`, under a new key. No key is used twice, so a collector
// that is removing an earlier copy of the same content cannot take this one.
absl::StatusOr<StoredVersion> WriteVersion(Store& store, const CanonicalCsr& csr,
                                           absl::string_view version, absl::Time now);

// kStoreDamaged unless the file holds a valid matrix with the right hash.
absl::StatusOr<CanonicalCsr> ReadVersion(Store& store, const StoredVersion& stored);

// Whether WriteVersion could have chosen `key` for `version`. If so, it is safe in a path.
bool IsKeyOf(absl::string_view version, absl::string_view key);

}  // namespace sparsewire
