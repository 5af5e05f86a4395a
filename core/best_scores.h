// PageRank's choice of the best nodes. The server and the SDK both make it, and must agree.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <ranges>
#include <span>
#include <utility>

namespace sparsewire {

// Fills `ids` and `best`, which are no longer than `scores`, with the highest in falling order.
// Ties go to the lower id. NaN, which only a breakdown leaves, ranks last.
template <typename T>
void SelectBest(std::span<const T> scores, std::span<int32_t> ids, std::span<T> best) {
  const auto place = [scores](int32_t id) {
    return std::pair(std::isnan(scores[id]) ? std::numeric_limits<T>::infinity() : -scores[id], id);
  };
  std::ranges::partial_sort_copy(std::views::iota(0, static_cast<int32_t>(scores.size())), ids, {},
                                 place, place);
  std::ranges::transform(ids, best.begin(), [scores](int32_t id) { return scores[id]; });
}

}  // namespace sparsewire
