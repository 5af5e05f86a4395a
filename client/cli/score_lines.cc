#include "client/cli/score_lines.h"

#include <array>
#include <charconv>

#include "absl/strings/str_replace.h"
#include "client/cli/transfers.h"
#include "core/io/gzip.h"
#include "core/sizes.h"

namespace sparsewire::cli {
namespace {

constexpr size_t kBytesAtOnce = 64 * kKiB;

// Quoted as in CSV, where the reader of an edge list would need it.
std::string CellOf(const std::optional<Labels>& labels, int64_t at) {
  if (!labels) return absl::StrCat(at);
  std::string cell = labels->ToString(at);
  if (!cell.empty() && cell.find_first_of(",;|\"#%{ \t\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

// The shortest text that reads back exactly.
std::string ScoreAt(const Elements& scores, int64_t at) {
  std::array<char, 32> text;
  char* end = text.data() + text.size();
  end = scores.dtype() == DType::kF32
            ? std::to_chars(text.data(), end, scores.As<float>()[at]).ptr
            : std::to_chars(text.data(), end, scores.As<double>()[at]).ptr;
  return {text.data(), end};
}

}  // namespace

absl::Status WriteScoreLines(const std::string& path, const PageRankResult& result,
                             const std::optional<Labels>& set_labels) {
  const std::string gap = HasExtension(path, ".csv")   ? ","
                          : HasExtension(path, ".tsv") ? "\t"
                                                       : " ";
  const Array& scores = result.scores;
  const bool has_sets = scores.shape.size() == 2;
  const int64_t nodes = scores.shape.back();
  return WriteFileOrGzip(path, [&](ByteSink sink) {
    std::string lines = absl::StrCat(has_sets ? "set" + gap : "", "node", gap, "score\n");
    for (int64_t at = 0; at < scores.values.size(); ++at) {
      if (has_sets) absl::StrAppend(&lines, CellOf(set_labels, at / nodes), gap);
      absl::StrAppend(&lines, CellOf(result.labels, at % nodes), gap, ScoreAt(scores.values, at),
                      "\n");
      if (lines.size() < kBytesAtOnce) continue;
      RETURN_IF_ERROR(sink(lines));
      lines.clear();
    }
    return sink(lines);
  });
}

}  // namespace sparsewire::cli
