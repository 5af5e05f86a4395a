#include "core/io/npy_header.h"

#include <charconv>
#include <optional>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";
constexpr int64_t kVersionBytes = 2;
constexpr int64_t kDataAlignment = 64;

// Only structured dtypes, which are refused anyway, need more than a few hundred bytes.
constexpr int64_t kLongestHeader = kMiB;

// The part of Python's syntax for literals that a header uses. Each Take skips spaces first.
class PythonLiteral {
 public:
  explicit PythonLiteral(absl::string_view text) : rest_(text) {}

  bool at_end() const { return absl::StripLeadingAsciiWhitespace(rest_).empty(); }

  bool Take(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  bool TakeString(std::string& text) {
    const char quote = Take("'") ? '\'' : Take("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == absl::string_view::npos) return false;
    text = std::string(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return true;
  }

  bool TakeBool(bool& truth) {
    truth = Take("True");
    return truth || Take("False");
  }

  bool TakeCount(int64_t& count) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    const auto [end, failure] = std::from_chars(rest_.begin(), rest_.end(), count);
    rest_.remove_prefix(end - rest_.begin());
    Take("L");  // Python 2 marks its long integers.
    return failure == std::errc() && count >= 0;
  }

  // Items between brackets, with a comma after each one but perhaps the last.
  bool TakeSequence(absl::string_view open, absl::string_view close,
                    absl::FunctionRef<bool()> take_item) {
    if (!Take(open)) return false;
    while (!Take(close)) {
      if (!take_item()) return false;
      if (!Take(",")) return Take(close);
    }
    return true;
  }

 private:
  absl::string_view rest_;
};

absl::StatusOr<NpyHeader> ParseDictionary(absl::string_view text) {
  NpyHeader header;
  PythonLiteral literal(text);
  std::set<std::string> keys;
  bool structured = false;
  const auto take_extent = [&] { return literal.TakeCount(header.shape.emplace_back()); };
  const auto take_item = [&] {
    std::string key;
    if (!literal.TakeString(key) || !literal.Take(":") || !keys.insert(key).second) return false;
    if (key == "shape") return literal.TakeSequence("(", ")", take_extent);
    if (key == "fortran_order") return literal.TakeBool(header.fortran_order);
    structured = key == "descr" && literal.Take("[");
    return key == "descr" && !structured && literal.TakeString(header.descr);
  };
  if (literal.TakeSequence("{", "}", take_item) && literal.at_end() && keys.size() == 3) {
    return header;
  }
  if (structured) return Error(reason::kInvalidFile, "the array holds records, not numbers");
  return Error(reason::kInvalidFile, "the header must give descr, fortran_order and shape, but is ",
               Quoted(absl::StripAsciiWhitespace(text)));
}

absl::StatusOr<std::string> ReadPart(ByteSource& source, int64_t size) {
  std::string part(size, '\0');
  ASSIGN_OR_RETURN(const int64_t count, source.Read(part));
  if (count < size) return Error(reason::kInvalidFile, "the file ends inside its .npy header");
  return part;
}

}  // namespace

absl::StatusOr<NpyHeader> ReadNpyHeader(ByteSource& source) {
  ASSIGN_OR_RETURN(const std::string magic, ReadPart(source, kMagic.size()));
  if (magic != kMagic) return Error(reason::kInvalidFile, "the file does not start as a .npy does");
  ASSIGN_OR_RETURN(const std::string version, ReadPart(source, kVersionBytes));
  const int major = static_cast<uint8_t>(version[0]);
  const int minor = static_cast<uint8_t>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    return Error(reason::kInvalidFile, ".npy version ", major, ".", minor, " is not supported");
  }

  ASSIGN_OR_RETURN(const std::string length_bytes, ReadPart(source, major == 1 ? 2 : 4));
  uint32_t length = 0;
  length_bytes.copy(reinterpret_cast<char*>(&length), sizeof length);
  if (length > kLongestHeader) {
    return Error(reason::kInvalidFile, "the header claims ", length, " bytes, but can have only ",
                 kLongestHeader);
  }
  ASSIGN_OR_RETURN(const std::string dictionary, ReadPart(source, length));
  return ParseDictionary(dictionary);
}

std::string SerializeNpyHeader(const NpyHeader& header) {
  std::string dictionary =
      absl::StrCat("{'descr': '", header.descr,
                   "', 'fortran_order': ", header.fortran_order ? "True" : "False", ", 'shape': (",
                   absl::StrJoin(header.shape, ", "), header.shape.size() == 1 ? "," : "", "), }");
  constexpr int64_t kPreamble = kMagic.size() + kVersionBytes + sizeof(uint16_t);
  const int64_t length =
      RoundUp(kPreamble + std::ssize(dictionary) + 1, kDataAlignment) - kPreamble;
  dictionary.resize(length - 1, ' ');
  const std::string version_and_length = {1, 0, static_cast<char>(length),
                                          static_cast<char>(length >> 8)};
  return absl::StrCat(kMagic, version_and_length, dictionary, "\n");
}

}  // namespace sparsewire
