#include "core/numbers.h"

#include <gtest/gtest.h>

#include <cmath>

namespace sparsewire {
namespace {

template <typename T>
class ShortFloats : public ::testing::Test {};
using BothShortFloats = ::testing::Types<Float16, BFloat16>;
TYPED_TEST_SUITE(ShortFloats, BothShortFloats);

TYPED_TEST(ShortFloats, KeepEveryValueAndRoundEveryMidpointToEven) {
  const auto value = [](int bits) -> double {
    return std::bit_cast<TypeParam>(static_cast<uint16_t>(bits));
  };
  for (int bits = 0; bits < TypeParam::kInfinity; ++bits) {
    ASSERT_EQ(TypeParam(value(bits)).bits, bits);
    ASSERT_EQ(TypeParam(-value(bits)).bits, bits | 0x8000);
    const bool last = bits + 1 == TypeParam::kInfinity;
    const double midpoint =
        value(bits) + (last ? value(bits) - value(bits - 1) : value(bits + 1) - value(bits)) / 2;
    ASSERT_EQ(TypeParam(midpoint).bits, bits + bits % 2);
    ASSERT_EQ(TypeParam(std::nextafter(midpoint, 0)).bits, bits);
    ASSERT_EQ(TypeParam(std::nextafter(midpoint, INFINITY)).bits, bits + 1);
  }
  EXPECT_EQ(value(TypeParam(1.5).bits), 1.5);
  EXPECT_EQ(value(TypeParam(-1e300).bits), -INFINITY);
  EXPECT_EQ(TypeParam(1e-300).bits, 0);
  EXPECT_TRUE(std::isnan(value(TypeParam(NAN).bits)));
}

TEST(ShortFloat, HaveTheBitsOfTheStandards) {
  EXPECT_EQ(Float16(65504).bits, 0x7bff);
  EXPECT_EQ(Float16(0x1p-24).bits, 1);
  EXPECT_EQ(BFloat16(-1).bits, 0xbf80);
}

}  // namespace
}  // namespace sparsewire
