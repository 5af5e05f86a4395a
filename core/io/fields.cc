#include "core/io/fields.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error.h"

namespace sparsewire {
namespace {

// Up to here a double holds every whole number.
constexpr double kLargestExactInteger = 0x1p53;

}  // namespace

absl::string_view Fields::TakeWord() {
  const char* const end = std::find_if(at_, end_, IsSpace);
  const absl::string_view word(at_, end - at_);
  SkipSpaces(end);
  return word;
}

bool Fields::TakeUncommonInteger(int64_t& number) {
  Fields rest = *this;
  double real = 0;
  if (!rest.TakeReal(real) || real != std::trunc(real) || std::abs(real) > kLargestExactInteger) {
    return false;
  }
  number = static_cast<int64_t>(real);
  *this = rest;
  return true;
}

bool Fields::TakeUncommonReal(double& number) {
  Fields rest = *this;
  absl::string_view spelled = rest.TakeWord();
  if (!absl::StartsWith(spelled, "+-")) absl::ConsumePrefix(&spelled, "+");
  std::string word = absl::AsciiStrToLower(spelled);
  std::ranges::replace(word, 'd', 'e');

  const char* const word_end = word.data() + word.size();
  const auto [end, failure] = fast_float::from_chars(word.data(), word_end, number);
  const bool overflowed = std::isinf(number) && !absl::StrContains(word, "inf");
  if (failure != std::errc() || end != word_end || overflowed) return false;
  *this = rest;
  return true;
}

absl::Status Fields::Expected(absl::string_view wanted) const {
  return Error(reason::kInvalidFile, "expected ", wanted, ", but ",
               at_ == end_ ? "the line ends" : "found " + Quoted(Fields(*this).TakeWord()));
}

}  // namespace sparsewire
