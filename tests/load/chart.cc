#include "tests/load/chart.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/cli/typography.h"

namespace sparsewire::load {
namespace {

constexpr int kPanelWidth = 420;
constexpr int kHeight = 340;
constexpr double kLeft = 58;
constexpr double kRight = 384;
constexpr double kTop = 66;
constexpr double kBottom = 292;

// Each has a contrast of about 4 with both white and black.
constexpr const char* kGrey = "#768390";
constexpr const char* kBlue = "#2f81d8";
constexpr const char* kOrange = "#cc6a14";
constexpr const char* kGreen = "#2c9659";

std::string Label(double x, double y, const char* anchor, const std::string& text,
                  const char* style = "") {
  return absl::StrFormat("<text x='%.1f' y='%.1f' text-anchor='%s' %s>%s</text>\n", x, y, anchor,
                         style, absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}}));
}

std::string Rule(double x1, double y1, double x2, double y2, bool dashed = false) {
  return absl::StrFormat("<path d='M%.1f %.1fL%.1f %.1f' stroke='%s' %s/>\n", x1, y1, x2, y2, kGrey,
                         dashed ? "stroke-dasharray='5 4'" : "opacity='0.25'");
}

// Runs from its first tick to its last.
struct Scale {
  static Scale Linear(double most) {
    const double power = std::pow(10, std::floor(std::log10(std::max(most, 10.0))));
    const double step = power * (most < 1.2 * power ? 0.2
                                 : most < 3 * power ? 0.5
                                 : most < 6 * power ? 1
                                                    : 2);
    Scale scale = {{0, step}};
    while (scale.ticks.back() < most) scale.ticks.push_back(scale.ticks.back() + step);
    return scale;
  }

  static Scale Logarithmic(double least, double most) {
    Scale scale = {{std::pow(10, std::floor(std::log10(least)))}, true};
    while (scale.ticks.back() <= most) scale.ticks.push_back(scale.ticks.back() * 10);
    return scale;
  }

  double Share(double value) const {
    const double first = ticks.front();
    if (!logarithmic) return value / ticks.back();
    return std::log(std::max(value, first) / first) / std::log(ticks.back() / first);
  }

  std::vector<double> ticks;
  bool logarithmic = false;
};

std::string TickText(double tick) {
  return tick < 1 ? absl::StrFormat("%g", tick) : cli::CountText(std::llround(tick));
}

struct Panel {
  double X(double value) const { return std::lerp(kLeft, kRight, across.Share(value)); }
  double Y(double value) const { return std::lerp(kBottom, kTop, up.Share(value)); }

  std::string Frame(const std::string& heading, double capacity) const {
    std::string svg = Label(8, kTop - 18, "start", heading, "font-weight='bold'");
    for (const double tick : up.ticks) {
      svg += Rule(kLeft, Y(tick), kRight, Y(tick));
      svg += Label(kLeft - 7, Y(tick) + 4, "end", TickText(tick));
    }
    for (const double tick : across.ticks) {
      svg += Label(X(tick), kBottom + 18, "middle", TickText(tick));
    }
    return svg + Label((kLeft + kRight) / 2, kBottom + 38, "middle", "calls offered a second") +
           Rule(X(capacity), kTop, X(capacity), kBottom, true) +
           Label(X(capacity) + 5, kBottom - 7, "start", "capacity");
  }

  // Its name is the `place`-th from the right, above the panel.
  std::string Line(std::span<const Figures> runs, absl::FunctionRef<double(const Figures&)> value,
                   const char* colour, const std::string& name, int place) const {
    std::string points;
    std::string dots;
    for (const Figures& run : runs) {
      const double x = X(run.offered);
      const double y = Y(value(run));
      absl::StrAppendFormat(&points, "%.1f,%.1f ", x, y);
      absl::StrAppendFormat(&dots, "<circle cx='%.1f' cy='%.1f' r='3'/>", x, y);
    }
    return absl::StrFormat(
        "<g fill='%1$s'><polyline points='%2$s' fill='none' stroke='%1$s' stroke-width='2'/>\n"
        "%3$s\n%4$s</g>\n",
        colour, points, dots,
        Label(kRight - 40 * place, kTop - 18, "end", name, "font-weight='bold'"));
  }

  Scale across;
  Scale up;
};

double Milliseconds(const Figures& run, double percent) {
  return absl::ToDoubleMilliseconds(run.latencies.Percentile(percent));
}

std::string LatencyPanel(const Chart& chart, const Scale& across) {
  const double deadline = absl::ToDoubleMilliseconds(chart.deadline);
  double least = deadline;
  double most = deadline;
  for (const Figures& run : chart.runs) {
    if (run.latencies.count() > 0) least = std::min(least, Milliseconds(run, 50));
    most = std::max(most, Milliseconds(run, 99));
  }
  const Panel panel = {across, Scale::Logarithmic(least, most)};
  const auto p50 = [](const Figures& run) { return Milliseconds(run, 50); };
  const auto p99 = [](const Figures& run) { return Milliseconds(run, 99); };
  return panel.Frame("Latency of admitted calls, in ms", chart.capacity) +
         Rule(kLeft, panel.Y(deadline), kRight, panel.Y(deadline), true) +
         Label(kLeft + 4, panel.Y(deadline) - 6, "start", "deadline") +
         panel.Line(chart.runs, p50, kBlue, "p50", 1) +
         panel.Line(chart.runs, p99, kOrange, "p99", 0);
}

std::string GoodputPanel(const Chart& chart, const Scale& across) {
  double most = chart.capacity;
  for (const Figures& run : chart.runs) most = std::max(most, run.goodput);
  const Panel panel = {across, Scale::Linear(most)};
  const auto goodput = [](const Figures& run) { return run.goodput; };
  return panel.Frame("Right answers in time, a second", chart.capacity) +
         panel.Line(chart.runs, goodput, kGreen, "goodput", 0);
}

}  // namespace

std::string Chart::Svg() const {
  double most = capacity;
  for (const Figures& run : runs) most = std::max(most, run.offered);
  const Scale across = Scale::Linear(most);
  return absl::StrFormat(
      "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' "
      "fill='%3$s' font-family='Helvetica, Arial, sans-serif' font-size='13'>\n"
      "%4$s%5$s<g transform='translate(%6$d)'>\n%7$s</g>\n</svg>\n",
      2 * kPanelWidth, kHeight, kGrey,
      Label(8, 20, "start", title, "font-size='15' font-weight='bold'"),
      LatencyPanel(*this, across), kPanelWidth, GoodputPanel(*this, across));
}

}  // namespace sparsewire::load
