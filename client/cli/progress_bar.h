#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/strings/string_view.h"

namespace sparsewire::cli {

// Such as "Reading [█████░░░░░] 50% of 1.50 MiB". It has one width for one title and total.
std::string ProgressText(absl::string_view title, int64_t done, int64_t total);

// A line on standard error that follows a job of bytes, and is wiped with this object. Unless
// standard error is a terminal, nothing is written.
class ProgressBar {
 public:
  explicit ProgressBar(absl::string_view title) : title_(title) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // To be called on one thread at a time, while the bar lives. Empty if nothing is to be shown.
  std::function<void(int64_t done, int64_t total)> callback();

 private:
  std::string title_;
  std::string shown_;
};

}  // namespace sparsewire::cli
