#include "core/io/matrix_market_header.h"

#include <initializer_list>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/error.h"
#include "core/io/fields.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

using Header = MatrixMarketHeader;

// The one of `keywords` that the next word spells, in any letter case.
absl::StatusOr<absl::string_view> TakeKeyword(Fields& banner, absl::string_view role,
                                              std::initializer_list<absl::string_view> keywords) {
  const Fields before = banner;
  const absl::string_view word = banner.TakeWord();
  for (absl::string_view keyword : keywords) {
    if (absl::EqualsIgnoreCase(word, keyword)) return keyword;
  }
  return before.Expected(absl::StrCat(role, " (", absl::StrJoin(keywords, ", "), ")"));
}

absl::Status TakeSignature(Fields& banner) {
  const Fields before = banner;
  const absl::string_view word = banner.TakeWord();
  if (absl::EqualsIgnoreCase(word, "%%MatrixMarket") ||
      absl::EqualsIgnoreCase(word, "%MatrixMarket")) {
    return absl::OkStatus();
  }
  return before.Expected("the banner %%MatrixMarket");
}

absl::Status ParseBanner(Fields banner, Header& header) {
  RETURN_IF_ERROR(TakeSignature(banner));
  ASSIGN_OR_RETURN(const auto object, TakeKeyword(banner, "an object", {"matrix", "vector"}));
  ASSIGN_OR_RETURN(const auto format, TakeKeyword(banner, "a format", {"coordinate", "array"}));
  ASSIGN_OR_RETURN(const auto field, TakeKeyword(banner, "a field",
                                                 {"real", "double", "integer", "unsigned-integer",
                                                  "pattern", "complex"}));
  ASSIGN_OR_RETURN(
      const auto symmetry,
      TakeKeyword(banner, "a symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (!banner.empty()) return banner.Expected("the end of the banner");

  header.vector = object == "vector";
  header.coordinate = format == "coordinate";
  header.pattern = field == "pattern";
  header.complex = field == "complex";
  if (symmetry != "general") header.symmetry = Symmetry::kSymmetric;
  if (symmetry == "skew-symmetric") header.symmetry = Symmetry::kSkew;
  if (symmetry == "hermitian" && header.complex) header.symmetry = Symmetry::kHermitian;

  if (header.pattern && !header.coordinate) {
    return Error(reason::kInvalidFile, "an array cannot have the pattern field");
  }
  if (header.vector && header.symmetry != Symmetry::kGeneral) {
    return Error(reason::kInvalidFile, "a vector cannot be ", symmetry);
  }
  return absl::OkStatus();
}

absl::Status TakeCount(Fields& sizes, absl::string_view role, int64_t& count) {
  const Fields before = sizes;
  if (sizes.TakeInteger(count) && count >= 0 && count <= kMaxExtent) return absl::OkStatus();
  return before.Expected(absl::StrCat(role, " from 0 to ", kMaxExtent));
}

absl::Status ParseSizes(Fields sizes, Header& header) {
  RETURN_IF_ERROR(TakeCount(sizes, "a row count", header.rows));
  if (!header.vector) RETURN_IF_ERROR(TakeCount(sizes, "a column count", header.columns));
  if (header.coordinate) {
    RETURN_IF_ERROR(TakeCount(sizes, "an entry count", header.entries));
  } else {
    header.entries = StoredElements({header.rows, header.columns}, header.symmetry);
  }
  if (!sizes.empty()) return sizes.Expected("the end of the size line");
  if (header.symmetry != Symmetry::kGeneral && header.rows != header.columns) {
    return Error(reason::kInvalidFile, "a matrix with a symmetry is square, but this one is ",
                 header.rows, " x ", header.columns);
  }
  return absl::OkStatus();
}

absl::Status CheckRoom(const Header& header, int64_t most_bytes) {
  const int indices = header.coordinate ? (header.vector ? 1 : 2) : 0;
  const int numbers = indices + (header.pattern ? 0 : header.complex ? 2 : 1);
  // A number takes at least a digit and a separator.
  if (SaturatingProduct(header.entries, numbers, 2) <= most_bytes) return absl::OkStatus();
  return Error(reason::kInvalidFile, header.entries,
               " entries are declared, but the file is too short to hold them");
}

// The first of the remaining lines that `is_wanted`.
absl::StatusOr<Fields> FindLine(TextReader& text, absl::string_view role,
                                bool (*is_wanted)(Fields)) {
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<absl::string_view> line, text.NextLine());
    if (!line) return text.AtLine(Error(reason::kInvalidFile, "the file ends before its ", role));
    if (is_wanted(Fields(*line))) return Fields(*line);
  }
}

}  // namespace

absl::StatusOr<Header> ReadMatrixMarketHeader(TextReader& text, int64_t most_bytes) {
  Header header;
  ASSIGN_OR_RETURN(const Fields banner,
                   FindLine(text, "banner", [](Fields line) { return !line.TakeWord().empty(); }));
  RETURN_IF_ERROR(text.AtLine(ParseBanner(banner, header)));
  ASSIGN_OR_RETURN(const Fields sizes,
                   FindLine(text, "size line", [](Fields line) { return !line.empty(); }));
  RETURN_IF_ERROR(text.AtLine(ParseSizes(sizes, header)));
  RETURN_IF_ERROR(text.AtLine(CheckRoom(header, most_bytes)));
  return header;
}

}  // namespace sparsewire
