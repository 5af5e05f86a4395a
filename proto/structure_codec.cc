#include "proto/structure_codec.h"

#include "core/error.h"
#include "proto/enum_codec.h"

namespace sparsewire {
namespace {

constexpr EnumPairs<SymmetryClass, v1::Symmetry> kSymmetryPairs = {
    {SymmetryClass::kSymmetric, v1::SYMMETRY_SYMMETRIC},
    {SymmetryClass::kHermitian, v1::SYMMETRY_HERMITIAN},
    {SymmetryClass::kSkewSymmetric, v1::SYMMETRY_SKEW_SYMMETRIC},
    {SymmetryClass::kPattern, v1::SYMMETRY_PATTERN},
    {SymmetryClass::kNone, v1::SYMMETRY_NONE}};
constexpr EnumPairs<LabelKind, v1::LabelKind> kLabelKindPairs = {
    {LabelKind::kNone, v1::LABEL_KIND_UNSPECIFIED},
    {LabelKind::kInteger, v1::LABEL_KIND_INTEGER},
    {LabelKind::kText, v1::LABEL_KIND_TEXT}};

}  // namespace

std::optional<LabelKind> DecodeLabelKind(v1::LabelKind kind) {
  return FindEnum(kLabelKindPairs, kind);
}
v1::LabelKind EncodeLabelKind(LabelKind kind) { return EncodeEnum(kLabelKindPairs, kind); }

absl::StatusOr<Structure> DecodeStructure(const v1::Structure& message) {
  const v1::Picture& picture = message.picture();
  if (picture.rows() < 0 || picture.columns() < 0 ||
      int64_t{picture.rows()} * picture.columns() != picture.counts_size()) {
    return Error(reason::kWrongLength, "picture.counts has ", picture.counts_size(),
                 " elements, but the picture is ", picture.rows(), " x ", picture.columns());
  }
  Structure structure = {
      .entries = message.entries(),
      .explicit_zeros = message.explicit_zeros(),
      .shortest_row = message.shortest_row(),
      .median_row = message.median_row(),
      .longest_row = message.longest_row(),
      .empty_rows = message.empty_rows(),
      .picture = {
          picture.rows(), picture.columns(), {picture.counts().begin(), picture.counts().end()}}};
  structure.symmetry = FindEnum(kSymmetryPairs, message.symmetry());
  return structure;
}

v1::Structure EncodeStructure(const Structure& structure) {
  v1::Structure message;
  message.set_entries(structure.entries);
  message.set_explicit_zeros(structure.explicit_zeros);
  message.set_shortest_row(structure.shortest_row);
  message.set_median_row(structure.median_row);
  message.set_longest_row(structure.longest_row);
  message.set_empty_rows(structure.empty_rows);
  if (structure.symmetry) message.set_symmetry(EncodeEnum(kSymmetryPairs, *structure.symmetry));
  v1::Picture& picture = *message.mutable_picture();
  picture.set_rows(static_cast<int32_t>(structure.picture.rows));
  picture.set_columns(static_cast<int32_t>(structure.picture.columns));
  picture.mutable_counts()->Add(structure.picture.counts.begin(), structure.picture.counts.end());
  return message;
}

}  // namespace sparsewire
