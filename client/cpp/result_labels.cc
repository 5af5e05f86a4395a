#include "client/cpp/result_labels.h"

#include <string>
#include <utility>
#include <vector>

#include "client/cpp/replies.h"
#include "client/cpp/transfer.h"
#include "core/cast.h"

namespace sparsewire {
namespace {

std::optional<Labels> Owned(std::optional<Labels> labels) {
  if (!labels) return labels;
  for (Elements* part : {&labels->values, &labels->offsets}) {
    if (part->borrowed()) *part = CopyOf(*part);
  }
  return labels;
}

}  // namespace

absl::StatusOr<VersionLabels> LabelsOf(Session& session, const Operand& a, const CallInfo& answered,
                                       absl::Time deadline) {
  if (const auto* matrix = std::get_if<Matrix>(&a)) {
    return GetLabelsOnly(session, {matrix->name(), answered.version}, deadline);
  }
  const auto& array = std::get<Array>(a);
  if (array.row_labels) RETURN_IF_ERROR(Prefixed("a.row_labels.", CheckLabels(*array.row_labels)));
  if (array.column_labels) {
    RETURN_IF_ERROR(Prefixed("a.column_labels.", CheckLabels(*array.column_labels)));
  }
  return VersionLabels{.rows = Owned(array.row_labels), .columns = Owned(array.column_labels)};
}

absl::StatusOr<Labels> LabelsOfIds(const std::optional<Labels>& all, const Elements& ids) {
  if (!all) return BlameServer(Error(reason::kInvalidField, "it speaks of labels, but a has none"));
  for (const int32_t id : ids.As<int32_t>()) {
    if (id >= 0 && id < all->size()) continue;
    return BlameServer(Error(reason::kIndexOutOfRange, "it has the id ", id, ", but there are ",
                             all->size(), " labels"));
  }
  return CatchBadAlloc([&]() -> absl::StatusOr<Labels> { return all->Select(ids.As<int32_t>()); });
}

absl::StatusOr<std::optional<Labels>> JoinLabels(std::span<const Labels> parts) {
  if (parts.empty()) return std::nullopt;
  const LabelKind kind = parts[0].kind();
  std::vector<int64_t> integers;
  std::vector<int8_t> bytes;
  std::vector<int64_t> offsets = {0};
  for (const Labels& part : parts) {
    if (part.kind() != kind) {
      return BlameServer(Error(reason::kDTypeMismatch, "the parts differ in their kind of label"));
    }
    for (int64_t at = 0; at < part.size(); ++at) {
      if (kind == LabelKind::kInteger) {
        integers.push_back(part.integer(at));
      } else {
        const absl::string_view text = part.text(at);
        bytes.insert(bytes.end(), text.begin(), text.end());
        offsets.push_back(std::ssize(bytes));
      }
    }
  }
  if (kind == LabelKind::kInteger) return Labels::OfIntegers(std::move(integers));
  return Labels{Elements::Own(std::move(bytes)), Elements::Own(std::move(offsets))};
}

}  // namespace sparsewire
