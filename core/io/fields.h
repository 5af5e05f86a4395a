#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace sparsewire {

// The words of one line of text, taken from left to right. Spaces and tabs part them, and a word
// that starts with % begins a comment. Numbers are read the same way in every locale.
class Fields {
 public:
  explicit Fields(absl::string_view line) : at_(line.data()), end_(at_ + line.size()) {
    SkipSpaces(at_);
  }

  // Whether only a comment, or nothing, is left.
  bool empty() const { return at_ == end_ || *at_ == '%'; }

  bool at_end() const { return at_ == end_; }

  // The next word, even of a comment. Empty at the end of the line.
  absl::string_view TakeWord();

  // Each takes the next word if all of it is such a number, and otherwise takes nothing.
  // A whole number may be spelled as a real, such as 3.0e+00, the way numeric programs save them.
  bool TakeInteger(int64_t& number);
  // Also reads inf, nan and Fortran's 1.5D+03. A finite number beyond a double's range is not
  // taken.
  bool TakeReal(double& number);

  // The error for a line whose next word is not `wanted`, such as "a row index".
  absl::Status Expected(absl::string_view wanted) const;

 private:
  // A carriage return counts, which is all it takes to read CRLF.
  static bool IsSpace(char c) { return c == ' ' || c == '\t' || c == '\r'; }

  bool EndsWord(const char* at) const { return at == end_ || IsSpace(*at); }

  void SkipSpaces(const char* from) {
    while (from != end_ && IsSpace(*from)) ++from;
    at_ = from;
  }

  // The slow paths, which are kept out of line.
  bool TakeUncommonInteger(int64_t& number);
  bool TakeUncommonReal(double& number);

  const char* at_;
  const char* end_;
};

inline bool Fields::TakeInteger(int64_t& number) {
  constexpr int kDigitsThatAlwaysFit = 18;
  const char* end = at_;
  uint64_t sum = 0;
  for (; end != end_ && *end >= '0' && *end <= '9'; ++end) sum = 10 * sum + (*end - '0');
  if (end == at_ || end - at_ > kDigitsThatAlwaysFit || !EndsWord(end)) {
    return TakeUncommonInteger(number);
  }
  number = static_cast<int64_t>(sum);
  SkipSpaces(end);
  return true;
}

inline bool Fields::TakeReal(double& number) {
  // No processor can predict the signs in a matrix, so they are taken without a branch.
  const bool negative = at_ != end_ && *at_ == '-';
  double magnitude = 0;
  const auto [end, failure] = fast_float::from_chars(at_ + negative, end_, magnitude);
  if (failure != std::errc() || !EndsWord(end) || std::signbit(magnitude) ||
      std::isinf(magnitude)) {
    return TakeUncommonReal(number);
  }
  number = std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | uint64_t{negative} << 63);
  SkipSpaces(end);
  return true;
}

}  // namespace sparsewire
