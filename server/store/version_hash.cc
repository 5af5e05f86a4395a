#include "server/store/version_hash.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sparsewire {
namespace {

std::string FirstLine(const Outline& outline, int64_t entries) {
  return absl::StrCat(NameOf(outline.format), " ", NameOf(outline.dtype), " ",
                      absl::StrJoin(outline.shape, " "),
                      outline.format != Format::kDense ? absl::StrCat(" ", entries) : "",
                      outline.batch ? absl::StrCat(" batch ", *outline.batch) : "", "\n");
}

std::array<Elements, 4> PartsOf(const Array& array) {
  return {array.offsets, array.column_indices, array.meta, array.values};
}

bool MayBeCanonical(const Array& array) {
  if (IsGrouped(array.format)) return array.layout == GroupLayout::kPlain;
  return array.format == Format::kDense ||
         (array.format == Format::kCsr && !array.batch && array.offsets.dtype() == DType::kI32);
}

bool SameMemory(const Elements& a, const Elements& b) {
  return a.bytes() == b.bytes() && (a.empty() || a.data() == b.data());
}

// Going on after a failure would give every matrix the same version.
void Check(int result) {
  if (result != 1) throw std::runtime_error("OpenSSL cannot compute SHA-256");
}

}  // namespace

std::string VersionOf(const Canonical& array) {
  return EarlyHash(FirstLine(array.outline(), array.entries()), array.parts())
      .Digest(array.labels());
}

EarlyHash::EarlyHash(const Array& outlined)
    : EarlyHash(FirstLine(Outline::Of(outlined), outlined.values.size()),
                MayBeCanonical(outlined) ? outlined : Array()) {}

EarlyHash::EarlyHash(std::string line, const Array& parts)
    : line_(std::move(line)), parts_(PartsOf(parts)), state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  Check(EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr));
  Check(EVP_DigestUpdate(state_.get(), line_.data(), line_.size()));
}

bool EarlyHash::Notice(absl::FunctionRef<int64_t(const Elements&)> arrived) {
  int64_t end = 0;
  for (const Elements& part : parts_) {
    const int64_t bytes = part.empty() ? 0 : arrived(part);
    end += bytes;
    if (bytes < part.bytes()) break;
  }
  return arrived_.exchange(end) < end && !catching_up_.exchange(true);
}

void EarlyHash::CatchUp() {
  const std::lock_guard lock(mutex_);
  while (hashed_ < arrived_) HashUpTo(arrived_);
  // What arrives just now waits for the next Notice, or for Finish.
  catching_up_ = false;
}

std::string EarlyHash::Finish(const Canonical& array) {
  if (line_ != FirstLine(array.outline(), array.entries()) ||
      !std::ranges::equal(parts_, PartsOf(array.parts()), SameMemory)) {
    return VersionOf(array);
  }
  const std::lock_guard lock(mutex_);
  return Digest(array.labels());
}

void EarlyHash::HashUpTo(int64_t end) {
  for (int64_t start = 0; const Elements& part : parts_) {
    if (const int64_t stop = std::min(end, start + part.bytes()); hashed_ < stop) {
      Check(EVP_DigestUpdate(state_.get(), part.data() + (hashed_ - start), stop - hashed_));
      hashed_ = stop;
    }
    start += part.bytes();
  }
}

void EarlyHash::HashLabels(const char* field, const std::optional<LabelIndex>& index) {
  if (!index) return;
  const Labels& labels = index->labels();
  const std::string line = absl::StrCat(field, " ", NameOf(labels.kind()), "\n");
  Check(EVP_DigestUpdate(state_.get(), line.data(), line.size()));
  for (const Elements& part : {labels.offsets, labels.values}) {
    Check(EVP_DigestUpdate(state_.get(), part.data(), part.bytes()));
  }
}

std::string EarlyHash::Digest(const AxisLabels& labels) {
  HashUpTo(kSaturated);
  HashLabels("row_labels", labels.rows);
  HashLabels("column_labels", labels.columns);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  Check(EVP_DigestFinal(state_.get(), reinterpret_cast<uint8_t*>(digest.data()), nullptr));
  return absl::BytesToHexString(digest);
}

}  // namespace sparsewire
