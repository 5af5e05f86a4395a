#include "core/canonical.h"

#include "core/error.h"

namespace sparsewire {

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

int64_t Canonical::BytesToBuild(const Array& outlined) {
  if (outlined.format != Format::kDense) return CanonicalCsr::BytesToBuild(outlined);
  return SaturatingProduct(Outline::Of(outlined).size(), SizeOf(outlined.dtype()));
}

const Array& Canonical::parts() const {
  return std::visit([](const auto& form) -> const Array& { return form.array(); }, form_);
}

absl::StatusOr<CanonicalCsr> Canonical::ToCsr(const Recoder& recoder) const {
  if (two_four() != nullptr) return two_four()->ToCsr();
  return csr() != nullptr ? *csr() : CanonicalCsr::From(dense()->array(), recoder);
}

}  // namespace sparsewire
