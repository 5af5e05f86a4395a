// Matrices in the 2:4 and 1:2 formats. core/two_four_codes.h has their codes and layouts.
#pragma once

#include <cstdint>
#include <utility>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/canonical_csr.h"
#include "core/recoder.h"

namespace sparsewire {

// A 2:4 or 1:2 matrix in the plain layout, with the codes that its non-zeros give. So every layout
// of one matrix, and every legal choice of codes for it, has the same bytes here. Immutable and
// cheap to copy.
class CanonicalTwoFour {
 public:
  // Takes a 2:4 or 1:2 array in any layout, and shares its parts if they are canonical and not
  // borrowed. InvalidArgument starts with the field at fault, and names the first bad row and
  // group.
  static absl::StatusOr<CanonicalTwoFour> From(const Array& unchecked,
                                               const Recoder& recoder = Recoder::Host());

  // Owns its memory.
  const Array& array() const { return array_; }

  // Every position that a code keeps is an entry, zero or not, unless it is past the last column.
  CanonicalCsr ToCsr() const;

 private:
  explicit CanonicalTwoFour(Array array) : array_(std::move(array)) {}

  Array array_;
};

// Checks that the codes of a 2:4 or 1:2 array that has passed CheckOutline are legal, and that a
// position past the last column holds zero.
absl::Status CheckCodes(const Array& outlined);

// A 2:4 or 1:2 array, and what pruning dropped to make it.
struct Grouped {
  Array array;
  Loss loss;
};

// Gives a row-major matrix the format and layout of `grouping`, which has passed CheckGrouping.
// Without pruning, OVERFULL_GROUP names the first row and group with too many non-zeros.
absl::StatusOr<Grouped> ToGrouped(View dense, const Grouping& grouping, Pruning pruning,
                                  const Recoder& recoder = Recoder::Host());

// A 2:4 or 1:2 array in any layout as a dense row-major one. It is checked as by From.
absl::StatusOr<Array> Expand(const Array& unchecked, const Recoder& recoder = Recoder::Host());

}  // namespace sparsewire
