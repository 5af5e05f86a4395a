#include "tests/e2e/products.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "core/product_check.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

CanonicalCsr Apply(Op op, const CanonicalCsr& a) {
  if (op == Op::kNone) return a;
  Array transposed = a.Transposed().array();
  if (op == Op::kAdjoint) {
    transposed.values = VisitDType(a.dtype(), [&]<typename T>(T) {
      std::vector<T> conjugates(a.entries());
      std::ranges::transform(transposed.values.As<T>(), conjugates.begin(), Conjugate<T>);
      return Elements::Own(std::move(conjugates));
    });
  }
  return CanonicalCsr::From(transposed).value();
}

Scalar ToScalar(std::complex<double> number) { return {number.real(), number.imag()}; }

View ItemOf(const Operand& dense, int64_t item) {
  const auto& array = std::get<Array>(dense);
  return Dense::From(array)->view(array.batch ? item : 0);
}

Elements Joined(const std::vector<CanonicalCsr>& items, Elements Array::*part) {
  return VisitDType((items[0].array().*part).dtype(), [&]<typename T>(T) {
    std::vector<T> all;
    for (const CanonicalCsr& item : items) {
      std::ranges::copy((item.array().*part).As<T>(), std::back_inserter(all));
    }
    return Elements::Own(std::move(all));
  });
}

}  // namespace

Answer::Answer(const Layout& layout, DType dtype)
    : layout_(layout), dtype_(dtype), memory_(Buffer::Allocate(layout.reach() * SizeOf(dtype))) {
  VisitDType(dtype, [&]<typename T>(T) { std::ranges::fill(memory_.As<T>(), Cast<T>(7.0)); });
}

Dense Column(const Vector& numbers, DType dtype) {
  return Dense::From({.shape = {std::ssize(numbers)}, .values = Numbers(dtype, numbers)}).value();
}

absl::StatusOr<Vector> Times(const Matrix& a, const Vector& x, const MultiplyOptions& options) {
  ASSIGN_OR_RETURN(const Description description, a.Describe());
  const VersionInfo& version = description.version;
  const int64_t rows = options.op == Op::kNone ? version.rows : version.columns;
  const Answer y(Layout::RowMajor(rows, 1), UsualResultDType(*version.dtype));
  RETURN_IF_ERROR(a.Multiply(Column(x, *version.dtype).view(), y.view(), options).status());
  return y.numbers();
}

Array Diagonal(const Vector& numbers, DType dtype) {
  const int64_t size = std::ssize(numbers);
  std::vector<Entry> entries(size);
  for (int64_t i = 0; i < size; ++i) entries[i] = {i, i, numbers[i]};
  return Coo(size, size, entries, dtype);
}

CanonicalCsr Ragged(int64_t rows, int64_t columns, DType dtype) {
  return RandomCsr(
      rows, columns, [](int64_t row) { return row % 97 == 1 ? 300 : row % 13; }, dtype, rows);
}

Array InFormat(const Array& array, Format format, DType index) {
  Conversion conversion = {.format = format};
  if (format != Format::kDense) conversion.index_dtype = index;
  if (format == Format::kBsr) conversion.block_shape = {1, 1};
  return Convert(Canonical::From(array).value(), conversion).value();
}

std::vector<CanonicalCsr> RandomItems(int64_t items, int64_t rows, int64_t columns, DType dtype) {
  std::vector<CanonicalCsr> all;
  for (int64_t item = 0; item < items; ++item) {
    const auto length = [item](int64_t row) {
      return item == 1 ? 0 : (row + item) % (2 + item % 7);
    };
    all.push_back(RandomCsr(rows, columns, length, dtype, item));
  }
  return all;
}

Array BatchOf(const std::vector<CanonicalCsr>& items) {
  Array batch = CsrArray(items[0].rows(), items[0].columns(), Joined(items, &Array::offsets),
                         Joined(items, &Array::column_indices), Joined(items, &Array::values));
  std::vector<int64_t> starts = {0};
  for (const CanonicalCsr& item : items) starts.push_back(starts.back() + item.entries());
  batch.batch = std::ssize(items);
  batch.batch_offsets = Elements::Own(std::move(starts));
  return batch;
}

Array RandomArray(const std::vector<int64_t>& shape, std::optional<int64_t> batch, DType dtype) {
  Array array = {.shape = shape, .batch = batch};
  const int64_t size = array.rows() * array.columns() * array.items();
  array.values = RandomDense(Layout::RowMajor(size, 1), dtype, size).array().values;
  return array;
}

Array Shared(Array array, int64_t batch) {
  array.batch = batch;
  array.batch_stride = 0;
  return array;
}

std::string Dump(const Array& array) {
  std::string text =
      absl::StrCat(NameOf(array.format), " ", ShapeText(array.shape, array.batch), ", strides ",
                   absl::StrJoin(array.strides, " "), ", blocks ", ShapeText(array.block_shape),
                   ", entries ", absl::StrJoin(array.entries, " "), ", ", NameOf(array.dtype()));
  for (const Elements& part : {array.values, array.offsets, array.row_indices, array.column_indices,
                               array.batch_offsets}) {
    const absl::string_view bytes(reinterpret_cast<const char*>(part.data()), part.bytes());
    absl::StrAppend(&text, "\n", absl::BytesToHexString(bytes));
  }
  return text;
}

absl::Status CheckProduct(const std::vector<CanonicalCsr>& a, const Product& product,
                          const Array& y) {
  const auto& x = std::get<Array>(product.x);
  Outline expected = {.dtype = product.epilogue.dtype.value_or(UsualResultDType(x.dtype())),
                      .shape = x.shape,
                      .batch = a.size() > 1 ? std::ssize(a) : x.batch};
  expected.shape[0] = product.op == Op::kNone ? a[0].rows() : a[0].columns();
  if (Outline::Of(y) != expected) {
    return absl::DataLossError(
        absl::StrCat("y is ", NameOf(y.dtype()), " ", ShapeText(y.shape, y.batch)));
  }
  for (int64_t item = 0; item < y.items(); ++item) {
    const Epilogue epilogue = {ToScalar(product.epilogue.alpha), ToScalar(product.epilogue.beta),
                               product.epilogue.c ? ItemOf(*product.epilogue.c, item) : View()};
    const ProductCheck check(Apply(product.op, a[item % a.size()]), ItemOf(product.x, item),
                             epilogue, y.dtype());
    RETURN_IF_ERROR(Prefixed(absl::StrCat("item ", item, ": "), check.Verify(ItemOf(y, item))));
  }
  return absl::OkStatus();
}

absl::StatusOr<CallInfo> MultiplyAndCheck(const Matrix& stored, const CanonicalCsr& a, View x,
                                          const MultiplyOptions& options) {
  const CanonicalCsr used = Apply(options.op, a);
  const Answer y(Layout::RowMajor(used.rows(), x.columns()), a.dtype());
  ASSIGN_OR_RETURN(CallInfo info, stored.Multiply(x, y.view(), options));
  RETURN_IF_ERROR(
      ProductCheck(used, x, {ToScalar(options.alpha), ToScalar(options.beta), options.c})
          .Verify(y.view()));
  return info;
}

}  // namespace sparsewire
