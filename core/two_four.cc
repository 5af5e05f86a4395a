#include "core/two_four.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/cast.h"
#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

struct Place {
  int64_t row = 0;
  int64_t group = 0;

  std::string Text() const { return absl::StrCat("row ", row, ", group ", group); }
};

int64_t RowsPerTask(const Grouping& grouping) { return DivideUp(1 << 16, grouping.columns + 1); }

// The first group, from `first_group` on in each row, of which `holds` is true.
std::optional<Place> FindGroup(Grouping grouping, int64_t first_group, const auto& holds) {
  const int64_t groups = grouping.groups_per_row();
  if (first_group == groups) return std::nullopt;
  const auto find_in = [&](int64_t row) {
    Place place = {row, first_group};
    while (place.group < groups && !holds(place)) ++place.group;
    return place;
  };
  const int64_t grain = RowsPerTask(grouping);
  std::vector<std::optional<Place>> found(DivideUp(grouping.rows, grain));
  ParallelFor(grouping.rows, grain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end && !found[begin / grain]; ++row) {
      if (const Place place = find_in(row); place.group < groups) found[begin / grain] = place;
    }
  });
  const auto first = std::ranges::find_if(found, [](auto place) { return place.has_value(); });
  return first == found.end() ? std::nullopt : *first;
}

// The positions at which a group with that legal code holds a non-zero.
template <typename T, int kWidth>
unsigned NonZerosAt(const T* kept, unsigned code) {
  unsigned mask = 0;
  for (int slot = 0; slot < kWidth / 2; ++slot) {
    mask |= static_cast<unsigned>(MagnitudeKey(kept[slot]) != 0) << PositionOf(code, slot, kWidth);
  }
  return mask;
}

// As FindGroup, for a test of a group's code and the mask of its non-zeros. The codes are legal.
std::optional<Place> FindByNonZeros(const Array& packed, int64_t first_group, const auto& holds) {
  const Grouping grouping = GroupingOf(packed);
  return VisitGrouping(grouping, [&]<typename T, int kWidth>(T, GroupWidth<kWidth>) {
    const T* values = packed.values.As<T>().data();
    const int64_t per_row = grouping.values_per_row();
    return FindGroup(grouping, first_group, [&](Place at) {
      const unsigned code =
          grouping.CodeOfNibble(grouping.NibbleAt(packed.meta.data(), at.row, at.group));
      const T* kept = values + at.row * per_row + at.group * (kWidth / 2);
      return holds(code, NonZerosAt<T, kWidth>(kept, code));
    });
  });
}

absl::Status CheckNibbles(const Array& packed) {
  const Grouping grouping = GroupingOf(packed);
  const bool masks = grouping.layout == GroupLayout::kBitmask;
  std::array<bool, 16> legal = {};
  for (unsigned nibble = 0; nibble < legal.size(); ++nibble) {
    legal[nibble] = masks ? std::popcount(nibble) == 2 : IsLegalCode(nibble, grouping.width);
  }
  const auto nibble_at = [&](Place at) {
    return grouping.NibbleAt(packed.meta.data(), at.row, at.group);
  };
  const std::optional<Place> bad =
      FindGroup(grouping, 0, [&](Place at) { return !legal[nibble_at(at)]; });
  if (!bad) return absl::OkStatus();
  if (masks) {
    return Error(reason::kInvalidCode, "meta marks ", std::popcount(nibble_at(*bad)),
                 " of the columns of ", bad->Text(), ", but a bitmask marks 2 of every 4");
  }
  return Error(reason::kInvalidCode, absl::StrFormat("meta has the code %X", nibble_at(*bad)),
               " for ", bad->Text(), ", but the codes of ", NameOf(packed.format), " are ",
               grouping.width == 2 ? "4 and E" : "4, 8, 9, C, D and E");
}

