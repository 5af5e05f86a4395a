#include "core/view.h"

#include <algorithm>
#include <cstring>

namespace sparsewire {
namespace {

// A band of this many rows stays in the cache while each of its columns is visited in turn.
constexpr int64_t kBandRows = 64;

template <typename T>
void CopyInBands(View from, MutableView to) {
  for (int64_t band = 0; band < to.rows(); band += kBandRows) {
    const int64_t end = std::min(band + kBandRows, to.rows());
    for (int64_t column = 0; column < to.columns(); ++column) {
      for (int64_t row = band; row < end; ++row) to.At<T>(row, column) = from.At<T>(row, column);
    }
  }
}

}  // namespace

void CopyElements(View from, MutableView to) {
  if (to.layout.size() == 0) return;
  if (AreAlikeAndContiguous(from.layout, to.layout)) {
    std::memcpy(to.data, from.data, to.bytes());
    return;
  }
  VisitDType(to.dtype, [&]<typename T>(T) { CopyInBands<T>(from, to); });
}

}  // namespace sparsewire
