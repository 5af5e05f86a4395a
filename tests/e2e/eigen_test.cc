#include "client/cpp/eigen.h"

#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

using ByColumn = Eigen::SparseMatrix<double>;
using ByRow = Eigen::SparseMatrix<double, Eigen::RowMajor, int64_t>;
using testing::ElementsAre;

const Rows kRows = {{0, 2, 0}, {3, 0, 4}};

// kRows, not yet compressed.
template <typename T>
T Inserted() {
  T a(2, 3);
  a.insert(1, 2) = 4;
  a.insert(0, 1) = 2;
  a.insert(1, 0) = 3;
  return a;
}

using EigenTypes = ServerTest;

TEST_F(EigenTypes, AreBorrowedWhenCompressed) {
  auto a = Inserted<ByColumn>();
  a.makeCompressed();
  const Array array = ArrayOf(a);
  EXPECT_EQ(array.format, Format::kCsc);
  EXPECT_EQ(array.values.As<double>().data(), a.valuePtr());
  EXPECT_EQ(array.row_indices.As<int32_t>().data(), a.innerIndexPtr());
  EXPECT_EQ(array.offsets.As<int32_t>().data(), a.outerIndexPtr());
  EXPECT_EQ(ToRows(Must(CanonicalCsr::From(ArrayOf(a.middleCols(1, 2))))), Rows({{2, 0}, {0, 4}}));
}

TEST_F(EigenTypes, GiveAMatrixTheVersionThatEveryOtherFormDoes) {
  const Array csr = Sparse(kRows).array();
  const auto uncompressed_columns = Inserted<ByColumn>();
  const auto uncompressed_rows = Inserted<ByRow>();
  ASSERT_FALSE(uncompressed_columns.isCompressed() || uncompressed_rows.isCompressed());
  ByRow rows = uncompressed_rows;
  rows.makeCompressed();
  const Eigen::Map<const ByRow> map(2, 3, 3, rows.outerIndexPtr(), rows.innerIndexPtr(),
                                    rows.valuePtr());
  const auto columns = Must(ToEigen<ByColumn>(csr));
  const std::string version = Must(client_.Put("a", csr)).version();
  for (const Array& a :
       {Coo(2, 3, {{1, 2, 1}, {0, 1, 2}, {1, 0, 3}, {1, 2, 3}}), InFormat(csr, Format::kCsc),
        InFormat(csr, Format::kBsr, DType::kI64), ArrayOf(uncompressed_columns),
        ArrayOf(uncompressed_rows), ArrayOf(rows), ArrayOf(map), ArrayOf(columns)}) {
    EXPECT_EQ(Must(client_.Put("a", a)).version(), version) << Dump(a);
  }
}

TEST_F(EigenTypes, ServeAsXYAndCWithAnyStrides) {
  const Matrix a = Must(client_.Put("a", Sparse(kRows).array()));
  const Vector numbers = {1, -1, 10, -1, 100, -1};
  const Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<2>> x(numbers.data(), 3);
  Eigen::MatrixXd y = Eigen::MatrixXd::Ones(3, 3);
  ASSERT_OK(a.Multiply(ViewOf(x), ViewOf(y.block(1, 1, 2, 1)),
                       {.beta = 5, .c = ViewOf(y.col(0).head(2))}));
  EXPECT_EQ(ToRows(ViewOf(y)), Rows({{1, 1, 1}, {1, 25, 1}, {1, 408, 1}}));
  ASSERT_OK(a.Multiply(ViewOf(y.row(1).transpose()), ViewOf(y.row(0).tail(2).transpose())));
  EXPECT_EQ(ToRows(ViewOf(y.row(0))), Rows({{1, 50, 7}}));

  const Array product = Must(client_.Multiply({a, ArrayOf(x)})).array;
  EXPECT_THAT(product.shape, ElementsAre(2));
  EXPECT_THAT(Must(ToEigen<Eigen::VectorXd>(product)), ElementsAre(20, 403));
}

template <typename T>
void ExpectSquare(const Client& client, T number, T square) {
  using Column = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  const std::vector<int> offsets = {0, 1};
  const Eigen::Map<const Eigen::SparseMatrix<T>> a(1, 1, 1, offsets.data(), offsets.data(),
                                                   &number);
  const Eigen::Map<const Column> x(&number, 1);
  EXPECT_TRUE(Must(ToEigen<Column>(Must(client.Multiply({ArrayOf(a), ArrayOf(x)})).array))[0] ==
              square);
}

TEST_F(EigenTypes, MayHoldComplexNumbersAndShortFloats) {
  ExpectSquare<std::complex<float>>(client_, {1, 2}, {-3, 4});
  ExpectSquare(client_, Eigen::half(1.5F), Eigen::half(2.25F));
  ExpectSquare(client_, Eigen::bfloat16(1.5F), Eigen::bfloat16(2.25F));
}

TEST_F(EigenTypes, TakeAnyArrayOfTheirDTypeAndShape) {
  const Array a = Sparse(kRows).array();
  EXPECT_EQ(ToRows(ViewOf(Must(ToEigen<Eigen::MatrixXd>(Shared(a, 2))))),
            Rows({kRows[0], kRows[1], kRows[0], kRows[1]}));
  EXPECT_THAT(ToEigen<Eigen::VectorXd>(a).status(), Fails(reason::kShapeMismatch, "2 x 3"));
  EXPECT_THAT(ToEigen<ByColumn>(Diagonal({1}, DType::kF32)).status(),
              Fails(reason::kDTypeMismatch, "f32"));
  EXPECT_THAT(ToEigen<ByColumn>(Coo(1, 1, {{0, 1, 1}})).status(),
              Fails(reason::kIndexOutOfRange, "is 1"));
}

}  // namespace
}  // namespace sparsewire
