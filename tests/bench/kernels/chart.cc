#include "tests/bench/kernels/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/bench/kernels/text.h"

namespace sparsewire::bench {
namespace {

constexpr int kWidth = 820;
constexpr int kPlotLeft = 190;
constexpr int kPlotRight = 750;
constexpr int kPlotTop = 66;
constexpr int kRowHeight = 17;
constexpr int kGapBetweenWorks = 11;

// Each has a contrast of about 4 with both white and black.
constexpr const char* kInk = "#768390";
constexpr std::array kSetColours = {"#2f81d8", "#cc6a14", "#2c9659"};

std::string Escaped(const std::string& text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

std::string Text(double x, double y, absl::string_view attributes, const std::string& text) {
  return absl::StrFormat("<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, attributes, Escaped(text));
}

// Speed-ups on a logarithmic scale, between the powers of two that take in 1x and every case.
class Axis {
 public:
  explicit Axis(const Results& results) {
    for (const Measurement& each : results.measurements) {
      const double power = std::log2(each.speedup().value_or(1));
      lowest_ = std::min(lowest_, static_cast<int>(std::floor(power)));
      highest_ = std::max(highest_, static_cast<int>(std::ceil(power)));
    }
  }

  double X(double speedup) const {
    return std::lerp(kPlotLeft, kPlotRight, (std::log2(speedup) - lowest_) / (highest_ - lowest_));
  }

  std::string Grid(int bottom) const {
    std::string svg;
    for (int power = lowest_; power <= highest_; ++power) {
      const double speedup = std::exp2(power);
      absl::StrAppendFormat(&svg, "<path d='M%.1f %dV%d' stroke='%s' opacity='%g'/>\n", X(speedup),
                            kPlotTop - 5, bottom, kInk, power == 0 ? 1 : 0.25);
      svg += Text(X(speedup), bottom + 16, "text-anchor='middle'", absl::StrCat(speedup, "x"));
    }
    return svg;
  }

 private:
  int lowest_ = 0;
  int highest_ = 1;
};

std::string Row(const Summary& summary, const Axis& axis, int top) {
  const double middle = top + kRowHeight / 2.0;
  const double mean = summary.geometric_mean();
  std::string svg = absl::StrFormat(
      "<path d='M%1$.1f %3$.1fH%2$.1f' stroke='currentColor' stroke-width='13' opacity='0.3'/>\n"
      "<path d='M%2$.1f %3$.1fm0 -6.5v13' stroke='currentColor' stroke-width='2'/>\n",
      axis.X(1), axis.X(mean), middle);
  for (const Measurement* each : summary.cases) {
    absl::StrAppendFormat(&svg,
                          "<circle cx='%.1f' cy='%.1f' r='2.3' opacity='0.7'><title>%s, N = %d: "
                          "%.2fx</title></circle>\n",
                          axis.X(*each->speedup()), middle, Escaped(each->matrix), each->width,
                          *each->speedup());
  }
  return svg + Text(kWidth - 8, middle + 4.5, "text-anchor='end' font-weight='bold'",
                    absl::StrFormat("%.2fx", mean));
}

std::string InColour(size_t set, const std::string& svg) {
  return absl::StrFormat("<g color='%s' fill='currentColor'>\n%s</g>\n",
                         kSetColours[set % kSetColours.size()], svg);
}

std::string Legend(const Results& results, std::span<const std::string> sets) {
  std::string svg = Text(8, 20, "font-size='15' font-weight='bold'", results.title());
  svg += Text(kWidth - 8, 44, "text-anchor='end'", "dots are cases, bars their geometric means");
  for (size_t set = 0; set < sets.size(); ++set) {
    const auto x = static_cast<double>(8 + 110 * set);
    svg += InColour(set, absl::StrFormat("<circle cx='%g' cy='40' r='4'/>", x + 4) +
                             Text(x + 14, 44, "font-weight='bold'", sets[set]));
  }
  return svg;
}

}  // namespace

std::string Chart(const Results& results) {
  const std::vector<Summary> summaries = Summarize(results.measurements);
  const std::vector<std::string> sets = Distinct(summaries, &Summary::set);
  const Axis axis(results);
  std::string rows;
  int top = kPlotTop;
  for (const std::string& label : Distinct(summaries, &Summary::label)) {
    const int first = top;
    for (const Summary& summary : summaries) {
      if (summary.label() != label) continue;
      rows +=
          InColour(std::ranges::find(sets, summary.set) - sets.begin(), Row(summary, axis, top));
      top += kRowHeight;
    }
    rows += Text(8, (first + top) / 2.0 + 4.5, "", label);
    top += kGapBetweenWorks;
  }
  const int bottom = top - kGapBetweenWorks / 2;
  return absl::StrFormat(
      "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' "
      "font-family='Helvetica, Arial, sans-serif' font-size='13' fill='%3$s'>\n%4$s</svg>\n",
      kWidth, bottom + 24, kInk, Legend(results, sets) + axis.Grid(bottom) + rows);
}

}  // namespace sparsewire::bench
