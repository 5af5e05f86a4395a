#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/io/matrix_market.h"
#include "core/parallel.h"

namespace sparsewire {
namespace {

constexpr int64_t kLinesPerBlock = 4096;
constexpr int64_t kBlocksPerThread = 8;

const char* FieldOf(DType dtype) { return IsComplex(dtype) ? "complex" : "real"; }

void AppendReal(std::string& text, double value) {
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

template <typename T>
void AppendValueLine(std::string& text, T value) {
  AppendReal(text, Cast<double>(value));
  if constexpr (kIsComplex<T>) AppendReal(text += ' ', value.imag);
  text += '\n';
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

absl::Status WriteMatrixMarket(const CanonicalCsr& matrix, ByteSink sink) {
  RETURN_IF_ERROR(
      sink(absl::StrCat("%%MatrixMarket matrix coordinate ", FieldOf(matrix.dtype()), " general\n",
                        matrix.rows(), " ", matrix.columns(), " ", matrix.entries(), "\n")));
  const std::span<const int32_t> offsets = matrix.offsets();
  const std::span<const int32_t> columns = matrix.column_indices();
  return VisitValueType(matrix.dtype(), [&]<typename T>(T) {
    const std::span<const T> values = matrix.values().As<T>();
    const auto print = [&](int64_t begin, int64_t end, std::string& text) {
      int64_t row = std::ranges::upper_bound(offsets, begin) - offsets.begin() - 1;
      for (int64_t at = begin; at < end; ++at) {
        while (offsets[row + 1] <= at) ++row;
        absl::StrAppend(&text, row + 1, " ", columns[at] + 1, " ");
        AppendValueLine(text, values[at]);
      }
    };
    return WriteLines(matrix.entries(), print, sink);
  });
}

absl::Status WriteMatrixMarket(const Dense& matrix, ByteSink sink) {
  const View view = matrix.view();
  RETURN_IF_ERROR(sink(absl::StrCat("%%MatrixMarket matrix array ", FieldOf(view.dtype),
                                    " general\n", view.rows(), " ", view.columns(), "\n")));
  return VisitValueType(view.dtype, [&]<typename T>(T) {
    const auto print = [&](int64_t begin, int64_t end, std::string& text) {
      for (int64_t at = begin; at < end; ++at) {
        AppendValueLine(text, view.At<T>(at % view.rows(), at / view.rows()));
      }
    };
    return WriteLines(view.layout.size(), print, sink);
  });
}

}  // namespace sparsewire
