#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/buffer.h"
#include "core/dtype.h"

namespace sparsewire {

// A read-only run of numbers of one dtype in host memory. It either shares in the ownership of that
// memory or borrows it from the caller; copies are cheap.
class Elements {
 public:
  Elements() = default;

  // `buffer` is aligned for `dtype`, holds whole elements, and is not written from now on.
  Elements(DType dtype, Buffer buffer)
      : dtype_(dtype),
        data_(buffer.data()),
        size_(buffer.size() / SizeOf(dtype)),
        owner_(std::move(buffer)) {}

  template <Element T>
  static Elements Own(std::vector<T> numbers) {
    auto owner = std::make_shared<std::vector<T>>(std::move(numbers));
    const auto bytes = static_cast<int64_t>(owner->size() * sizeof(T));
    return {kDTypeOf<T>, Buffer({owner, owner->data()}, bytes)};
  }

  // The memory must outlive the result and its copies.
  static Elements Borrow(DType dtype, const void* data, int64_t size) {
    Elements borrowed;
    borrowed.dtype_ = dtype;
    borrowed.data_ = static_cast<const std::byte*>(data);
    borrowed.size_ = size;
    return borrowed;
  }
  template <typename Range>
  static Elements Borrow(const Range& range) {
    using T = std::remove_pointer_t<decltype(range.data())>;
    return Borrow(kDTypeOf<T>, range.data(), static_cast<int64_t>(range.size()));
  }

  DType dtype() const { return dtype_; }
  const std::byte* data() const { return data_; }
  int64_t size() const { return size_; }
  int64_t bytes() const { return size_ * SizeOf(dtype_); }
  bool empty() const { return size_ == 0; }
  bool borrowed() const { return owner_.data() != data_; }

  // T must be the type of dtype().
  template <Element T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(data_), static_cast<size_t>(size_)};
  }

  // One element of offsets or indices, whichever of their dtypes they have.
  int64_t IndexAt(int64_t at) const {
    return dtype_ == DType::kI32 ? As<int32_t>()[at] : As<int64_t>()[at];
  }

  Elements Slice(int64_t first, int64_t count) const {
    const int64_t width = SizeOf(dtype_);
    return borrowed() ? Borrow(dtype_, data_ + first * width, count)
                      : Elements(dtype_, owner_.Slice(first * width, count * width));
  }

  // The memory of elements that are not borrowed.
  const Buffer& buffer() const { return owner_; }

 private:
  DType dtype_ = DType::kI32;
  const std::byte* data_ = nullptr;
  int64_t size_ = 0;
  Buffer owner_;
};

}  // namespace sparsewire