// Whether packing the elements of a checked array as plain would give its very bytes.
bool IsCanonical(const Array& array) {
  if (array.layout != GroupLayout::kPlain) return false;
  const Grouping grouping = GroupingOf(array);
  const int64_t groups = grouping.groups_per_row();
  const int inside = static_cast<int>(grouping.columns % grouping.width);
  const auto has_other_code = [&](unsigned code, unsigned non_zeros) {
    return code != CodeOfNonZeros(non_zeros, grouping.width);
  };
  // Past the last column there may be another spare nibble, or a -0.
  const auto has_other_end = [&](Place last) {
    if (groups % 2 == 1 && grouping.NibbleAt(array.meta.data(), last.row, groups) != kEmptyCode) {
      return true;
    }
    const unsigned code = grouping.NibbleAt(array.meta.data(), last.row, last.group);
    const int slots = grouping.width / 2;
    for (int slot = 0; inside != 0 && slot < slots; ++slot) {
      if (PositionOf(code, slot, grouping.width) < inside) continue;
      const Elements zero = array.values.Slice((last.row * groups + last.group) * slots + slot, 1);
      if (zero.data()[zero.bytes() - 1] != std::byte{0}) return true;
    }
    return false;
  };
  return !FindByNonZeros(array, 0, has_other_code) &&
         !FindGroup(grouping, std::max<int64_t>(groups - 1, 0), has_other_end);
}

absl::Status OverfullError(View dense, const Grouping& grouping, int64_t index) {
  const Place place = {index / grouping.groups_per_row(), index % grouping.groups_per_row()};
  const int64_t first = place.group * grouping.width;
  const int64_t end = std::min(first + grouping.width, grouping.columns);
  int non_zeros = 0;
  VisitValueType(dense.dtype, [&]<typename T>(T) {
    for (int64_t j = first; j < end; ++j) non_zeros += !IsZero(dense.At<T>(place.row, j));
  });
  return Error(reason::kOverfullGroup, place.Text(), " (columns ", first, " to ", end - 1, ") has ",
               non_zeros, " non-zeros, but ", grouping.width / 2, ":", grouping.width,
               " keeps only ", grouping.width / 2, "; compress it with pruning by position or ",
               "magnitude");
}

// `checked` has passed CheckOutline and CheckCodes.
absl::StatusOr<Grouped> Repack(const Array& checked, const Recoder& recoder) {
  Elements dense = checked.values;
  if (checked.layout != GroupLayout::kDense) {
    ASSIGN_OR_RETURN(dense, recoder.Unpack(checked));
  }
  Grouping plain = GroupingOf(checked);
  plain.layout = GroupLayout::kPlain;
  absl::StatusOr<Grouped> packed =
      ToGrouped({dense.data(), plain.dtype, Layout::RowMajor(plain.rows, plain.columns)}, plain,
                Pruning::kNone, recoder);
  if (!absl::IsInvalidArgument(packed.status())) return packed;
  return Prefixed("values: ", packed.status());
}

absl::Status CheckWhole(const Array& unchecked) {
  if (!IsGrouped(unchecked.format)) {
    return Error(reason::kInvalidField, "format is ", NameOf(unchecked.format),
                 ", but must be 2:4 or 1:2");
  }
  RETURN_IF_ERROR(CheckOutline(unchecked));
  return CheckCodes(unchecked);
}

Elements Owned(const Elements& part) { return part.borrowed() ? CopyOf(part) : part; }

