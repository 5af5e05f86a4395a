#include "client/cli/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/str_format.h"
#include "client/cli/typography.h"

namespace sparsewire::cli {

std::string ProgressText(absl::string_view title, int64_t done, int64_t total) {
  constexpr int64_t kWidth = 25;
  const int64_t percent = total > 0 ? 100 * std::clamp<int64_t>(done, 0, total) / total : 100;
  const int64_t full = percent * kWidth / 100;
  return absl::StrFormat("%s [%s%s] %3d%% of %s", title, Repeated("█", full),
                         Repeated("░", kWidth - full), percent, BytesText(total));
}

ProgressBar::~ProgressBar() {
  if (!shown_.empty()) std::fputs("\r\x1b[K", stderr);
}

std::function<void(int64_t, int64_t)> ProgressBar::callback() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [this](int64_t done, int64_t total) {
    std::string line = ProgressText(title_, done, total);
    if (line == shown_) return;
    shown_ = std::move(line);
    std::fprintf(stderr, "\r%s", shown_.c_str());
  };
}

}  // namespace sparsewire::cli
