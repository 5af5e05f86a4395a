#include "client/cpp/best_nodes.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/best_scores.h"
#include "core/error.h"

namespace sparsewire {
namespace {

template <typename T>
BestNodes Pick(const Array& all, int64_t k) {
  const int64_t nodes = all.shape.back();
  const int64_t sets = all.shape.size() == 1 ? 1 : all.rows();
  const int64_t kept = std::min(k, nodes);
  std::vector<int64_t> shape = all.shape;
  shape.back() = kept;
  std::vector<T> scores(sets * kept);
  std::vector<int32_t> ids(sets * kept);
  for (int64_t set = 0; set < sets; ++set) {
    SelectBest<T>(all.values.As<T>().subspan(set * nodes, nodes),
                  std::span(ids).subspan(set * kept, kept),
                  std::span(scores).subspan(set * kept, kept));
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
