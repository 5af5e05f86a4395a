#include "tests/e2e/products.h"

#include <algorithm>

#include "core/product_check.h"

namespace sparsewire {

Answer::Answer(const Layout& layout, DType dtype)
    : layout_(layout), dtype_(dtype), memory_(Buffer::Allocate(layout.reach() * SizeOf(dtype))) {
  VisitDType(dtype, [&]<typename T>(T) { std::ranges::fill(memory_.As<T>(), 7); });
}

Dense Column(const Vector& numbers, DType dtype) {
  return Dense::From({.shape = {std::ssize(numbers)}, .values = Numbers(dtype, numbers)}).value();
}

absl::StatusOr<Vector> Times(const Matrix& a, const Vector& x, const MultiplyOptions& options) {
  ASSIGN_OR_RETURN(const Description description, a.Describe());
  const VersionInfo& version = description.version;
  const int64_t rows = options.op == Op::kTranspose ? version.columns : version.rows;
  const Answer y(Layout::RowMajor(rows, 1), version.dtype);
  RETURN_IF_ERROR(a.Multiply(Column(x, version.dtype).view(), y.view(), options).status());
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

absl::StatusOr<CallInfo> MultiplyAndCheck(const Matrix& stored, const CanonicalCsr& a, View x,
                                          const MultiplyOptions& options) {
  const CanonicalCsr used = options.op == Op::kTranspose ? a.Transposed() : a;
  const Answer y(Layout::RowMajor(used.rows(), x.columns()), a.dtype());
  ASSIGN_OR_RETURN(CallInfo info, stored.Multiply(x, y.view(), options));
  RETURN_IF_ERROR(ProductCheck(used, x, {options.alpha, options.beta, options.c}).Verify(y.view()));
  return info;
}

}  // namespace sparsewire
