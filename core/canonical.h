#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/canonical_csr.h"
#include "core/dense.h"
#include "core/label_index.h"
#include "core/recoder.h"
#include "core/two_four.h"

namespace sparsewire {

// What an array is, apart from its entries.
struct Outline {
  Format format = Format::kDense;
  DType dtype = DType::kF64;
  std::vector<int64_t> shape;  // Of one item.
  std::optional<int64_t> batch;

  static Outline Of(const Array& array) {
    return {array.format, array.dtype(), array.shape, array.batch};
  }

  int64_t rows() const { return shape[0]; }
  int64_t columns() const { return shape.size() == 1 ? 1 : shape[1]; }
  MatrixShape matrix() const { return {rows(), columns()}; }
  int64_t items() const { return batch.value_or(1); }
  int64_t size() const { return SaturatingProduct(rows(), columns(), items()); }

  bool operator==(const Outline&) const = default;
};

// Its shape and its batch, as ShapeText gives them.
inline std::string TextOf(const Outline& outline) {
  return ShapeText(outline.shape, outline.batch);
}

// Any array in the one form that is stored and hashed: packed if it is dense, the plain layout if
// it is 2:4 or 1:2, and otherwise canonical CSR, with the items of a batch each below the last. It
// owns its memory. Immutable and cheap to copy.
class Canonical {
 public:
  // InvalidArgument starts with the name of the field at fault, and names the first bad position.
  static absl::StatusOr<Canonical> From(const Array& unchecked,
                                        const Recoder& recoder = Recoder::Host());

  // Those of From's checks that read no element, so that an upload can be refused at its start.
  static absl::Status CheckOutline(const Array& array);

  // The most memory that From allocates for an array that has passed CheckOutline.
  static int64_t BytesToBuild(const Array& outlined);

  // `stacked` holds the items that `outline` describes.
  Canonical(Outline outline, CanonicalCsr stacked);

  Canonical(const CanonicalCsr& csr)  // NOLINT(google-explicit-constructor)
      : Canonical(Outline::Of(csr.array()), csr) {}
  explicit Canonical(const Dense& dense);
  explicit Canonical(const CanonicalTwoFour& two_four)
      : outline_(Outline::Of(two_four.array())), form_(two_four) {}

  // Its format is dense, CSR, 2:4 or 1:2.
  const Outline& outline() const { return outline_; }

  // Exactly one of these is not null.
  const Dense* dense() const { return std::get_if<Dense>(&form_); }
  const CanonicalCsr* csr() const { return std::get_if<CanonicalCsr>(&form_); }
  const CanonicalTwoFour* two_four() const { return std::get_if<CanonicalTwoFour>(&form_); }

  // The parts as that one holds them, without labels.
  const Array& parts() const;

  const AxisLabels& labels() const { return labels_; }

  // `labels` suit the shape.
  Canonical With(AxisLabels labels) const;

  // All the elements of a dense array count as entries, and all the values of a 2:4 one.
  int64_t entries() const { return parts().values.size(); }

  // The stacked items as a sparse matrix: a dense array gives its non-zeros.
  absl::StatusOr<CanonicalCsr> ToCsr(const Recoder& recoder = Recoder::Host()) const;

 private:
  Outline outline_;
  std::variant<Dense, CanonicalCsr, CanonicalTwoFour> form_;
  AxisLabels labels_;
};

}  // namespace sparsewire
