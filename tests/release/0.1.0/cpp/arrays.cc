// Formats, conversion, compression and Eigen.

#include <sparsewire/client.h>
#include <sparsewire/eigen.h>
#include <sparsewire/local.h>

#include <string>
#include <vector>

#include "checks.h"

namespace release {
namespace {

sw::Elements Own(Indices indices) { return sw::Elements::Own(std::move(indices)); }

void CheckFormats(const sw::Client& client) {
  const Indices offsets = {0, 2, 3};
  const Indices starts = {0, 1, 3};
  const Indices rows = {0, 0, 1};
  const Indices columns = {0, 1, 1};
  const Doubles values = {1, 2, 3};
  const Doubles by_columns = {1, 0, 2, 3};
  const sw::Elements borrowed = sw::Elements::Borrow(values);
  Check(borrowed.dtype() == sw::DType::kF64 && borrowed.size() == 3 && borrowed.bytes() == 24);
  Check(!borrowed.empty() && static_cast<const void*>(borrowed.data()) == values.data());

  const std::vector<sw::Array> triangles = {
      sw::CsrView(2, 2, offsets, columns, values),
      sw::CscView(2, 2, starts, rows, values),
      sw::CooView(2, 2, rows, columns, values),
      sw::CscArray(2, 2, Own(starts), Own(rows), borrowed),
      sw::CooArray(2, 2, Own(rows), Own(columns),
                   sw::Elements::Borrow(sw::DType::kF64, values.data(), 3)),
      sw::DenseView(sw::View(by_columns.data(), sw::Layout::ColumnMajor(2, 2))),
      {.shape = {2, 2}, .strides = {1, 2}, .values = sw::Elements::Borrow(by_columns)},
      {.format = sw::Format::kBsr,
       .shape = {2, 2},
       .values = sw::Elements::Own(Doubles{1, 2, 0, 3}),
       .offsets = Own({0, 1}),
       .column_indices = Own({0}),
       .block_shape = {2, 2}},
      {.format = sw::Format::kCoo,
       .shape = {2, 2},
       .values = sw::Elements::Own(Doubles{1, 2, 3, 9}),
       .row_indices = Own({0, 0, 1, 0}),
       .column_indices = Own({0, 1, 1, 0}),
       .entries = {3}},
      {.format = sw::Format::kCsr,
       .shape = {2, 2},
       .values = sw::Elements::Own(Doubles{1, 2, 3, 9}),
       .offsets = Own(offsets),
       .column_indices = Own({0, 1, 1, 0}),
       .padded = true}};
  for (const sw::Array& triangle : triangles) {
    const sw::Matrix stored = Must(client.Put("triangle", triangle));
    CheckValues(Must(stored.Get({.conversion = {.format = sw::Format::kDense}})), {1, 2, 0, 3});
  }
}

void CheckBatches(const sw::Client& client) {
  // [[1, 2]] and [[0, 3]]
  const sw::Array two = {.format = sw::Format::kCoo,
                         .shape = {1, 2},
                         .values = sw::Elements::Own(Doubles{1, 2, 3}),
                         .row_indices = Own({0, 0, 0}),
                         .column_indices = Own({0, 1, 1}),
                         .batch = 2,
                         .batch_offsets = Own({0, 2, 3})};
  const sw::Array shared = {
      .shape = {2}, .values = sw::Elements::Own(Doubles{1, 10}), .batch = 2, .batch_stride = 0};
  const sw::Array y = Must(client.Multiply({.a = two, .x = shared})).array;
  CheckValues(y, {21, 30});
  Check(y.batch == 2 && y.items() == 2 && y.rows() == 1 && y.columns() == 1);
  Check(!sw::ShapeText(y.shape, y.batch).empty());
}

void CheckConversion(const sw::Client& client) {
  const sw::Conversion first_two = {.format = sw::Format::kCsc,
                                    .dtype = sw::DType::kF32,
                                    .drop_zeros = true,
                                    .index_dtype = sw::DType::kI64,
                                    .capacity = 2,
                                    .truncate = true};
  const sw::Result result = Must(client.Convert(Triangle(), first_two, {.timeout = kTimeout}));
  for (const sw::Array& csc : {result.array, Must(sw::Convert(Triangle(), first_two))}) {
    Check(csc.format == sw::Format::kCsc && csc.dtype() == sw::DType::kF32);
    Check(csc.offsets.dtype() == sw::DType::kI64 && csc.offsets.IndexAt(1) == 1);
    CheckNear(csc.row_indices.As<int64_t>(), {0, 0});
    CheckValues(csc, {1, 2});
  }
  const sw::Array blocks =
      Must(sw::Convert(Triangle(), {.format = sw::Format::kBsr, .block_shape = {2, 1}}));
  CheckValues(blocks, {1, 0, 2, 3});

  const sw::Matrix dense =
      Must(client.ConvertInto("dense", Triangle(), {.format = sw::Format::kDense},
                              {.stage = true, .if_generation = 0, .timeout = kTimeout}));
  Check(dense.generation().has_value() && Must(dense.Describe()).name.current.empty());
  CheckValues(Must(dense.Get()), {1, 2, 0, 3});
}

void CheckCompression(const sw::Client& client) {
  const sw::Array layer = DenseOf<float>({1, 8}, {1, 0, 2, 0, 3, 4, 5, 0});
  const sw::Compression packing = {.format = sw::Format::kTwoFour,
                                   .layout = sw::GroupLayout::kPlain,
                                   .prune = sw::Pruning::kMagnitude};
  const sw::CompressResult packed = Must(client.Compress(layer, packing, {.timeout = kTimeout}));
  CheckValues(packed.array, {1, 2, 4, 5});
  Check(packed.array.layout == sw::GroupLayout::kPlain && !packed.array.meta.empty());
  Check(packed.info.version.empty());
  const sw::CompressionReport& report = packed.report;
  Check(report.entries_before == 5 && report.entries_after == 4);
  Check(report.bytes_before == 32 && report.bytes_after < 32);
  CheckNear(Doubles{report.largest_dropped, report.relative_error}, {3, 3 / std::sqrt(55.0)});

  const sw::Array masked = Must(sw::Convert(
      packed.array, {.format = sw::Format::kTwoFour, .layout = sw::GroupLayout::kBitmask}));
  CheckValues(Must(sw::Convert(masked, {.format = sw::Format::kDense})), {1, 0, 2, 0, 0, 4, 5, 0});
  CheckFails(sw::Compress(layer, {.format = sw::Format::kTwoFour}), "OVERFULL_GROUP");

  const sw::Compressed large = Must(sw::Compress(layer, {.threshold = 3}));
  CheckValues(large.array, {0, 0, 0, 0, 0, 4, 5, 0});
  Check(large.report.entries_after == 2);
  const sw::StoredCompression best = Must(client.CompressInto(
      "best", layer, {.top_n = 1, .format = sw::Format::kCsr}, {.if_generation = 0}));
  CheckValues(Must(best.matrix.Get()), {5});
  Check(best.report.entries_after == 1);
}

void CheckEigen(const sw::Client& client) {
  const auto sparse = Must(sw::ToEigen<Eigen::SparseMatrix<double>>(Triangle()));
  const sw::Matrix a = Must(client.Put("eigen", sw::ArrayOf(sparse)));
  const Eigen::Vector2d x(1, 10);
  Eigen::Vector2d y;
  Must(a.Multiply(sw::ViewOf(x), sw::ViewOf(y)));
  Check(y(0) == 21 && y(1) == 30);
  CheckValues(sw::ArrayOf(y), {21, 30});
  Check(Must(sw::ToEigen<Eigen::MatrixXd>(Triangle()))(0, 1) == 2);
}

}  // namespace

void CheckArrays(const sw::Client& client) {
  CheckFormats(client);
  CheckBatches(client);
  CheckConversion(client);
  CheckCompression(client);
  CheckEigen(client);
}

}  // namespace release
