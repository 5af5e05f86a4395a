// Numbers and tables, set for a person to read.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace sparsewire::cli {

// "1,234,567".
std::string CountText(int64_t count);

// "1 entry" or "1,200 entries".
std::string Counted(int64_t count, absl::string_view one, absl::string_view many);

// "512 B" or "1.50 MiB".
std::string BytesText(int64_t bytes);

// "850 us" or "1.25 s".
std::string DurationText(absl::Duration duration);

// "12.5%" or "0.0031%". Nothing out of nothing is 0%.
std::string PercentText(double part, double whole);

// Reads a positive, finite duration such as "10s", "1m30s" or "500ms". A bare number is seconds.
std::optional<absl::Duration> ParseDuration(absl::string_view text);

// Reads a real or complex number such as "-1.5", "2i" or "1-2i". "j" may stand for "i".
std::optional<std::complex<double>> ParseComplex(absl::string_view text);

std::string Repeated(absl::string_view text, int64_t times);

// Text with its control characters escaped, so that it is one line and cannot drive a terminal.
std::string OneLine(absl::string_view text);

using Table = std::vector<std::vector<std::string>>;

// One line for each row, whose cells go through OneLine. `alignment` has an 'l' or an 'r' for each
// column.
std::string TableText(const Table& rows, absl::string_view alignment,
                      absl::string_view indent = "");

}  // namespace sparsewire::cli
