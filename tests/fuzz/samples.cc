#include "tests/fuzz/samples.h"

#include "core/compress.h"
#include "core/convert.h"
#include "tests/support/matrices.h"

namespace sparsewire {
namespace {

void AddEachFormat(const Canonical& source, Conversion conversion, std::vector<Array>& samples) {
  for (const Format format : kFormats) {
    if (format == Format::kDense && conversion.capacity) continue;
    conversion.format = format;
    conversion.block_shape.assign(format == Format::kBsr ? 2 : 0, 2);
    samples.push_back(Convert(source, conversion).value());
  }
}

void AddGrouped(Format format, DType dtype, GroupLayout layout, const Layout& shape,
                std::vector<Array>& samples) {
  const Compression compression = {
      .format = format, .layout = layout, .prune = Pruning::kMagnitude};
  samples.push_back(Compress(Canonical(RandomDense(shape, dtype, 1)), compression).value().array);
}

}  // namespace

std::vector<Array> SampleArrays() {
  std::vector<Array> samples;
  const auto length = [](int64_t row) { return (row + 2) % 3; };
  const CanonicalCsr matrix = RandomCsr(4, 6, length, DType::kF32, 1);
  const Canonical batch({.shape = {2, 6}, .batch = 2}, matrix);
  AddEachFormat(matrix, {}, samples);
  AddEachFormat(matrix, {.index_dtype = DType::kI64, .capacity = 6}, samples);
  AddEachFormat(batch, {}, samples);
  AddEachFormat(batch, {.capacity = 4}, samples);
  for (const DType dtype : kDTypes) {
    samples.push_back(RandomDense(Layout::ColumnMajor(2, 3), dtype, 1).array());
    if (IsValue(dtype)) samples.push_back(RandomCsr(3, 3, length, dtype, 1).array());
  }
  samples.push_back({.shape = {2}, .values = Numbers(DType::kF64, {1, -0.5})});

  Array labelled = RandomCsr(3, 3, length, DType::kF64, 1).array();
  labelled.row_labels = labelled.column_labels = Labels::OfTexts({"a b", "c", "Zoë"});
  samples.push_back(labelled);
  labelled.column_labels = Labels::OfIntegers({7, -1, int64_t{1} << 60});
  samples.push_back(labelled);

  Array untidy = Coo(2, 2, {{1, 1, 2}, {0, 1, 0}, {1, 1, 3}, {2, 2, 9}});
  untidy.padded = true;
  samples.push_back(untidy);
  untidy.batch = 3;
  untidy.batch_stride = 0;
  samples.push_back(untidy);

  using enum GroupLayout;
  for (const DType dtype : {DType::kF16, DType::kBF16, DType::kI8, DType::kF32}) {
    AddGrouped(Format::kTwoFour, dtype, kPlain, Layout::RowMajor(2, 10), samples);
  }
  AddGrouped(Format::kOneTwo, DType::kF32, kPlain, Layout::RowMajor(2, 5), samples);
  AddGrouped(Format::kTwoFour, DType::kF16, kBitmask, Layout::RowMajor(2, 12), samples);
  AddGrouped(Format::kTwoFour, DType::kI8, kDense, Layout::RowMajor(2, 7), samples);
  AddGrouped(Format::kTwoFour, DType::kI8, kCutlass, Layout::RowMajor(16, 64), samples);
  AddGrouped(Format::kOneTwo, DType::kF32, kCutlass, Layout::RowMajor(32, 16), samples);
  return samples;
}

}  // namespace sparsewire
