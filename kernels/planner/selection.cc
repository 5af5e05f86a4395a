#include "kernels/planner/selection.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <tuple>

#include "core/sizes.h"

namespace sparsewire {
namespace {

// Nothing if some class has no offer that `kept` meets.
std::optional<double> ProductOfTimes(std::span<const std::vector<Offer>> classes, PieceSet kept) {
  double product = 1;
  for (const std::vector<Offer>& offers : classes) {
    double least = INFINITY;
    for (const Offer& offer : offers) {
      if ((offer.needs & ~kept) == 0) least = std::min(least, offer.seconds);
    }
    if (std::isinf(least)) return std::nullopt;
    product *= least;
  }
  return product;
}

}  // namespace

int64_t BytesOf(PieceSet pieces, const PieceBytes& bytes) {
  int64_t sum = 0;
  for (; pieces != 0; pieces &= pieces - 1) sum += bytes[std::countr_zero(pieces)];
  return sum;
}

PieceSet Select(std::span<const std::vector<Offer>> classes, PieceSet required,
                const PieceBytes& bytes, int64_t limit) {
  PieceSet optional = 0;
  for (const std::vector<Offer>& offers : classes) {
    for (const Offer& offer : offers) optional |= offer.needs & ~required;
  }
  // A back end has about ten kernels, so every subset can be tried. Of equals the lowest wins,
  // which has no piece that it does not use.
  std::tuple best(kSaturated, 0.0, required);
  PieceSet subset = 0;
  do {
    const PieceSet kept = required | subset;
    if (const std::optional<double> product = ProductOfTimes(classes, kept)) {
      best = std::min(best, {std::max(BytesOf(kept, bytes), limit), *product, kept});
    }
    subset = (subset - optional) & optional;
  } while (subset != 0);
  return std::get<PieceSet>(best);
}

}  // namespace sparsewire
