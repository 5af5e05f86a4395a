#include "client/cli/typography.h"

#include <algorithm>
#include <cmath>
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

}  // namespace

std::string CountText(int64_t count) {
  std::string text = absl::StrCat(count);
  const int64_t sign = count < 0 ? 1 : 0;
  for (int64_t at = std::ssize(text) - 3; at > sign; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

std::string BytesText(int64_t bytes) {
  return InFittingUnit(static_cast<double>(bytes), 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string DurationText(absl::Duration duration) {
  return InFittingUnit(absl::ToDoubleMicroseconds(duration), 1000, {"us", "ms", "s"});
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
  for (const char c : text) {
    line += absl::ascii_iscntrl(c) ? absl::StrFormat("\\x%02x", c) : std::string(1, c);
  }
  return line;
}

std::string TableText(const Table& rows, absl::string_view alignment, absl::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t at = 0; at < row.size(); ++at) {
      // A negative width pads on the right.
      const int width = static_cast<int>(widths[at]) * (alignment[at] == 'l' ? -1 : 1);
      absl::StrAppendFormat(&line, "%*s  ", width, row[at]);
    }
    absl::StrAppend(&text, OneLine(absl::StripTrailingAsciiWhitespace(line)), "\n");
  }
  return text;
}

}  // namespace sparsewire::cli
