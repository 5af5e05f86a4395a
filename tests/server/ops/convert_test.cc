#include "server/ops/convert/convert.h"

#include "server/ops/put.h"
#include "tests/server/ops/rig.h"
#include "tests/support/matrices.h"
#include "tests/support/same_array.h"

namespace sparsewire {
namespace {

class Converting : public OnEachBackend {
 protected:
  absl::StatusOr<OpResult> Run(const Operand& source, const Conversion& conversion,
                               const Delivery& delivery = {}) {
    return Convert(rig_->context, source, conversion, delivery, caller_.emplace(rig_->admission));
  }

  // For the last call.
  int64_t charged() const { return rig_->admission.bytes() - Admission::kBytesOfAnyCall; }

  std::optional<PatientCaller> caller_;
};

TEST_P(Converting, RunsItsStepsOnALaneAndNamesThem) {
  const Array dense = DenseOf({{1, 0, 2}, {0, 0, 3}}).array();
  const OpResult csc = Must(Run(dense, {Format::kCsc}));
  EXPECT_EQ(csc.kernel, "fromdense,transpose");
  const OpResult back = Must(Run(std::get<Array>(csc.value), {Format::kDense}));
  EXPECT_EQ(back.kernel, "transpose,todense");
  EXPECT_THAT(std::get<Array>(back.value), IsSameArray(dense));
}

TEST_P(Converting, AddsDuplicatesIntoADenseResult) {
  const Array csr = CsrArray(1, 2, Numbers(DType::kI32, {0, 3}), Numbers(DType::kI32, {1, 1, 1}),
                             Numbers(DType::kF64, {1, 2, 4}));
  for (const Array& source : {csr, Coo(1, 2, {{0, 1, 1}, {0, 1, 2}, {0, 1, 4}})}) {
    EXPECT_THAT(std::get<Array>(Must(Run(source, {Format::kDense})).value),
                IsSameArray(DenseOf({{0, 7}}).array()));
  }
}

TEST_P(Converting, RefusesAResultThatCannotFitBeforeItReadsTheSource) {
  const Delivery small = {
      .check_size = [](int64_t bytes, DType) { return Error(reason::kTooLarge, bytes, " bytes"); }};
  const Array with_a_bad_index = Coo(16384, 16384, {{-1, 0, 1}});
  EXPECT_THAT(Run(with_a_bad_index, {Format::kDense}, small),
              Fails(reason::kTooLarge, "2147483648 bytes"));
}

TEST_P(Converting, ChargesOnlyForAResultThatIsNotTheStoredArrayItself) {
  ASSERT_OK(Put(rig_->context, {"a"}, Sparse({{1, 0}, {0, 2}}).array()));
  const OpResult same = Must(Run(Reference{"a"}, {}));
  EXPECT_EQ(charged(), 0);
  const OpResult coo = Must(Run(Reference{"a"}, {Format::kCoo}));
  EXPECT_GT(charged(), 0);
}

TEST_P(Converting, ChargesACastOfADenseArrayOnlyItsResult) {
  ASSERT_OK(
      Put(rig_->context, {"a"}, RandomDense(Layout::RowMajor(100, 100), DType::kF32, 1).array()));
  const OpResult cast = Must(Run(Reference{"a"}, {.dtype = DType::kF16}));
  EXPECT_EQ(charged(), 20'000);
}

INSTANTIATE_TEST_SUITE_P(Backends, Converting, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sparsewire
