#include "core/labels.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/index_checks.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "core/utf8.h"

namespace sparsewire {
namespace {

Labels Joined(int64_t count, const auto& text_at) {
  std::vector<int64_t> offsets(count + 1);
  for (int64_t at = 0; at < count; ++at) offsets[at + 1] = offsets[at] + std::ssize(text_at(at));
  const Buffer bytes = Buffer::Allocate(offsets.back());
  for (int64_t at = 0; at < count; ++at) {
    std::ranges::copy(text_at(at), bytes.As<char>().begin() + offsets[at]);
  }
  return {{DType::kI8, bytes}, Elements::Own(std::move(offsets))};
}

}  // namespace

const char* NameOf(LabelKind kind) {
  return std::array{"none", "integer", "text"}[static_cast<size_t>(kind)];
}

Labels Labels::OfIntegers(std::vector<int64_t> integers) {
  return {Elements::Own(std::move(integers))};
}

Labels Labels::OfTexts(const std::vector<std::string>& texts) {
  return Joined(std::ssize(texts), [&](int64_t at) { return absl::string_view(texts[at]); });
}

std::string Labels::ToString(int64_t at) const {
  return kind() == LabelKind::kText ? std::string(text(at)) : absl::StrCat(integer(at));
}

Labels Labels::Select(std::span<const int32_t> positions) const {
  if (kind() == LabelKind::kText) {
    return Joined(std::ssize(positions), [&](int64_t at) { return text(positions[at]); });
  }
  std::vector<int64_t> integers(positions.size());
  std::ranges::transform(positions, integers.begin(), [&](int32_t at) { return integer(at); });
  return OfIntegers(std::move(integers));
}

int64_t Labels::BytesToSelect(std::span<const int32_t> positions) const {
  int64_t total = std::ssize(positions) * SizeOf(DType::kI64);
  if (kind() == LabelKind::kInteger) return total;
  for (const int32_t at : positions) total = SaturatingSum(total, std::ssize(text(at)));
  return SaturatingSum(total, SizeOf(DType::kI64));
}

bool Labels::operator==(const Labels& other) const {
  if (kind() != other.kind() || size() != other.size()) return false;
  return size() == FindFirst(size(), [&](int64_t at) {
           return kind() == LabelKind::kText ? text(at) != other.text(at)
                                             : integer(at) != other.integer(at);
         });
}

absl::Status CheckLabelOutline(const Labels& labels) {
  const DType dtype = labels.values.dtype();
  if (labels.kind() == LabelKind::kInteger) {
    if (IsIndex(dtype)) return absl::OkStatus();
    return Error(reason::kDTypeMismatch, "values is ", NameOf(dtype),
                 ", but integer labels are i32 or i64, and texts need offsets");
  }
  if (!IsIndex(labels.offsets.dtype())) {
    return Error(reason::kDTypeMismatch, "offsets is ", NameOf(labels.offsets.dtype()),
                 ", but must be i32 or i64");
  }
  if (dtype == DType::kI8 || labels.values.empty()) return absl::OkStatus();
  return Error(reason::kDTypeMismatch, "values is ", NameOf(dtype),
               ", but with offsets it holds the bytes of texts, as i8");
}

absl::Status CheckLabels(const Labels& labels) {
  RETURN_IF_ERROR(CheckLabelOutline(labels));
  if (labels.kind() == LabelKind::kInteger) return absl::OkStatus();
  RETURN_IF_ERROR(CheckOffsets("offsets", labels.offsets, labels.values.size()));
  const int64_t bad =
      FindFirst(labels.size(), [&](int64_t at) { return !IsUtf8(labels.text(at)); });
  if (bad == labels.size()) return absl::OkStatus();
  return Error(reason::kInvalidField, "values holds ", LabelText(labels, bad), " as label ", bad,
               ", which is not UTF-8");
}

std::string LabelText(const Labels& labels, int64_t at) {
  return labels.kind() == LabelKind::kText ? Quoted(labels.text(at)) : labels.ToString(at);
}

}  // namespace sparsewire
