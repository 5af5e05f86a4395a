// Where the readers of text put what they parse.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/array.h"

namespace sparsewire {

// Values of a dtype that is chosen at run time, in memory that can still be written.
class ValueSlots {
 public:
  // Pages cost nothing until they are written, so `room` may be generous.
  ValueSlots(DType dtype, int64_t room);

  // Rounds `number` to the dtype, which gives the same bits as casting the array after it is read.
  // Threads may set different slots at once.
  absl::Status Set(int64_t at, Complex<double> number) const {
    return set_(bytes_.data(), at, number) ? absl::OkStatus() : CannotHold(number);
  }

  DType dtype() const { return dtype_; }
  const Buffer& bytes() const { return bytes_; }

 private:
  absl::Status CannotHold(Complex<double> number) const;

  DType dtype_;
  Buffer bytes_;
  bool (*set_)(std::byte* slots, int64_t at, Complex<double> number);
};

// COO entries with 32-bit indices, in memory that can still be written.
struct Triplets {
  Triplets(DType dtype, int64_t room);

  // Makes room for `count` entries, and keeps the first `filled`.
  void Reserve(int64_t count, int64_t filled);

  // The first `count` entries, which are not written from now on.
  Array ToArray(int64_t row_count, int64_t column_count, int64_t count) const;

  Buffer rows;
  Buffer columns;
  ValueSlots values;
};

}  // namespace sparsewire
