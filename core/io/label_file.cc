#include "core/io/label_file.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/error.h"
#include "core/io/gzip.h"
#include "core/io/node_names.h"
#include "core/io/text_reader.h"

namespace sparsewire {
namespace {

bool IsQuoted(absl::string_view line) {
  return line.size() >= 2 && line.front() == '"' && line.back() == '"';
}

std::string Unquoted(absl::string_view line) {
  if (!IsQuoted(line)) return std::string(line);
  return Undoubled(line.substr(1, line.size() - 2));
}

absl::StatusOr<std::vector<std::string>> ReadNames(InputFile& file) {
  TextReader text(file);
  std::vector<std::string> names;
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<absl::string_view> line, text.NextLine());
    if (!line) return names;
    const absl::string_view name = absl::StripAsciiWhitespace(*line);
    if (name.empty()) continue;
    RETURN_IF_ERROR(text.AtLine(CheckEncoding(name)));
    names.push_back(Unquoted(name));
  }
}

Labels LabelsOf(const std::vector<std::string>& names) {
  std::vector<int64_t> integers;
  for (const std::string& name : names) {
    const std::optional<int64_t> integer = IntegerLabelIn(name);
    if (!integer) return Labels::OfTexts(names);
    integers.push_back(*integer);
  }
  return Labels::OfIntegers(std::move(integers));
}

absl::StatusOr<std::string> LinesOf(const Labels& labels) {
  std::string lines;
  for (int64_t at = 0; at < labels.size(); ++at) {
    const std::string name = labels.ToString(at);
    if (name.find_first_of("\r\n") != std::string::npos) {
      return Error(reason::kInvalidField, "the label ", Quoted(name), " is not one line");
    }
    if (name.empty() || IsQuoted(name) || absl::StripAsciiWhitespace(name) != name) {
      absl::StrAppend(&lines, InQuotes(name), "\n");
    } else {
      absl::StrAppend(&lines, name, "\n");
    }
  }
  return lines;
}

}  // namespace

absl::StatusOr<Labels> ReadLabels(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   Prefixed(Quoted(path.native()) + ": ", ReadNames(file)));
  return LabelsOf(names);
}

absl::Status WriteLabels(const std::filesystem::path& path, const Labels& labels) {
  ASSIGN_OR_RETURN(const std::string lines,
                   Prefixed(Quoted(path.native()) + ": ", LinesOf(labels)));
  return WriteFileOrGzip(path, [&](ByteSink sink) { return sink(lines); });
}

}  // namespace sparsewire
