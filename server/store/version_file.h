// A version of a matrix: its identity, and the safetensors file that holds it.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/canonical.h"
#include "server/store/record.h"
#include "server/store/store.h"

namespace sparsewire {

// The SHA-256, in lower-case hex, of these bytes with nothing between them:
//   1. an ASCII line in decimal: "csr DTYPE ROWS COLUMNS ENTRIES\n", such as "csr f32 2 3 4\n", or
//      "dense DTYPE ROWS COLUMNS\n", or "dense DTYPE ROWS\n"; a batch adds " batch ITEMS" to it;
//   2. for CSR, the offsets and then the column indices of the stacked items, as little-endian
//   int32;
//   3. the values, little-endian and bit for bit, so that 0 and -0 differ.
// Users keep versions as pins, so this never changes, whatever becomes of the file's layout.
std::string VersionOf(const Canonical& array);

// Writes `array`, whose VersionOf is `version`, under a new key. No key is used twice, so a
// collector that is removing an earlier copy of the same content cannot take this one.
absl::StatusOr<StoredVersion> WriteVersion(Store& store, const Canonical& array,
                                           absl::string_view version, absl::Time now);

// kStoreDamaged unless the file holds a valid matrix with the right hash.
absl::StatusOr<Canonical> ReadVersion(Store& store, const StoredVersion& stored);

// Whether WriteVersion could have chosen `key` for `version`. If so, it is safe in a path.
bool IsKeyOf(absl::string_view version, absl::string_view key);

}  // namespace sparsewire
