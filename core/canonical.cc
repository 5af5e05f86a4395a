#include "core/canonical.h"

#include "core/error.h"

namespace sparsewire {
namespace {

absl::StatusOr<Canonical> FormOf(const Array& unchecked, const Recoder& recoder) {
  if (unchecked.format == Format::kDense) {
    ASSIGN_OR_RETURN(const Dense dense, Dense::From(unchecked));
    return Canonical(dense);
  }
  if (IsGrouped(unchecked.format)) {
    ASSIGN_OR_RETURN(const CanonicalTwoFour packed, CanonicalTwoFour::From(unchecked, recoder));
    return Canonical(packed);
  }
  ASSIGN_OR_RETURN(CanonicalCsr csr, CanonicalCsr::From(unchecked, recoder));
  return Canonical(Outline::Of(unchecked), std::move(csr));
}

}  // namespace

Canonical::Canonical(Outline outline, CanonicalCsr stacked)
    : outline_(std::move(outline)), form_(std::move(stacked)) {
  outline_.format = Format::kCsr;
  outline_.dtype = csr()->dtype();
}

Canonical::Canonical(const Dense& dense)
    : outline_(Outline::Of(dense.array())), form_(dense.Packed()) {}

absl::Status Canonical::CheckOutline(const Array& array) {
  return array.format == Format::kDense ? sparsewire::CheckOutline(array)
                                        : CanonicalCsr::CheckOutline(array);
}

absl::StatusOr<Canonical> Canonical::From(const Array& unchecked, const Recoder& recoder) {
  ASSIGN_OR_RETURN(Canonical array, FormOf(unchecked, recoder));
  ASSIGN_OR_RETURN(array.labels_, AxisLabels::Of(unchecked));
  return array;
}

Canonical Canonical::With(AxisLabels labels) const {
  Canonical labelled = *this;
  labelled.labels_ = std::move(labels);
  return labelled;
}

int64_t Canonical::BytesToBuild(const Array& outlined) {
  return SaturatingSum(
      outlined.format == Format::kDense
          ? SaturatingProduct(Outline::Of(outlined).size(), SizeOf(outlined.dtype()))
          : CanonicalCsr::BytesToBuild(outlined),
      LabelOutline::Of(outlined).BytesToIndex(outlined.matrix()));
}

const Array& Canonical::parts() const {
  return std::visit([](const auto& form) -> const Array& { return form.array(); }, form_);
}

absl::StatusOr<CanonicalCsr> Canonical::ToCsr(const Recoder& recoder) const {
  if (two_four() != nullptr) return two_four()->ToCsr();
  return csr() != nullptr ? *csr() : CanonicalCsr::From(dense()->array(), recoder);
}

}  // namespace sparsewire
