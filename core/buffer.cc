#include "core/buffer.h"

#include <sys/mman.h>

#include <new>

#include "core/sizes.h"

namespace sparsewire {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr int64_t kHugePage = 2 * kMiB;

}  // namespace

Buffer Buffer::Allocate(int64_t size) {
  // Huge pages spare a large buffer 511 of every 512 page faults.
  const bool huge = size >= 2 * kHugePage;
  const auto alignment = static_cast<std::align_val_t>(huge ? kHugePage : kCacheLine);
  void* data = operator new(size, alignment);
  if (huge) madvise(data, size, MADV_HUGEPAGE);
  return {{data, [alignment](void* bytes) { operator delete(bytes, alignment); }}, size};
}

}  // namespace sparsewire
