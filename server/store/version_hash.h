// The identity of a version.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/canonical.h"

struct evp_md_ctx_st;

namespace sparsewire {

// The SHA-256, in lower-case hex, of these bytes with nothing between them:
//   1. an ASCII line in decimal: "csr DTYPE ROWS COLUMNS ENTRIES\n", such as "csr f32 2 3 4\n", or
//      "dense DTYPE ROWS COLUMNS\n", or "dense DTYPE ROWS\n"; a batch adds " batch ITEMS" to it;
//      "2:4" or "1:2" may stand for "csr";
//   2. for CSR, the offsets and then the column indices of the stacked items, as little-endian
//      int32; for 2:4 and 1:2, the meta;
//   3. the values, little-endian and bit for bit, so that 0 and -0 differ;
//   4. if the rows have labels, the line "row_labels integer\n" and then each as a little-endian
//      int64, or "row_labels text\n", their offsets as such, and their bytes; and likewise for
//      "column_labels".
// Users keep versions as pins, so this never changes, whatever becomes of the file's layout.
std::string VersionOf(const Canonical& array);

// Hashes an array while its memory is still being filled, in the hope that it is canonical as it
// comes, as most large ones are. Thread-safe.
class EarlyHash {
 public:
  // `outlined` has passed CheckOutline.
  explicit EarlyHash(const Array& outlined);

  // `arrived` tells how many bytes of a part may be read. True if the caller should now see that
  // CatchUp runs. Never blocks.
  bool Notice(absl::FunctionRef<int64_t(const Elements&)> arrived);

  // Hashes until nothing more has arrived.
  void CatchUp();

  // VersionOf(array), which starts over unless that has the very memory that was hashed. Call it
  // once.
  std::string Finish(const Canonical& array);

 private:
  friend std::string VersionOf(const Canonical& array);

  EarlyHash(std::string line, const Array& parts);

  // Positions count through the parts, one after another. The caller holds mutex_.
  void HashUpTo(int64_t end);
  void HashLabels(const char* field, const std::optional<LabelIndex>& index);
  std::string Digest(const AxisLabels& labels);

  const std::string line_;
  const std::array<Elements, 4> parts_;
  std::atomic<int64_t> arrived_ = 0;
  std::atomic<bool> catching_up_ = false;

  std::mutex mutex_;
  const std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
  int64_t hashed_ = 0;
};

}  // namespace sparsewire
