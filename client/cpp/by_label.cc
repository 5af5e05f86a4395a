#include "client/cpp/by_label.h"

#include <unordered_map>

#include "core/cast.h"
#include "core/error.h"

namespace sparsewire {
namespace {

std::string TextOf(const Label& label) {
  const auto* text = std::get_if<std::string>(&label);
  return text != nullptr ? Quoted(*text) : absl::StrCat(std::get<int64_t>(label));
}

absl::StatusOr<Labels> OfOneKind(const std::vector<const Label*>& labels) {
  std::vector<int64_t> integers;
  std::vector<std::string> texts;
  for (const Label* label : labels) {
    if (label->index() != labels[0]->index()) {
      return Error(reason::kDTypeMismatch, "the labels ", TextOf(*labels[0]), " and ",
                   TextOf(*label), " differ in kind, but all must be integers, or all texts");
    }
    if (const auto* text = std::get_if<std::string>(label)) {
      texts.push_back(*text);
    } else {
      integers.push_back(std::get<int64_t>(*label));
    }
  }
  return texts.empty() ? Labels::OfIntegers(std::move(integers)) : Labels::OfTexts(texts);
}

}  // namespace

Label LabelAt(const Labels& labels, int64_t at) {
  if (labels.kind() == LabelKind::kText) return labels.ToString(at);
  return labels.integer(at);
}

absl::StatusOr<Array> ByLabel::ToArray(DType dtype) const {
  std::unordered_map<Label, int32_t> column_of;
  std::vector<const Label*> distinct;
  std::vector<int32_t> rows;
  std::vector<int32_t> columns;
  std::vector<double> values;
  for (int32_t row = 0; row < size(); ++row) {
    const auto& [labels, weights] = lists_[row];
    if (!weights.empty() && weights.size() != labels.size()) {
      return Error(reason::kWrongLength, "list ", row, " has ", labels.size(), " labels, but ",
                   weights.size(), " weights");
    }
    for (size_t at = 0; at < labels.size(); ++at) {
      const auto [place, is_new] = column_of.try_emplace(labels[at], distinct.size());
      if (is_new) distinct.push_back(&labels[at]);
      rows.push_back(row);
      columns.push_back(place->second);
      values.push_back(weights.empty() ? 1 : weights[at]);
    }
  }
  ASSIGN_OR_RETURN(Elements cast,
                   Prefixed("weights", CastElements(Elements::Own(std::move(values)), dtype)));
  Array array = CooArray(size(), std::ssize(distinct), Elements::Own(std::move(rows)),
                         Elements::Own(std::move(columns)), std::move(cast));
  ASSIGN_OR_RETURN(array.column_labels, OfOneKind(distinct));
  return array;
}

}  // namespace sparsewire
