#include "client/cpp/best_nodes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "core/error.h"

namespace sparsewire {
namespace {

template <typename T>
BestNodes Pick(const Array& all, int64_t k) {
  const auto nodes = static_cast<int32_t>(all.shape.back());
  std::vector<int64_t> shape = all.shape;
  shape.back() = std::min<int64_t>(k, nodes);
  std::vector<T> scores;
  std::vector<int32_t> ids;
  std::vector<int32_t> best(shape.back());
  for (int64_t first = 0; first < all.values.size(); first += nodes) {
    const std::span<const T> row = all.values.As<T>().subspan(first, nodes);
    // A NaN, which only a breakdown leaves, would give the sort no order to follow.
    const auto place = [row](int32_t id) {
      return std::pair(std::isnan(row[id]) ? std::numeric_limits<T>::infinity() : -row[id], id);
    };
    std::ranges::partial_sort_copy(std::views::iota(0, nodes), best, {}, place, place);
    for (const int32_t id : best) {
      scores.push_back(row[id]);
      ids.push_back(id);
    }
  }
  return {{.shape = shape, .values = Elements::Own(std::move(scores))},
          {.shape = shape, .values = Elements::Own(std::move(ids))}};
}

}  // namespace

absl::StatusOr<BestNodes> BestNodes::Of(const Array& all, int64_t k) {
  if (all.dtype() == DType::kF32) return Pick<float>(all, k);
  if (all.dtype() == DType::kF64) return Pick<double>(all, k);
  return Error(reason::kDTypeMismatch, "scores is ", NameOf(all.dtype()),
               ", but must be f32 or f64");
}

}  // namespace sparsewire
