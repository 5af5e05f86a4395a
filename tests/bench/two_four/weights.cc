#include "tests/bench/two_four/weights.h"

#include <array>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/error.h"
#include "core/parallel.h"

namespace sparsewire::bench {

absl::StatusOr<WeightShape> WeightShape::Named(absl::string_view name) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(name, absl::MaxSplits('x', 1));
  const auto parse = [](const std::string& text, int64_t step, int64_t& extent) {
    return absl::SimpleAtoi(text, &extent) && extent > 0 && extent <= 1 << 15 && extent % step == 0;
  };
  WeightShape shape;
  if (parse(parts.first, 32, shape.rows) && parse(parts.second, 64, shape.columns)) return shape;
  return absl::InvalidArgumentError(
      Quoted(name) +
      " is not a shape: write ROWSxCOLUMNS, with multiples of 32 and of 64 up to 32768");
}

std::string WeightShape::name() const { return absl::StrCat(rows, "x", columns); }

Pattern WeightShape::RandomTwoFour() const {
  constexpr std::array<unsigned, 6> kCodes = {0x4, 0x8, 0x9, 0xC, 0xD, 0xE};
  constexpr int64_t kRowsPerTask = 16;
  const int64_t length = columns / 2;
  std::vector<int32_t> offsets;
  for (int64_t row = 0; row <= rows; ++row) offsets.push_back(static_cast<int32_t>(row * length));

  const Random random(/*seed=*/4);
  const Buffer indices = Buffer::Allocate(rows * length * SizeOf(DType::kI32));
  ParallelFor(rows, kRowsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      int32_t* entry = indices.As<int32_t>().data() + row * length;
      for (int32_t column = 0; column < columns; column += 4) {
        const unsigned code = kCodes[random.At(row * columns + column) % kCodes.size()];
        for (const int slot : {0, 1}) *entry++ = column + PositionOf(code, slot, /*width=*/4);
      }
    }
  });
  return {rows, columns, Elements::Own(std::move(offsets)), {DType::kI32, indices}};
}

}  // namespace sparsewire::bench
