#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace sparsewire {

// A shared handle on bytes in host or device memory, which are released with the last copy.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<void> data, int64_t size) : data_(std::move(data)), size_(size) {}

  // Host memory, uninitialised and aligned to a cache line. Pages cost nothing until written.
  static Buffer Allocate(int64_t size);

  std::byte* data() const { return static_cast<std::byte*>(data_.get()); }
  int64_t size() const { return size_; }

  template <typename T>
  std::span<T> As() const {
    return {static_cast<T*>(data_.get()), static_cast<size_t>(size_) / sizeof(T)};
  }

  // A part that keeps the whole alive.
  Buffer Slice(int64_t offset, int64_t size) const { return {{data_, data() + offset}, size}; }

  // The same bytes, which now also keep `companion` alive.
  template <typename T>
  Buffer Holding(T companion) const {
    auto both = std::make_shared<std::pair<Buffer, T>>(*this, std::move(companion));
    return {{std::move(both), data()}, size_};
  }

 private:
  std::shared_ptr<void> data_;
  int64_t size_ = 0;
};

}  // namespace sparsewire
