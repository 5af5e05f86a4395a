// Short ways to ask a server for a product.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "tests/support/matrices.h"

namespace sparsewire {

using Vector = std::vector<double>;

// Memory for an answer, full of 7s so that whatever is left unwritten shows.
class Answer {
 public:
  Answer(const Layout& layout, DType dtype);

  MutableView view() const { return {memory_.data(), dtype_, layout_}; }
  Rows rows() const { return ToRows(view()); }

  // All of the memory, gaps included.
  Vector numbers() const { return ToDoubles({dtype_, memory_}); }

 private:
  Layout layout_;
  DType dtype_;
  Buffer memory_;
};

// A vector in `dtype`.
Dense Column(const Vector& numbers, DType dtype);

// The product of `a` and a vector, which is sent in the dtype of `a`.
absl::StatusOr<Vector> Times(const Matrix& a, const Vector& x, const MultiplyOptions& options = {});

// A square matrix with these numbers on its diagonal.
Array Diagonal(const Vector& numbers, DType dtype = DType::kF64);

// Most rows are short, some are empty and a few are long.
CanonicalCsr Ragged(int64_t rows, int64_t columns, DType dtype);

// `array` in another format. BSR has blocks of 1 x 1.
Array InFormat(const Array& array, Format format, DType index = DType::kI32);

// Matrices of one shape, with different numbers of entries, and with none in the second.
std::vector<CanonicalCsr> RandomItems(int64_t items, int64_t rows, int64_t columns, DType dtype);

// The items as one CSR batch.
Array BatchOf(const std::vector<CanonicalCsr>& items);

// Row-major, with random values.
Array RandomArray(const std::vector<int64_t>& shape, std::optional<int64_t> batch, DType dtype);

// A batch whose items are all `array`.
Array Shared(Array array, int64_t batch);

// Every field as text, with the elements in hexadecimal, for comparing arrays bit for bit.
std::string Dump(const Array& array);

// Holds y to `product`, whose x and c are arrays. `a` has the items of its matrix, or the only one.
absl::Status CheckProduct(const std::vector<CanonicalCsr>& a, const Product& product,
                          const Array& y);

// Multiplies `stored` by x, and holds the answer to that of `a`, the same matrix.
absl::StatusOr<CallInfo> MultiplyAndCheck(const Matrix& stored, const CanonicalCsr& a, View x,
                                          const MultiplyOptions& options = {});

}  // namespace sparsewire
