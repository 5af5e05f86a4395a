#include "core/io/triplets.h"

#include <algorithm>

#include "core/cast.h"
#include "core/error.h"

namespace sparsewire {
namespace {

constexpr int64_t kIndexBytes = SizeOf(DType::kI32);

template <typename T>
bool SetSlot(std::byte* slots, int64_t at, Complex<double> number) {
  if (!Holds<T>(number)) return false;
  reinterpret_cast<T*>(slots)[at] = Cast<T>(number);
  return true;
}

}  // namespace

ValueSlots::ValueSlots(DType dtype, int64_t room)
    : dtype_(dtype),
      bytes_(Buffer::Allocate(room * SizeOf(dtype))),
      set_(VisitValueType(dtype, []<typename T>(T) { return &SetSlot<T>; })) {}

absl::Status ValueSlots::CannotHold(Complex<double> number) const {
  return Error(reason::kDTypeMismatch, "the value is ", NumberText(number), ", which ",
               NameOf(dtype_), " cannot hold");
}

Triplets::Triplets(DType dtype, int64_t room)
    : rows(Buffer::Allocate(room * kIndexBytes)),
      columns(Buffer::Allocate(room * kIndexBytes)),
      values(dtype, room) {}

void Triplets::Reserve(int64_t count, int64_t filled) {
  if (count * kIndexBytes <= rows.size()) return;
  const Triplets larger(values.dtype(), 2 * count);
  std::copy_n(rows.data(), filled * kIndexBytes, larger.rows.data());
  std::copy_n(columns.data(), filled * kIndexBytes, larger.columns.data());
  std::copy_n(values.bytes().data(), filled * SizeOf(values.dtype()), larger.values.bytes().data());
  *this = larger;
}

Array Triplets::ToArray(int64_t row_count, int64_t column_count, int64_t count) const {
  const auto filled = [&](DType dtype, const Buffer& part) {
    return Elements(dtype, part).Slice(0, count);
  };
  return CooArray(row_count, column_count, filled(DType::kI32, rows), filled(DType::kI32, columns),
                  filled(values.dtype(), values.bytes()));
}

}  // namespace sparsewire