template <typename T, int kWidth>
Array CsrOf(const Array& plain) {
  const Grouping grouping = GroupingOf(plain);
  const std::byte* meta = plain.meta.data();
  const int64_t per_row = grouping.values_per_row();
  const int inside = static_cast<int>(grouping.columns % kWidth);
  std::vector<int32_t> offsets(grouping.rows + 1);
  for (int64_t row = 0; row < grouping.rows; ++row) {
    const unsigned last = inside == 0 ? 0 : grouping.NibbleAt(meta, row, grouping.columns / kWidth);
    const int outside = inside == 0 ? 0 : std::popcount(MaskOfCode(last, kWidth) >> inside);
    offsets[row + 1] = static_cast<int32_t>(offsets[row] + per_row - outside);
  }
  // With every position inside, the values are those of CSR already.
  const bool shared = offsets.back() == plain.values.size();
  const Buffer columns = Buffer::Allocate(offsets.back() * SizeOf(DType::kI32));
  const Buffer values =
      shared ? plain.values.buffer() : Buffer::Allocate(offsets.back() * SizeOf(grouping.dtype));
  ParallelFor(grouping.rows, RowsPerTask(grouping), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      int32_t* line = columns.As<int32_t>().data() + offsets[row];
      ForEachKept<kWidth>(grouping, meta, row, [&](int64_t column, int64_t slot) {
        line[slot] = static_cast<int32_t>(column);
      });
      if (shared) continue;
      std::copy_n(plain.values.As<T>().data() + row * per_row, offsets[row + 1] - offsets[row],
                  values.As<T>().data() + offsets[row]);
    }
  });
  return CsrArray(grouping.rows, grouping.columns, Elements::Own(std::move(offsets)),
                  {DType::kI32, columns}, {grouping.dtype, values});
}

}  // namespace

absl::Status CheckCodes(const Array& outlined) {
  if (outlined.layout == GroupLayout::kDense) return absl::OkStatus();
  RETURN_IF_ERROR(CheckNibbles(outlined));
  const Grouping grouping = GroupingOf(outlined);
  const int64_t inside = grouping.columns % grouping.width;
  const std::optional<Place> bad =
      FindByNonZeros(outlined, grouping.columns / grouping.width,
                     [&](unsigned, unsigned non_zeros) { return non_zeros >> inside != 0; });
  if (!bad) return absl::OkStatus();
  return Error(reason::kIndexOutOfRange, "values has a non-zero for ", bad->Text(),
               " at a position past the last of the ", grouping.columns, " columns");
}

absl::StatusOr<CanonicalTwoFour> CanonicalTwoFour::From(const Array& unchecked,
                                                        const Recoder& recoder) {
  RETURN_IF_ERROR(CheckWhole(unchecked));
  if (IsCanonical(unchecked)) {
    return CanonicalTwoFour(
        GroupedArray(GroupingOf(unchecked), Owned(unchecked.values), Owned(unchecked.meta)));
  }
  ASSIGN_OR_RETURN(Grouped packed, Repack(unchecked, recoder));
  return CanonicalTwoFour(std::move(packed.array));
}

CanonicalCsr CanonicalTwoFour::ToCsr() const {
  return *CanonicalCsr::From(VisitGrouping(
      GroupingOf(array_),
      [&]<typename T, int kWidth>(T, GroupWidth<kWidth>) { return CsrOf<T, kWidth>(array_); }));
}

absl::StatusOr<Grouped> ToGrouped(View dense, const Grouping& grouping, Pruning pruning,
                                  const Recoder& recoder) {
  const bool in_place = grouping.layout == GroupLayout::kDense;
  Grouping packing = grouping;
  if (in_place) packing.layout = GroupLayout::kPlain;
  ASSIGN_OR_RETURN(const PackedParts parts, recoder.Pack(dense, packing, pruning));
  if (parts.first_overfull && pruning == Pruning::kNone) {
    return OverfullError(dense, grouping, *parts.first_overfull);
  }
  const Array packed = GroupedArray(packing, parts.values, parts.meta);
  if (!in_place) return Grouped{packed, parts.loss};
  ASSIGN_OR_RETURN(Elements elements, recoder.Unpack(packed));
  return Grouped{GroupedArray(grouping, std::move(elements), {}), parts.loss};
}

absl::StatusOr<Array> Expand(const Array& unchecked, const Recoder& recoder) {
  RETURN_IF_ERROR(CheckWhole(unchecked));
  Array dense = {.shape = unchecked.shape};
  if (unchecked.layout == GroupLayout::kDense) {
    RETURN_IF_ERROR(Repack(unchecked, recoder).status());
    dense.values = Owned(unchecked.values);
  } else {
    ASSIGN_OR_RETURN(dense.values, recoder.Unpack(unchecked));
  }
  return dense;
}

}  // namespace sparsewire
