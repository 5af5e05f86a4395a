#include "core/io/text_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/io/cells.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

constexpr int64_t kLinesPerBlock = 4096;
constexpr int64_t kBlocksPerThread = 8;

void AppendNumber(std::string& text, auto number, char after) {
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  text += after;
}

template <typename T>
void AppendValueLine(std::string& text, T value) {
  if constexpr (kIsComplex<T>) {
    AppendNumber(text, Cast<double>(value.real), ' ');
    AppendNumber(text, Cast<double>(value.imag), '\n');
  } else {
    AppendNumber(text, Cast<std::conditional_t<std::is_integral_v<T>, int64_t, double>>(value),
                 '\n');
  }
}

// Has `print(begin, end, text)` append ranges of lines on all cores, and gives them out in order.
absl::Status WriteLines(int64_t count,
                        absl::FunctionRef<void(int64_t, int64_t, std::string&)> print,
                        ByteSink sink) {
  std::vector<std::string> blocks(ThreadCount() * kBlocksPerThread);
  const int64_t round = std::ssize(blocks) * kLinesPerBlock;
  for (int64_t first = 0; first < count; first += round) {
    ParallelFor(std::min(round, count - first), kLinesPerBlock, [&](int64_t begin, int64_t end) {
      // Neighbouring strings share cache lines, so each one grows on its thread's stack.
      std::string text = std::move(blocks[begin / kLinesPerBlock]);
      print(first + begin, first + end, text);
      blocks[begin / kLinesPerBlock] = std::move(text);
    });
    for (std::string& block : blocks) {
      RETURN_IF_ERROR(sink(block));
      block.clear();
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteEntryLines(const CanonicalCsr& matrix, int first_index, char separator,
                             ByteSink sink, const NodeCells& nodes) {
  const auto append_node = [&](std::string& text, const std::vector<std::string>& cells,
                               int64_t at) {
    if (cells.empty()) return AppendNumber(text, at + first_index, separator);
    text += cells[at];
    text += separator;
  };
  const std::span<const int32_t> offsets = matrix.offsets();
  const std::span<const int32_t> columns = matrix.column_indices();
  return VisitValueType(matrix.dtype(), [&]<typename T>(T) {
    const std::span<const T> values = matrix.values().As<T>();
    const auto print = [&](int64_t begin, int64_t end, std::string& text) {
      int64_t row = std::ranges::upper_bound(offsets, begin) - offsets.begin() - 1;
      for (int64_t at = begin; at < end; ++at) {
        while (offsets[row + 1] <= at) ++row;
        append_node(text, nodes.rows, row);
        append_node(text, nodes.columns, columns[at]);
        AppendValueLine(text, values[at]);
      }
    };
    return WriteLines(matrix.entries(), print, sink);
  });
}

absl::Status WriteElementLines(View matrix, ByteSink sink) {
  return VisitDType(matrix.dtype, [&]<typename T>(T) {
    const auto print = [&](int64_t begin, int64_t end, std::string& text) {
      for (int64_t at = begin; at < end; ++at) {
        AppendValueLine(text, matrix.At<T>(at % matrix.rows(), at / matrix.rows()));
      }
    };
    return WriteLines(matrix.layout.size(), print, sink);
  });
}

absl::Status WriteRowLines(View matrix, char separator, ByteSink sink) {
  const int64_t columns = matrix.columns();
  return VisitDType(matrix.dtype, [&]<typename T>(T) {
    const auto print = [&](int64_t begin, int64_t end, std::string& text) {
      for (int64_t at = begin; at < end; ++at) {
        AppendValueLine(text, matrix.At<T>(at / columns, at % columns));
        text.pop_back();
        if (at == 0 && (text == "0" || (columns > 1 && !IsSpelledAsReal(text)))) text += ".0";
        text += (at + 1) % columns == 0 ? '\n' : separator;
      }
    };
    return WriteLines(matrix.layout.size(), print, sink);
  });
}

}  // namespace sparsewire
