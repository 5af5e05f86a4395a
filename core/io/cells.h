// A line of a table, as spreadsheets and scripts save one.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

// As a separator, any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

// The cells of a line, without the blanks and double quotes around each. A comment that starts with
// " # " is dropped, and so are empty cells at the end.
class Cells {
 public:
  Cells() = default;
  // `line` must outlive the cells. With tabs as the separator, a line that has none parts at
  // blanks.
  Cells(absl::string_view line, char separator);

  int size() const { return static_cast<int>(cells_.size()); }

  // Counted from 0. Empty past the last cell.
  absl::string_view operator[](int column) const {
    return column < size() ? cells_[column] : absl::string_view();
  }

  // Of the cells that RealIn or RealWithCommaIn takes.
  int CountNumbers() const;

 private:
  absl::InlinedVector<absl::string_view, 8> cells_;
};

// Whether `line` has a cell, whatever its separator, and is not a comment after # or %.
bool HasCells(absl::string_view line);

// The number that is the whole of `cell`, spelled as Fields takes it.
std::optional<int64_t> IntegerIn(absl::string_view cell);
std::optional<double> RealIn(absl::string_view cell);

// The same with a decimal comma. "1,234" is not taken, since its comma may mark thousands.
std::optional<double> RealWithCommaIn(absl::string_view cell);

// Whether a number has more than a sign and digits, as 1.0 and 1e3 do.
bool IsSpelledAsReal(absl::string_view number);

}  // namespace sparsewire
