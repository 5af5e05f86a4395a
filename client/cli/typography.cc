#include "client/cli/typography.h"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cwchar>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace sparsewire::cli {
namespace {

// Three figures, in the first unit that they suffice for. Each unit is `step` of the one before.
std::string InFittingUnit(double amount, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; amount >= 999.5 && unit + 1 != units.end(); ++unit) amount /= step;
  const int decimals = unit == units.begin() || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return absl::StrFormat("%.*f %s", decimals, amount, *unit);
}

// The bytes of the control character that `text` starts with, or 0. Beside ASCII's, a terminal
// obeys U+0080 to U+009F, and those that break a line or reorder it.
size_t ControlLength(absl::string_view text) {
  if (absl::ascii_iscntrl(text[0])) return 1;
  const auto starts_between = [text](absl::string_view first, absl::string_view last) {
    const absl::string_view start = text.substr(0, first.size());
    return start >= first && start <= last;
  };
  if (starts_between("\xc2\x80", "\xc2\x9f")) return 2;
  // NOLINTBEGIN(misc-misleading-bidirectional): these are the characters to escape.
  const bool reorders = starts_between("\xe2\x80\xa8", "\xe2\x80\xae") ||
                        starts_between("\xe2\x81\xa6", "\xe2\x81\xa9");
  // NOLINTEND(misc-misleading-bidirectional)
  return reorders ? 3 : 0;
}

// The columns that a terminal gives to UTF-8 text, whatever the locale of this process is.
size_t WidthOf(const std::string& text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (utf8 == nullptr || std::ranges::all_of(text, absl::ascii_isascii)) return text.size();
  const locale_t before = uselocale(utf8);
  std::wstring wide(text.size(), L'\0');
  const bool decoded = std::mbstowcs(wide.data(), text.c_str(), wide.size()) <= wide.size();
  const int width = decoded ? wcswidth(wide.c_str(), wide.size()) : -1;
  uselocale(before);
  return width < 0 ? text.size() : width;
}

}  // namespace

std::string CountText(int64_t count) {
  std::string text = absl::StrCat(count);
  const int64_t sign = count < 0 ? 1 : 0;
  for (int64_t at = std::ssize(text) - 3; at > sign; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

std::string Counted(int64_t count, absl::string_view one, absl::string_view many) {
  return absl::StrCat(CountText(count), " ", count == 1 ? one : many);
}

std::string BytesText(int64_t bytes) {
  return InFittingUnit(static_cast<double>(bytes), 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string DurationText(absl::Duration duration) {
  return InFittingUnit(absl::ToDoubleNanoseconds(duration), 1000, {"ns", "us", "ms", "s"});
}

std::string PercentText(double part, double whole) {
  return absl::StrFormat("%.3g%%", whole == 0 ? 0 : 100 * part / whole);
}

std::optional<absl::Duration> ParseDuration(absl::string_view text) {
  absl::Duration duration;
  double seconds = 0;
  if (absl::SimpleAtod(text, &seconds) && std::isfinite(seconds)) {
    duration = absl::Seconds(seconds);
  } else if (!absl::ParseDuration(text, &duration)) {
    return std::nullopt;
  }
  if (duration <= absl::ZeroDuration() || duration == absl::InfiniteDuration()) return std::nullopt;
  return duration;
}

std::optional<std::complex<double>> ParseComplex(absl::string_view text) {
  double real = 0;
  double imag = 0;
  if (absl::SimpleAtod(text, &real)) return real;
  if (!absl::ConsumeSuffix(&text, "i") && !absl::ConsumeSuffix(&text, "j")) return std::nullopt;
  if (absl::SimpleAtod(text, &imag)) return std::complex<double>(0, imag);
  // An exponent has a sign too, so each sign is tried as the start of the imaginary part.
  for (size_t at = 1; at < text.size(); ++at) {
    if ((text[at] == '+' || text[at] == '-') && absl::SimpleAtod(text.substr(0, at), &real) &&
        absl::SimpleAtod(text.substr(at), &imag)) {
      return std::complex(real, imag);
    }
  }
  return std::nullopt;
}

std::string Repeated(absl::string_view text, int64_t times) {
  std::string run;
  for (int64_t done = 0; done < times; ++done) absl::StrAppend(&run, text);
  return run;
}

std::string OneLine(absl::string_view text) {
  std::string line;
  size_t to_escape = 0;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (to_escape == 0) to_escape = ControlLength(text);
    if (to_escape == 0) {
      line += text[0];
    } else {
      absl::StrAppendFormat(&line, "\\x%02x", static_cast<unsigned char>(text[0]));
      --to_escape;
    }
  }
  return line;
}

std::string TableText(const Table& rows, absl::string_view alignment, absl::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], WidthOf(OneLine(row[at])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t at = 0; at < row.size(); ++at) {
      const std::string cell = OneLine(row[at]);
      const std::string padding(widths[at] - WidthOf(cell), ' ');
      absl::StrAppend(&line, alignment[at] == 'l' ? cell + padding : padding + cell, "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace sparsewire::cli
