// Eigen's types as the SDK's, and back. Optional: nothing else in the SDK needs Eigen.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "client/cpp/local.h"
#include "core/canonical_csr.h"
#include "core/dense.h"

namespace sparsewire {

template <>
struct DTypeTraits<Eigen::half> : DTypeTraits<Float16> {};
template <>
struct DTypeTraits<Eigen::bfloat16> : DTypeTraits<BFloat16> {};

// A matrix, vector, block, transpose, Map or Ref. An expression such as 2 * x has no memory to
// show.
template <typename T>
concept EigenDense = (std::remove_cvref_t<T>::Flags & Eigen::DirectAccessBit) != 0;

// Borrows the memory of `dense`, as x or c, or as y if it may be written.
template <EigenDense T>
auto ViewOf(T&& dense) {
  using Number = std::remove_pointer_t<decltype(dense.data())>;
  return std::conditional_t<std::is_const_v<Number>, View, MutableView>(
      dense.data(), {dense.rows(), dense.cols(), dense.rowStride(), dense.colStride()});
}

// Borrows the memory of `dense`. It is a vector if its type is a column vector.
template <EigenDense T>
Array ArrayOf(const T& dense) {
  Array array = DenseView(ViewOf(dense));
  if constexpr (T::ColsAtCompileTime == 1) {
    array.shape.pop_back();
    array.strides.pop_back();
  }
  return array;
}

// Borrows the memory of a SparseMatrix, or of a Map or Ref of one, as CSR or CSC by its storage
// order. An uncompressed one has unwritten gaps, which must not be sent, so its entries are copied.
template <typename T>
Array ArrayOf(const Eigen::SparseCompressedBase<T>& sparse) {
  static_assert(!T::IsVectorAtCompileTime, "a sparse vector has no offsets; make it a matrix");
  using Number = typename T::Scalar;
  using Index = typename T::StorageIndex;
  const auto make = T::IsRowMajor ? CsrArray : CscArray;
  const Index* starts = sparse.outerIndexPtr();
  if (sparse.isCompressed() && starts[0] == 0) {
    return make(sparse.rows(), sparse.cols(),
                Elements::Borrow(kDTypeOf<Index>, starts, sparse.outerSize() + 1),
                Elements::Borrow(kDTypeOf<Index>, sparse.innerIndexPtr(), sparse.nonZeros()),
                Elements::Borrow(kDTypeOf<Number>, sparse.valuePtr(), sparse.nonZeros()));
  }
  std::vector<Index> offsets = {0};
  std::vector<Index> indices;
  std::vector<Number> values;
  indices.reserve(sparse.nonZeros());
  values.reserve(sparse.nonZeros());
  for (Eigen::Index line = 0; line < sparse.outerSize(); ++line) {
    for (typename Eigen::SparseCompressedBase<T>::InnerIterator at(sparse, line); at; ++at) {
      indices.push_back(at.index());
      values.push_back(at.value());
    }
    offsets.push_back(static_cast<Index>(values.size()));
  }
  return make(sparse.rows(), sparse.cols(), Elements::Own(std::move(offsets)),
              Elements::Own(std::move(indices)), Elements::Own(std::move(values)));
}

// A copy of `array`, of any format, as an Eigen::Matrix or an Eigen::SparseMatrix of its dtype. The
// items of a batch come each below the last.
template <typename T>
absl::StatusOr<T> ToEigen(const Array& array) {
  using Number = typename T::Scalar;
  if (array.dtype() != kDTypeOf<Number>) {
    return Error(reason::kDTypeMismatch, "the array is ", NameOf(array.dtype()),
                 ", but the Eigen type holds ", NameOf(kDTypeOf<Number>));
  }
  if constexpr (EigenDense<T>) {
    Array source = array;
    if (array.format != Format::kDense) {
      SPARSEWIRE_ASSIGN_OR_RETURN(source, Convert(array, {.format = Format::kDense}));
    }
    SPARSEWIRE_ASSIGN_OR_RETURN(const Dense items, Dense::From(std::move(source)));
    const Dense stacked = items.Stacked();
    const View from = stacked.view();
    const auto fits = [](int64_t extent, int fixed, int most) {
      return (fixed == Eigen::Dynamic || extent == fixed) &&
             (most == Eigen::Dynamic || extent <= most);
    };
    if (!fits(from.rows(), T::RowsAtCompileTime, T::MaxRowsAtCompileTime) ||
        !fits(from.columns(), T::ColsAtCompileTime, T::MaxColsAtCompileTime)) {
      return Error(reason::kShapeMismatch, "the array is ", ShapeText(array.shape, array.batch),
                   ", which the Eigen type cannot hold");
    }
    T dense;
    dense.resize(from.rows(), from.columns());
    CopyElements(from, ViewOf(dense));
    return dense;
  } else {
    SPARSEWIRE_ASSIGN_OR_RETURN(const CanonicalCsr csr, CanonicalCsr::From(array));
    return T(Eigen::Map<const Eigen::SparseMatrix<Number, Eigen::RowMajor, int32_t>>(
        csr.rows(), csr.columns(), csr.entries(), csr.offsets().data(), csr.column_indices().data(),
        csr.values().As<Number>().data()));
  }
}

}  // namespace sparsewire
