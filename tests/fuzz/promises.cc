#include "tests/fuzz/promises.h"

#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iostream>

#include "absl/strings/match.h"
#include "core/error.h"
#include "tests/support/same_array.h"

namespace sparsewire {
namespace {

void RequireCanonical(const CanonicalCsr& csr) {
  const std::span<const int32_t> offsets = csr.offsets();
  Require(
      offsets.front() == 0 && offsets.back() == csr.entries() && std::ranges::is_sorted(offsets),
      "offsets rise from 0 to the entries");
  for (int64_t row = 0; row < csr.rows(); ++row) {
    int64_t least = 0;
    for (int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      const int64_t column = csr.column_indices()[entry];
      Require(column >= least && column < csr.columns(), "columns rise, and are in range");
      least = column + 1;
    }
  }
}

}  // namespace

absl::Status Admit(int64_t bytes) {
  Require(bytes >= 0, "no size is negative");
  return bytes <= kAdmittedBytes ? absl::OkStatus() : Error(reason::kTooLarge, "not admitted");
}

void Require(bool holds, absl::string_view promise) {
  if (holds) return;
  std::cerr << "Broken promise: " << promise << "\n";
  std::abort();
}

void RequireOk(const absl::Status& status) {
  if (!status.ok()) Require(false, "this step cannot fail, but: " + status.ToString());
}

void RequireSame(const Array& one, const Array& other, absl::string_view promise) {
  Require(testing::Value(one, IsSameArray(other)), promise);
}

absl::Status RequireClear(const absl::Status& status) {
  if (status.ok()) return status;
  const absl::string_view text = status.message();
  const bool clear = (absl::IsInvalidArgument(status) || absl::IsNotFound(status)) &&
                     !ReasonOf(status).empty() && !absl::StrContains(text, '\n') &&
                     google::protobuf::internal::IsStructurallyValidUTF8(text.data(), text.size());
  if (!clear) Require(false, "a refusal is clear, but this is not: " + status.ToString());
  return status;
}

absl::StatusOr<Canonical> Canonicalize(const Array& unchecked) {
  if (Canonical::CheckOutline(unchecked).ok()) {
    RETURN_IF_ERROR(Admit(Canonical::BytesToBuild(unchecked)));
  }
  ASSIGN_OR_RETURN(const Canonical canonical, Canonical::From(unchecked));
  Outline outline = Outline::Of(unchecked);
  outline.format = KeptFormat(outline.format);
  Require(canonical.outline() == outline, "the canonical form has the outline of its source");
  if (canonical.csr() != nullptr) RequireCanonical(*canonical.csr());
  for (const std::optional<LabelIndex>& index :
       {canonical.labels().rows, canonical.labels().columns}) {
    for (int64_t at = 0; index && at < index->labels().size(); ++at) {
      Require(index->Find(index->labels(), at) == at, "each label is found in its place");
    }
  }
  RequireSame(Required(Canonical::From(canonical.parts())).parts(), canonical.parts(),
              "a canonical array is its own canonical form");
  return canonical;
}

std::string ToBytes(const Elements& elements) { return BytesOf(elements); }

}  // namespace sparsewire
