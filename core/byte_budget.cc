#include "core/byte_budget.h"

namespace sparsewire {

ByteBudget::Reservation& ByteBudget::Reservation::operator=(Reservation&& other) noexcept {
  Reservation replaced(std::exchange(used_, std::move(other.used_)),
                       std::exchange(bytes_, other.bytes_));
  return *this;
}

ByteBudget::Reservation::~Reservation() {
  if (used_) *used_ -= bytes_;
}

std::optional<ByteBudget::Reservation> ByteBudget::Reserve(int64_t bytes) {
  int64_t used = *used_;
  do {
    if (bytes > limit_ - used) return std::nullopt;
  } while (!used_->compare_exchange_weak(used, used + bytes));
  return Reservation(used_, bytes);
}

}  // namespace sparsewire
