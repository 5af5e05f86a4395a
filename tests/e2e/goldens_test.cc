// The server against the recorded answers of JAX.

#include "tests/e2e/goldens.h"

#include "core/io/file.h"
#include "core/io/safetensors.h"
#include "core/product_check.h"
#include "tests/e2e/products.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

class Goldens : public ServerTest, public testing::WithParamInterface<DType> {
 protected:
  void Load(const char* kind) {
    const std::string name = absl::StrCat(NameOf(GetParam()), "_", kind, ".safetensors");
    file_ = Must(ParseSafetensors(Must(ReadFile(GoldensDirectory() / "csr_coo" / name))));
  }

  Elements Indices(const std::string& name) const { return file_.tensors.at(name).elements; }
  Elements Values(const std::string& name) const { return {GetParam(), Indices(name).buffer()}; }

  Array DenseArray(const std::string& name) const {
    Array array = {.shape = file_.tensors.at(name).shape, .values = Values(name)};
    if (IsComplex(GetParam())) array.shape.pop_back();
    if (array.shape.size() == 3) {
      array.batch = array.shape[0];
      array.shape.erase(array.shape.begin());
    }
    return array;
  }

  // What fromdense gave.
  std::vector<Array> SparseArrays() const {
    const Array dense = DenseArray("dense");
    return {CooArray(dense.rows(), dense.columns(), Indices("coo_row"), Indices("coo_col"),
                     Values("coo_data")),
            CsrArray(dense.rows(), dense.columns(), Indices("csr_indptr"), Indices("csr_indices"),
                     Values("csr_data"))};
  }

  Array Converted(const Operand& source, const Conversion& conversion) const {
    return Must(client_.Convert(source, conversion)).array;
  }

  int64_t NonZeros() const { return Must(CanonicalCsr::From(DenseArray("dense"))).entries(); }

  static void ExpectClose(const CanonicalCsr& a, const Array& x, const Array& y,
                          const Array& golden, int64_t item = 0) {
    ASSERT_TRUE(Outline::Of(y) == Outline::Of(golden));
    const auto view = [item](const Array& array) { return Must(Dense::From(array)).view(item); };
    const ProductCheck check(a, view(x));
    EXPECT_OK(check.Verify(view(y)));
    EXPECT_OK(check.Compare(view(y), view(golden)));
  }

  Safetensors file_;
};

INSTANTIATE_TEST_SUITE_P(, Goldens,
                         testing::Values(DType::kF32, DType::kF64, DType::kC64, DType::kC128),
                         [](const auto& info) { return NameOf(info.param); });

TEST_P(Goldens, MatchFromdenseAndTodenseBitForBit) {
  Load("products");
  for (const Array& sparse : SparseArrays()) {
    EXPECT_EQ(Dump(Converted(DenseArray("dense"), {.format = sparse.format})), Dump(sparse));
    EXPECT_EQ(Dump(Converted(sparse, {.format = Format::kDense})), Dump(DenseArray("dense")));
  }
}

TEST_P(Goldens, MatchEveryProductWithinTheBound) {
  Load("products");
  const CanonicalCsr a = Must(CanonicalCsr::From(DenseArray("dense")));
  for (const Array& sparse : SparseArrays()) {
    for (const Operand& operand : {Operand(sparse), Operand(Must(client_.Put("a", sparse)))}) {
      for (const auto& [x_name, y_name, op] : {std::tuple{"x", "_matvec", Op::kNone},
                                               {"xt", "_matvec_t", Op::kTranspose},
                                               {"b", "_matmat", Op::kNone},
                                               {"bt", "_matmat_t", Op::kTranspose}}) {
        const std::string golden = absl::StrCat(NameOf(sparse.format), y_name);
        SCOPED_TRACE(golden);
        const Array x = DenseArray(x_name);
        ExpectClose(op == Op::kNone ? a : a.Transposed(), x,
                    Must(client_.Multiply({operand, x, op})).array, DenseArray(golden));
      }
    }
  }
}

TEST_P(Goldens, MatchPaddingBitForBit) {
  Load("fromdense_padded");
  const Array dense = DenseArray("dense");
  for (Array sparse : SparseArrays()) {
    sparse.entries = {NonZeros()};
    EXPECT_EQ(Dump(Converted(dense, {.format = sparse.format, .capacity = sparse.values.size()})),
              Dump(sparse));
    sparse.entries = {};
    sparse.padded = true;
    EXPECT_EQ(Dump(Converted(sparse, {.format = Format::kDense})), Dump(dense));
  }
}

TEST_P(Goldens, MatchTruncationBitForBit) {
  Load("fromdense_truncated");
  for (Array sparse : SparseArrays()) {
    Conversion conversion = {.format = sparse.format, .capacity = sparse.values.size()};
    EXPECT_THAT(std::string(client_.Convert(DenseArray("dense"), conversion).status().message()),
                testing::HasSubstr(absl::StrCat(NonZeros())));
    conversion.truncate = true;
    sparse.entries = {sparse.values.size()};
    EXPECT_EQ(Dump(Converted(DenseArray("dense"), conversion)), Dump(sparse));
  }
}

TEST_P(Goldens, MatchAPaddedBatch) {
  Load("batched");
  const Array dense = DenseArray("dense");
  const Vector pairs = ToDoubles(Indices("indices"));
  std::array<Vector, 2> indices;
  for (size_t i = 0; i < pairs.size(); ++i) indices[i % 2].push_back(pairs[i]);
  Array a = CooArray(dense.rows(), dense.columns(), Numbers(DType::kI32, indices[0]),
                     Numbers(DType::kI32, indices[1]), Values("data"));
  a.batch = dense.batch;
  EXPECT_THAT(client_.Put("a", a), Fails(reason::kIndexOutOfRange, "row_indices"));
  a.padded = true;
  EXPECT_EQ(Dump(Converted(a, {.format = Format::kDense})), Dump(dense));
  EXPECT_EQ(Dump(Converted(dense, {.format = Format::kCoo})),
            Dump(Converted(a, {.format = Format::kCoo})));

  const Array x = DenseArray("b");
  for (const Operand& operand : {Operand(a), Operand(Must(client_.Put("a", a)))}) {
    const Array y = Must(client_.Multiply({operand, x})).array;
    for (int64_t item = 0; item < dense.items(); ++item) {
      ExpectClose(Must(CanonicalCsr::From(DenseView(Must(Dense::From(dense)).view(item)))), x, y,
                  DenseArray("product"), item);
    }
  }
}

}  // namespace
}  // namespace sparsewire
